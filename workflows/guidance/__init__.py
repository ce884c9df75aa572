"""Guided turns: the runtime takes the steps that a weak model can't, and the model only supplies content.

goal_files   which files the goal names
reading      the inputs, read through `read_file`, as evidence
drafting     an artifact's content: by `fields` and `counting`, as `prose`, or in one request
asking       the requests themselves, worded by `questions`
"""

from sklo import jsontext
from sklo.events import GuidanceDecided, GuidanceStarted, PlanCreated
from sklo.protocol import Action, AgentTurn
from sklo.state import Claim, Repeats
from sklo.text import clip
from workflows import calls, planning, signals
from workflows.guidance import drafting, goal_files
from workflows.guidance.asking import Asker
from workflows.guidance.evidence import Evidence
from workflows.guidance.job import Doubt, Job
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
    evidence = await read_files(run, [*run.inputs, *sorted(earlier - set(targets))])
    if targets:
        await signals.pass_gates(run)
    signals.empty_inbox(run)  # What people said is in every guided request.
    done: Action = "complete" if run.on_last_step else "step_done"

    if not targets:
        notes = await drafting.notes(_job(run, evidence, ""))
        return _claim(done, clip(notes, 4000), {} if run.on_last_step else {f"step {state.step + 1}": notes[:1500]})
    for path in targets:
        draft = await drafting.draft(_job(run, evidence, path))
        if isinstance(draft, Doubt):
            return _claim("fail", f"{path} was not written, since {draft.reason}", {})
        outcome = await calls.make(run, state.worker, draft.as_call(path))
        if not outcome.ok:
            state.heard = [*state.heard[-9:], f"Writing {path} failed. {clip(outcome.output.text, 2000)}"]
    return _claim(done, f"The runtime asked the model for {', '.join(targets)} and wrote what it gave.", {})


def _claim(action: Action, summary: str, memory: dict[str, str]) -> Claim:
    return Claim(reply=AgentTurn(action=action, summary=summary, memory=memory), by="runtime")


def _targets(run: Runtime) -> list[str]:
    """The artifacts that this turn writes: those refused or not yet written, or all of the step's."""
    state = run.state
    due = state.owed if run.on_last_step else list(run.step.artifacts)
    return [path for path in due if path in state.faults or path not in state.written] or due


def _job(run: Runtime, evidence: Evidence, path: str) -> Job:
    config, state, asker = run.config, run.state, Asker(run, path)
    artifact = config.artifact(path) if path else None
    schema = run.prepared.schemas.get(artifact.contract or "") if artifact else None
    faults = [
        fault for name, found in state.faults.items() if name == path or name not in state.owed for fault in found
    ]
    remarks = [
        *([f"Now: {run.step.text}"] if len(state.steps) > 1 or config.steps else []),
        *(f"Notes from {key}: {text}" for key, text in state.memory.items()),
        *state.heard,
        *(f"The last draft was refused: {fault}" for fault in faults[:20]),
    ]

    def decided(pointer: str, answers: list[str], chosen: str | None, how: str) -> None:
        shown = tuple(clip(answer, 300) for answer in answers)
        event = GuidanceDecided(path=path, pointer=pointer, answers=shown, chosen=chosen and clip(chosen, 300), how=how)
        run.note(event.model_copy(update=run.position(state.worker, last=True).model_dump()))

    return Job(
        goal=config.goal,
        remarks=tuple(remarks),
        artifact=artifact,
        schema=jsontext.parse(schema) if schema else None,
        evidence=evidence,
        room=asker.room,
        ask=asker,
        decided=decided,
    )


async def _take_files_from_goal(run: Runtime) -> None:
    """What the goal names is an input if it exists, and an artifact if the goal says to write it."""
    goal, state = run.config.goal, run.state
    existing = await planning.existing_files(run, tuple(name for _, name in goal_files.names(goal)))
    artifacts = () if state.owed else goal_files.to_write(goal, existing)
    inputs = () if run.inputs else tuple(name for name in existing if name not in (*artifacts, *state.owed))
    if inputs or artifacts:
        steps = tuple(state.steps)
        planning.adopt(run, PlanCreated(steps=steps, inputs=inputs, artifacts=artifacts, by="runtime", done=state.step))
