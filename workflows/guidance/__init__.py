"""Guided turns: the runtime takes the steps that a weak model can't, and the model only supplies content.

goal_files   which files the goal names
reading      the inputs, read through `read_file`, as evidence
spotting     the few lines that a goal is about, among `records` or by `rules`
drafting     an artifact's content: by `fields` and `counting`, as `prose`, or in one request
choosing     which of the model's answers to believe
judging      a verdict by narrow questions
asking       the requests themselves, worded by `questions`
"""

from collections.abc import Sequence

from sklo.history.events import GuidanceStarted, PlanCreated, VerdictGiven
from sklo.history.protocol import Action, AgentTurn
from sklo.history.state import Claim, Conversation, Repeats
from sklo.history.work import ArtifactReport
from sklo.text import clip
from workflows import calls, planning, signals
from workflows.guidance import drafting, goal_files, judging
from workflows.guidance.asking import job_for
from workflows.guidance.job import Doubt
from workflows.guidance.reading import read_files
from workflows.runtime import Runtime


def take_over(run: Runtime, reason: str, *, only_if_owed: bool = False) -> bool:
    """Guides the rest of the run, if its config allows that and there is something to guide it to."""
    config, state = run.config, run.state
    allowed = config.guidance == "on" or (config.guidance == "auto" and "local" in config.sources("worker"))
    pointless = only_if_owed and not state.owed and not goal_files.to_write(config.goal, ())
    if allowed and not state.guided and not pointless and not config.ask:
        state.guided, state.worker.repeats, state.worker.calls = True, Repeats(), []
        run.note(GuidanceStarted(reason=reason, turn=state.turn))
        return True
    return False


async def guided_turn(run: Runtime) -> Claim:
    state = run.state
    if not state.owed or not run.inputs:
        await _take_files_from_goal(run)
    targets = _targets(run)
    earlier = {path for step in state.steps[: state.step] for path in step.artifacts}
    evidence = await read_files(run, state.worker, [*run.inputs, *sorted(earlier - set(targets))])
    if targets:
        await signals.pass_gates(run)
    signals.empty_inbox(run)  # What people said is in every guided request.
    done: Action = "complete" if run.on_last_step else "step_done"

    if not targets:
        notes = await drafting.notes(job_for(run, state.worker, evidence))
        return _claim(done, clip(notes, 4000), {} if run.on_last_step else {f"step {state.step + 1}": notes[:1500]})
    for path in targets:
        draft = await drafting.draft(job_for(run, state.worker, evidence, path))
        if isinstance(draft, Doubt):
            return _claim("fail", f"{path} was not written, since {draft.reason}", {})
        outcome = await calls.make(run, state.worker, draft.as_call(path))
        if not outcome.ok:
            state.heard = [*state.heard[-9:], f"Writing {path} failed. {clip(outcome.output.text, 2000)}"]
    return _claim(done, f"The runtime asked the model for {', '.join(targets)} and wrote what it gave.", {})


async def narrow_verdict(run: Runtime, talk: Conversation, artifacts: Sequence[ArtifactReport]) -> VerdictGiven | None:
    """A verdict by narrow questions, if the validator is the model that is being guided and they cover the work."""
    worker, validator = run.config.roles.worker, run.config.roles.validator
    is_guided_model = run.state.guided and (validator.endpoint, validator.model) == (worker.endpoint, worker.model)
    if not is_guided_model or not artifacts or any((report.size or 0) > judging.LARGEST_FILE for report in artifacts):
        return None
    evidence = await read_files(run, talk, run.inputs)
    files = [(job_for(run, talk, evidence, r.path), (await read_files(run, talk, [r.path])).text) for r in artifacts]
    if not all(judging.can_judge(job, content) for job, content in files):
        return None
    issues = []
    for job, content in files:
        if (found := await judging.issues(job, content)) is None:
            return None
        issues += found
    return VerdictGiven(verdict="fail" if issues else "pass", issues=tuple(issues), narrow=True, round=talk.round - 1)


def _claim(action: Action, summary: str, memory: dict[str, str]) -> Claim:
    return Claim(reply=AgentTurn(action=action, summary=summary, memory=memory), by="runtime")


def _targets(run: Runtime) -> list[str]:
    """The artifacts that this turn writes: those refused or not yet written, or all of the step's."""
    state = run.state
    due = state.owed if run.on_last_step else list(run.step.artifacts)
    return [path for path in due if path in state.faults or path not in state.written] or due


async def _take_files_from_goal(run: Runtime) -> None:
    """What the goal names is an input if it exists, and an artifact if the goal says to write it."""
    goal, state = run.config.goal, run.state
    existing = await planning.existing_files(run, tuple(name for _, name in goal_files.names(goal)))
    artifacts = () if state.owed else goal_files.to_write(goal, existing)
    inputs = () if run.inputs else tuple(name for name in existing if name not in (*artifacts, *state.owed))
    if inputs or artifacts:
        steps = tuple(state.steps)
        planning.adopt(run, PlanCreated(steps=steps, inputs=inputs, artifacts=artifacts, by="runtime", done=state.step))
