"""The validator: a fresh context with the goal, the real files and the record of what the worker did."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sklo.errors import RunError
from sklo.history import schemas
from sklo.history.checks import ArtifactReport, ExhibitRequest
from sklo.history.events import VerdictGiven
from sklo.history.grounding import Violation
from sklo.history.inquiries import Judged, JudgeRequest
from sklo.history.messages import CHARS_PER_TOKEN
from sklo.history.operations import JUDGE, LAY_OUT
from sklo.history.protocol import Issue, Verdict, read_reply
from sklo.history.review import Doubt
from sklo.history.state import StandingRefusal
from sklo.text import clip
from workflows import endings, guards, prompts
from workflows.dialogue import converse, text_of
from workflows.inquiry import inquire, room_chars
from workflows.rounds import conversation, usable_tokens
from workflows.runtime import Runtime, perform

_ROOM_IF_UNKNOWN = 120_000
_LEAST_ROOM = 400
_MOST_ISSUES = 50
_OF_THE_VALIDATOR = ("no_progress", "provider_rejected", "provider_unavailable", "context_overflow")


@dataclass(frozen=True)
class Finding:
    """A verdict, with what it sends back to the worker and what it leaves to a person."""

    verdict: VerdictGiven
    objections: Sequence[Violation] = ()
    doubts: Sequence[Doubt] = ()


async def judge(run: Runtime, artifacts: Sequence[ArtifactReport]) -> Finding:
    """A required validator that gives no verdict fails the run; an advisory one is recorded as unavailable."""
    state, advisory = run.state, run.config.validation == "advisory"
    work = guards.fingerprint(*([found.sha256 for found in artifacts] or [state.summary]), *state.heard)
    if state.refusal and state.refusal.work == work:
        return _standing(run, artifacts, state.refusal.objections)
    try:
        found = await _Validation(run, artifacts).verdict()
    except RunError as error:
        if error.code not in (*_OF_THE_VALIDATOR, "validator_unavailable"):
            raise
        if not advisory:
            raise RunError("validator_unavailable", f"The validator gave no usable verdict. {error}") from None
        found = Finding(VerdictGiven(verdict="unavailable", issues=(Issue(problem=str(error)),)))
    verdict = found.verdict.model_copy(update={"advisory": advisory, "role": "validator", "turn": state.turn})
    run.note(verdict)
    if verdict.narrow:
        state.sent_back = list(dict.fromkeys([*state.sent_back, *(one.artifact for one in found.objections)]))
    elif verdict.verdict == "fail" and not advisory:
        state.refusal = StandingRefusal(work=work, objections=tuple(found.objections))
    return replace(found, verdict=verdict)


def _standing(run: Runtime, artifacts: Sequence[ArtifactReport], objections: Sequence[Violation]) -> Finding:
    """The work is as it was, so the validator is not asked again. Drafting has no other way to try, so a person is."""
    verdict, named = VerdictGiven(verdict="fail"), {found.artifact for found in objections}
    refused = [found for found in artifacts if found.path in named] or artifacts
    answered = {answer.artifact for answer in run.state.reviewed}
    if not refused or any(found.path not in (*run.state.help.drafted, *answered) for found in refused):
        return Finding(verdict, objections)
    reason = endings.refusal_stands(objections)
    return Finding(verdict, (), [Doubt(artifact=found.path, sha256=found.sha256, reason=reason) for found in refused])


class _Validation:
    def __init__(self, run: Runtime, artifacts: Sequence[ArtifactReport]) -> None:
        self.run, self.artifacts, self.round = run, tuple(artifacts), 0

    async def verdict(self) -> Finding:
        judged = await self._by_statement() if self.run.judges_statements else Judged(usable=False)
        if judged.usable:
            issues = (
                *(Issue(artifact=found.artifact, problem=found.message) for found in judged.objections),
                *(
                    Issue(artifact=found.artifact, problem=f"{found.address}: {found.reason}")
                    for found in judged.doubts
                ),
            )
            verdict = VerdictGiven(
                verdict="fail" if issues else "pass", issues=issues, narrow=True, judged=judged.judged
            )
            return Finding(
                verdict.model_copy(update={"round": max(self.round - 1, 0)}), judged.objections, judged.doubts
            )
        verdict = (await self._as_a_whole()).model_copy(update={"judged": judged.judged})
        objections = [
            Violation(artifact=issue.artifact, assertion="validator", message=prompts.issue(issue))
            for issue in verdict.issues
        ]
        return Finding(verdict, objections)

    async def _by_statement(self) -> Judged:
        run, state, talk = self.run, self.run.state, conversation(self.run, "validator")
        request = JudgeRequest(
            setup=run.prepared.setup,
            room_chars=room_chars(run, "validator"),
            sources=tuple(run.inputs),
            said=tuple(state.heard),
            artifacts=self.artifacts,
            contracts={path: name for path in state.owed if (name := run.artifact(path).contract)},
            values=state.values,
            reviewed=tuple(state.reviewed),
            repaired=tuple(state.sent_back) if run.config.validation == "required" and not run.config.only else (),
            baseline=state.baseline,
            snapshot=state.snapshot,
        )
        try:
            return await inquire(run, talk, JUDGE, request, "choose the next statement to judge")
        finally:
            self.round = talk.round

    async def _as_a_whole(self) -> VerdictGiven:
        """If the server finds a part too large after all, the parts are cut smaller."""
        room = self._room()
        while True:
            try:
                return await self._in_parts(room)
            except RunError as error:
                room = min(room // 2, self._room())
                if error.code != "context_overflow" or room < 4 * _LEAST_ROOM:
                    raise

    def _room(self) -> int:
        if (usable := usable_tokens(self.run, "validator")) is None:
            return _ROOM_IF_UNKNOWN
        return (usable - self.run.prepared.overhead_tokens["validator"]) * CHARS_PER_TOKEN

    async def _in_parts(self, room: int) -> VerdictGiven:
        run = self.run
        case = prompts.case(run.config, run.state, run.inputs, record_chars=max(room // 4, _LEAST_ROOM))
        request = ExhibitRequest(
            setup=run.prepared.setup,
            artifacts=self.artifacts,
            inputs=tuple(run.inputs[:200]),
            room_chars=max(int((room - len(case)) * 0.8), _LEAST_ROOM),
            baseline=run.state.baseline,
            snapshot=run.state.snapshot,
            transcripts=run.state.worker.heads,
        )
        parts = (await perform(LAY_OUT, request, "lay the files out for the validator")).parts
        verdicts = []
        for number, part in enumerate(parts, 1):
            opening = case + (prompts.part(number, len(parts), part.covers) if len(parts) > 1 else "")
            verdicts.append(await self._ask(opening, part.text, part.chars))
        failed = [verdict for verdict in verdicts if verdict.verdict == "fail"]
        issues = dict.fromkeys(issue for verdict in failed or verdicts for issue in verdict.issues)
        return VerdictGiven(
            verdict="fail" if failed else "pass",
            issues=tuple(map(_bounded, list(issues)[:_MOST_ISSUES])),
            parts=len(parts),
            round=self.round - 1,
        )

    async def _ask(self, opening: str, exhibit: str, chars: int) -> Verdict:
        talk = conversation(self.run, "validator", first_round=self.round)
        talk.correcting = self.run.judges_statements  # Given tools, a small model calls them and gives no verdict.
        talk.transcript = talk.transcript.tell(opening, exhibit, chars)
        try:
            verdict = await converse(self.run, talk, lambda r: read_reply(Verdict, text_of(r)), lambda: schemas.VERDICT)
        finally:
            self.round = talk.round
        if verdict is None:
            raise RunError("no_progress", endings.stalled("validator", "used up its rounds"))
        return verdict


def _bounded(issue: Issue) -> Issue:
    return Issue(artifact=clip(issue.artifact, 300), problem=clip(issue.problem, 2000), fix=clip(issue.fix, 2000))
