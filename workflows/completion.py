"""The checks between a claim and `completed`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sklo.errors import RunError
from sklo.history.events import PassedArtifact, RunFinished
from sklo.history.operations import ASSERT, RECHECK
from sklo.history.state import Claim
from sklo.history.work import Assertions, AssertRequest, Recheck, ToolOutcome, Violation
from workflows import calls, endings, prompts, signals, validation
from workflows.runtime import Runtime, perform

_CHECK_OUTPUT_CHARS = 4000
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
    config, state = run.config, run.state
    # Commands go first, since they may change the files whose hashes are to be reported.
    checked = await _assert(run, state.owed, [*_unread(run), *await _failed_checks(run)])
    if checked.violations:
        return Refusal.of(checked)

    checked_by: list[Literal["assertions", "checks", "validator"]] = ["assertions"] if state.owed else []
    if config.checks:
        checked_by.append("checks")
    verdict = None
    if config.validation != "off" and not config.ask:
        verdict, objections = await validation.judge(run, checked.artifacts)
        if config.validation == "required":
            if verdict.verdict != "pass":
                return Refusal(objections, by_validator=True)
            checked_by.append("validator")
        recheck = Recheck(setup=run.prepared.setup, turn=state.turn, artifacts=checked.artifacts)
        if state.owed and (changed := await perform(RECHECK, recheck, "confirm the artifacts' hashes")).violations:
            return Refusal.of(changed)
    assurance = endings.assurance(config, len(state.owed), verdict, run.prepared.validator_score)
    passed = tuple(PassedArtifact(path=found.path, sha256=found.sha256, size=found.size) for found in checked.artifacts)
    return RunFinished(
        status="completed", checked_by=tuple(checked_by), assurance=assurance, summary=state.summary, artifacts=passed
    )


async def _assert(run: Runtime, paths: Sequence[str], found: Sequence[Violation] = ()) -> Assertions:
    state, talk = run.state, run.state.worker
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
        transcripts=(*talk.compacted, *filter(None, [talk.transcript.head])),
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
    return [
        Violation(artifact="", assertion="check", message=prompts.failed_check(command, outcome.output.text))
        for command, outcome in outcomes
        if not outcome.ok
    ]


async def _run_check(run: Runtime, command: str) -> ToolOutcome:
    """One that a crash cut short says nothing about the work, so it is run again."""
    for _ in range(_MOST_INTERRUPTIONS):
        call = calls.runtime_call(calls.COMMAND, command=command)
        outcome = await calls.make(run, run.state.worker, call, output_chars=_CHECK_OUTPUT_CHARS)
        if not outcome.interrupted:
            return outcome
    raise RunError("internal_error", f"The worker keeps dying during the check `{command}`. See its log.")
