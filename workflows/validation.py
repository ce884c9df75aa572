"""The validator: a fresh context with the goal, the real files and the record of what the worker did."""

from collections.abc import Sequence

from sklo.errors import RunError
from sklo.history import schemas
from sklo.history.events import VerdictGiven
from sklo.history.inquiries import Judged, JudgeRequest
from sklo.history.messages import CHARS_PER_TOKEN
from sklo.history.operations import JUDGE, LAY_OUT
from sklo.history.protocol import Issue, Verdict, read_reply
from sklo.history.work import ArtifactReport, ExhibitRequest, Violation
from sklo.text import clip
from workflows import endings, prompts
from workflows.dialogue import converse, text_of
from workflows.inquiry import inquire, room_chars
from workflows.rounds import conversation, usable_tokens
from workflows.runtime import Runtime, perform

_ROOM_IF_UNKNOWN = 120_000
_LEAST_ROOM = 400
_MOST_ISSUES = 50
_OF_THE_VALIDATOR = ("no_progress", "provider_rejected", "provider_unavailable", "context_overflow")


async def judge(run: Runtime, artifacts: Sequence[ArtifactReport]) -> tuple[VerdictGiven, Sequence[Violation]]:
    """The verdict, and what it objects to.

    A required validator that gives none fails the run; an advisory one is recorded as unavailable.
    """
    advisory = run.config.validation == "advisory"
    objections: Sequence[Violation] = ()
    try:
        verdict, objections = await _Validation(run, artifacts).verdict()
    except RunError as error:
        if error.code not in (*_OF_THE_VALIDATOR, "validator_unavailable"):
            raise
        if not advisory:
            raise RunError("validator_unavailable", f"The validator gave no usable verdict. {error}") from None
        verdict = VerdictGiven(verdict="unavailable", issues=(Issue(problem=str(error)),))
    verdict = verdict.model_copy(update={"advisory": advisory, "role": "validator", "turn": run.state.turn})
    run.note(verdict)
    return verdict, objections


def _judges_statements(run: Runtime) -> bool:
    """Whether the validator is small: by its server's word, or because as the worker it needed guidance."""
    worker, validator = run.config.roles.worker, run.config.roles.validator
    is_guided_model = run.state.guided and (validator.endpoint, validator.model) == (worker.endpoint, worker.model)
    is_small = "validator" in run.prepared.small or is_guided_model
    return run.config.judging == "statements" or (run.config.judging == "auto" and is_small)


class _Validation:
    def __init__(self, run: Runtime, artifacts: Sequence[ArtifactReport]) -> None:
        self.run, self.artifacts, self.round = run, tuple(artifacts), 0

    async def verdict(self) -> tuple[VerdictGiven, tuple[Violation, ...]]:
        judged = await self._by_statement() if _judges_statements(self.run) else Judged(usable=False)
        if judged.usable:
            issues = tuple(Issue(artifact=found.artifact, problem=found.message) for found in judged.objections)
            verdict = VerdictGiven(
                verdict="fail" if issues else "pass", issues=issues, narrow=True, judged=judged.judged
            )
            return verdict.model_copy(update={"round": max(self.round - 1, 0)}), judged.objections
        verdict = (await self._as_a_whole()).model_copy(update={"judged": judged.judged})
        return verdict, tuple(
            Violation(artifact=issue.artifact, assertion="validator", message=prompts.issue(issue))
            for issue in verdict.issues
        )

    async def _by_statement(self) -> Judged:
        run, state, talk = self.run, self.run.state, conversation(self.run, "validator")
        request = JudgeRequest(
            setup=run.prepared.setup,
            room_chars=room_chars(run, "validator"),
            sources=tuple(run.inputs),
            said=tuple(state.heard),
            artifacts=self.artifacts,
            contracts={path: name for path in state.owed if (name := run.artifact(path).contract)},
            computed=state.help.drafted,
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
        talk.correcting = _judges_statements(self.run)  # Given tools, a small model calls them and gives no verdict.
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
