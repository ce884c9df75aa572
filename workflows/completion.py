"""The checks between a claim and `completed`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sklo.errors import RunError
from sklo.history.calls import ToolOutcome
from sklo.history.checks import Assertions, AssertRequest, Recheck
from sklo.history.commands import CHECK_OUTPUT_CHARS, COMMAND, failed_check
from sklo.history.events import PassedArtifact, RunFinished
from sklo.history.grounding import Violation
from sklo.history.operations import ASSERT, RECHECK
from sklo.history.state import Claim
from workflows import calls, endings, prompts, review, signals, validation
from workflows.runtime import Runtime, perform

_MOST_INTERRUPTIONS = 10


@dataclass(frozen=True)
class Refusal:
    objections: Sequence[Violation]
    unlisted: int = 0
    by_validator: bool = False

    @classmethod
    def of(cls, checked: Assertions) -> "Refusal":
        return cls(checked.violations, checked.total - len(checked.violations))

    @property
    def message(self) -> str:
        """What the worker is told."""
        return prompts.repair(self.objections, self.unlisted, by_validator=self.by_validator)

    @property
    def gist(self) -> str:
        """What must be the same for two refusals to be the same."""
        return repr(sorted(prompts.violation(found).partition(prompts.FIX)[0] for found in self.objections))

    @property
    def headline(self) -> str:
        return prompts.violation(self.objections[0])


async def check_step(run: Runtime) -> Refusal | None:
    if not run.step.artifacts:
        return None
    checked = await _assert(run, run.step.artifacts)
    return Refusal.of(checked) if checked.violations else None


async def check_only(run: Runtime) -> RunFinished:
    """Holds files that are already there to the checks, with nobody to repair them."""
    outcome = await _check_everything(run)
    if isinstance(outcome, Refusal):
        problems = len(outcome.objections) + outcome.unlisted
        raise RunError("work_refused", endings.work_refused(problems, outcome.headline))
    return outcome


async def check_run(run: Runtime, claim: Claim) -> RunFinished | Refusal:
    state = run.state
    if run.config.ask and not (state.owed or state.unread or run.gates or run.config.checks):
        return RunFinished(status="completed", answer=claim.answer, assurance=endings.UNCHECKED)
    if run.blocking_gates:
        # Nobody is asked to approve work that is plainly unfinished.
        if (checked := await _assert(run, state.owed, _unread(run))).violations:
            return Refusal.of(checked)
        await signals.pass_gates(run)
    outcome = await _check_everything(run)
    return outcome if isinstance(outcome, Refusal) else outcome.model_copy(update={"answer": claim.answer})


async def _check_everything(run: Runtime) -> RunFinished | Refusal:
    """A person's answer changes the files, so after one all is checked again."""
    while not (outcome := await _check_once(run)):
        pass
    return outcome


async def _check_once(run: Runtime) -> RunFinished | Refusal | None:
    config, state = run.config, run.state
    if state.reviews:
        await review.take(run, review.checked(run, (await _assert(run, state.owed)).artifacts))
    await review.restore_answers(run)
    # Commands go first, since they may change the files whose hashes are to be reported.
    checked = await _assert(run, state.owed, [*_unread(run), *await _failed_checks(run)])
    if checked.violations:
        return Refusal.of(checked)

    checked_by: list[Literal["assertions", "checks", "validator"]] = ["assertions"] if state.owed else []
    if config.checks:
        checked_by.append("checks")
    doubts, verdict = list(await review.find_sources(run, review.checked(run, checked.artifacts))), None
    if config.validation != "off" and not config.ask:
        found = await validation.judge(run, checked.artifacts)
        verdict = found.verdict
        if config.validation == "required":
            if refusal := _refusal(run, found):
                return refusal
            doubts = [*found.doubts, *(one for one in doubts if one.address not in {d.address for d in found.doubts})]
            checked_by += ["validator"] if verdict.verdict == "pass" else []
        recheck = Recheck(setup=run.prepared.setup, turn=state.turn, artifacts=checked.artifacts)
        if state.owed and (changed := await perform(RECHECK, recheck, "confirm the artifacts' hashes")).violations:
            return Refusal.of(changed)
    if review.left(run, doubts) or state.reviews:
        await review.ask(run, review.checked(run, checked.artifacts), doubts)
        return None
    assurance = endings.assurance(config, len(state.owed), verdict, run.prepared.validator_score)
    assurance = " ".join(filter(None, [assurance, endings.reviewed(state, run.prepared)]))
    passed = tuple(PassedArtifact(path=found.path, sha256=found.sha256, size=found.size) for found in checked.artifacts)
    return RunFinished(
        status="completed", checked_by=tuple(checked_by), assurance=assurance, summary=state.summary, artifacts=passed
    )


def _refusal(run: Runtime, found: validation.Finding) -> Refusal | None:
    """Where files are only checked, there is nobody to ask, and a doubt is a refusal too."""
    doubted = [
        Violation(
            artifact=one.artifact, assertion="validator", line=one.line, pointer=one.pointer or "", message=one.reason
        )
        for one in (found.doubts if run.config.only else ())
    ]
    is_refused = found.verdict.verdict != "pass" and (found.objections or doubted or not found.doubts)
    return Refusal([*found.objections, *doubted], by_validator=True) if is_refused else None


async def _assert(run: Runtime, paths: Sequence[str], found: Sequence[Violation] = ()) -> Assertions:
    state = run.state
    request = AssertRequest(
        setup=run.prepared.setup,
        turn=state.turn,
        artifacts=tuple(map(run.artifact, paths)),
        owed=tuple(state.owed),
        written=tuple(state.written),
        found=tuple(found),
        baseline=state.baseline,
        inputs=tuple(state.inputs),
        said=tuple(state.heard),
        transcripts=state.worker.heads,
        reviewed=tuple(state.reviewed),
        values=tuple(state.values.values()),
    )
    return await perform(ASSERT, request, f"check {', '.join(paths) or 'the run'}")


def _unread(run: Runtime) -> list[Violation]:
    unread = [] if run.config.only else run.state.unread
    return [Violation(artifact=name, assertion="input_read", message=prompts.UNREAD) for name in unread]


async def _failed_checks(run: Runtime) -> list[Violation]:
    """A check that changes files sends those before it back, since what they passed is no longer there."""
    outcomes = [(command, await _run_check(run, command)) for command in run.config.checks]
    stale = max((at for at, (_, outcome) in enumerate(outcomes) if outcome.written), default=0)
    if all(outcome.ok for _, outcome in outcomes):
        outcomes = [(command, await _run_check(run, command)) for command, _ in outcomes[:stale]]
        if unsettled := [c for c, outcome in outcomes if set(outcome.written or ()) & set(run.state.owed)]:
            return [Violation(artifact="", assertion="check", message=prompts.unsettled_check(unsettled[0]))]
    return [failed_check(command, outcome.output.text) for command, outcome in outcomes if not outcome.ok]


async def _run_check(run: Runtime, command: str) -> ToolOutcome:
    """One that a crash cut short says nothing about the work, so it is run again."""
    for _ in range(_MOST_INTERRUPTIONS):
        call = calls.runtime_call(COMMAND, command=command)
        outcome = await calls.make(run, run.state.worker, call, output_chars=CHECK_OUTPUT_CHARS)
        if not outcome.interrupted:
            run.state.check_outputs[command] = outcome.output.text
            return outcome
    raise RunError("internal_error", f"The worker keeps dying during the check `{command}`. See its log.")
