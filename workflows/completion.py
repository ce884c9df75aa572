"""The checks between a claim and `completed`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sklo.history.events import RunFinished
from sklo.history.operations import ASSERT, RECHECK
from sklo.history.protocol import Issue
from sklo.history.state import Claim
from sklo.history.work import Assertions, AssertRequest, Recheck, Violation
from workflows import calls, endings, prompts, signals, validation
from workflows.runtime import Runtime, perform

_CHECK_OUTPUT_CHARS = 4000


@dataclass(frozen=True)
class Refusal:
    message: str
    """What the worker is told."""
    faults: dict[str, list[str]]
    gist: str
    """What must be the same for two refusals to be the same."""

    @property
    def headline(self) -> str:
        artifact, problems = next(iter(self.faults.items()))
        return f"{artifact}: {problems[0]}".removeprefix(": ")

    @classmethod
    def of_violations(cls, checked: Assertions) -> "Refusal":
        faults: dict[str, list[str]] = {}
        for violation in checked.violations:
            faults.setdefault(violation.artifact, []).append(prompts.violation(violation))
        return cls(prompts.repair(faults, checked.total - len(checked.violations)), faults, repr(faults))

    @classmethod
    def of_issues(cls, issues: Sequence[Issue]) -> "Refusal":
        faults: dict[str, list[str]] = {}
        for issue in issues:
            faults.setdefault(issue.artifact, []).append(prompts.issue(issue))
        gist = repr(sorted((issue.artifact, issue.problem) for issue in issues))
        return cls(prompts.repair(faults, by_validator=True), faults, gist)


async def check_step(run: Runtime) -> Refusal | None:
    if not run.step.artifacts:
        return None
    checked = await _assert(run, run.step.artifacts)
    return Refusal.of_violations(checked) if checked.violations else None


async def check_run(run: Runtime, claim: Claim) -> RunFinished | Refusal:
    config, state = run.config, run.state
    if config.ask:
        return RunFinished(status="completed", answer=claim.answer, assurance=endings.UNCHECKED)
    if run.open_gates:
        # Nobody is asked to approve work that is plainly unfinished.
        if (checked := await _assert(run, state.owed, _unread(run))).violations:
            return Refusal.of_violations(checked)
        await signals.pass_gates(run)
    # Commands go first, since they may change the files whose hashes are to be reported.
    checked = await _assert(run, state.owed, [*_unread(run), *await _failed_checks(run)])
    if checked.violations:
        return Refusal.of_violations(checked)

    checked_by: list[Literal["assertions", "checks", "validator"]] = ["assertions"] if state.owed else []
    if config.checks:
        checked_by.append("checks")
    verdict = None
    if config.validation != "off":
        verdict = await validation.judge(run, checked.artifacts)
        if config.validation == "required":
            if verdict.verdict != "pass":
                return Refusal.of_issues(verdict.issues)
            checked_by.append("validator")
        recheck = Recheck(setup=run.prepared.setup, turn=state.turn, artifacts=checked.artifacts)
        if state.owed and (changed := await perform(RECHECK, recheck, "confirm the artifacts' hashes")).violations:
            return Refusal.of_violations(changed)
    assurance = endings.assurance(config, len(state.owed), verdict)
    return RunFinished(status="completed", checked_by=tuple(checked_by), assurance=assurance)


async def _assert(run: Runtime, paths: Sequence[str], found: Sequence[Violation] = ()) -> Assertions:
    request = AssertRequest(
        setup=run.prepared.setup,
        turn=run.state.turn,
        artifacts=tuple(map(run.config.artifact, paths)),
        owed=tuple(run.state.owed),
        written=tuple(path for path in paths if path in run.state.written),
        found=tuple(found),
    )
    return await perform(ASSERT, request, f"check {', '.join(paths) or 'the run'}")


def _unread(run: Runtime) -> list[Violation]:
    return [Violation(artifact=name, assertion="input_read", message=prompts.UNREAD) for name in run.state.unread]


async def _failed_checks(run: Runtime) -> list[Violation]:
    failed = []
    for command in run.config.checks:
        call = calls.runtime_call(calls.COMMAND, command=command)
        outcome = await calls.make(run, run.state.worker, call, output_chars=_CHECK_OUTPUT_CHARS)
        if not outcome.ok:
            message = prompts.failed_check(command, outcome.output.text)
            failed.append(Violation(artifact="", assertion="check", message=message))
    return failed
