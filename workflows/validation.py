"""The validator: a fresh context with the goal, the real files and the record of what the worker did."""

from collections.abc import Sequence

from sklo.errors import RunError
from sklo.history.events import VerdictGiven
from sklo.history.messages import CHARS_PER_TOKEN
from sklo.history.operations import LAY_OUT
from sklo.history.protocol import Issue, Verdict, read_reply
from sklo.history.work import ArtifactReport, ExhibitRequest
from sklo.text import clip
from workflows import endings, guidance, prompts, schemas
from workflows.dialogue import converse, text_of
from workflows.rounds import conversation, usable_tokens
from workflows.runtime import Runtime, perform

_ROOM_IF_UNKNOWN = 120_000
_LEAST_ROOM = 400
_MOST_ISSUES = 50
_OF_THE_VALIDATOR = ("no_progress", "provider_rejected", "provider_unavailable", "context_overflow")


async def judge(run: Runtime, artifacts: Sequence[ArtifactReport]) -> VerdictGiven:
    """The verdict. A required validator that gives none fails the run; an advisory one is recorded as unavailable."""
    advisory = run.config.validation == "advisory"
    try:
        verdict = await _Hearing(run, artifacts).hold()
    except RunError as error:
        if error.code not in (*_OF_THE_VALIDATOR, "validator_unavailable"):
            raise
        if not advisory:
            raise RunError("validator_unavailable", f"The validator gave no usable verdict. {error}") from None
        verdict = VerdictGiven(verdict="unavailable", issues=(Issue(problem=str(error)),))
    verdict = verdict.model_copy(update={"advisory": advisory, "role": "validator", "turn": run.state.turn})
    run.note(verdict)
    return verdict


class _Hearing:
    def __init__(self, run: Runtime, artifacts: Sequence[ArtifactReport]) -> None:
        self.run, self.artifacts, self.round = run, tuple(artifacts), 0

    async def hold(self) -> VerdictGiven:
        """If the server finds a part too large after all, the parts are cut smaller."""
        talk = conversation(self.run, "validator")
        if verdict := await guidance.narrow_verdict(self.run, talk, self.artifacts):
            return verdict
        self.round = talk.round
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
