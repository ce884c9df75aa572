"""Joins a Job to a run: its questions become rounds of the current turn, and its decisions become events."""

from sklo import jsontext
from sklo.history.events import GuidanceDecided
from sklo.history.messages import CHARS_PER_TOKEN, Transcript
from sklo.history.state import Conversation
from sklo.history.work import Ask
from sklo.text import clip
from workflows import prompts
from workflows.dialogue import reject
from workflows.guidance.evidence import Evidence
from workflows.guidance.job import Draft, Job, Question
from workflows.rounds import take_round, usable_tokens
from workflows.runtime import Runtime

LONGEST_REPLY = 4096
_ROOM_IF_UNKNOWN = 60_000
_WORDING_CHARS = 1500
_MOST_FAULTS = 20
_DENSITY = 0.6
"""Logs and tables take far more tokens than their length suggests."""


def job_for(run: Runtime, talk: Conversation, evidence: Evidence, path: str = "") -> Job:
    """The job's requests and decisions are recorded as rounds of `talk`."""
    config, asker = run.config, _Asker(run, talk, path)
    artifact = config.artifact(path) if path else None
    schema = run.prepared.schemas.get(artifact.contract or "") if artifact else None

    def decided(pointer: str, answers: list[str], chosen: str | None, how: str) -> None:
        shown = tuple(clip(answer, 300) for answer in answers)
        event = GuidanceDecided(path=path, pointer=pointer, answers=shown, chosen=chosen and clip(chosen, 300), how=how)
        run.note(event.model_copy(update=run.position(talk, last=True).model_dump()))

    return Job(
        goal=config.goal,
        remarks=_remarks(run, path) if talk.role == "worker" else tuple(run.state.heard),
        artifact=artifact,
        schema=jsontext.parse(schema) if schema else None,
        evidence=evidence,
        room=asker.room,
        ask=asker,
        decided=decided,
        is_corrected=bool(run.state.heard or (talk.role == "worker" and _faults(run, path))),
    )


def _faults(run: Runtime, path: str) -> list[str]:
    state = run.state
    return [fault for name, own in state.faults.items() if name == path or name not in state.owed for fault in own]


def _remarks(run: Runtime, path: str) -> tuple[str, ...]:
    state = run.state
    return (
        *([f"Now: {run.step.text}"] if len(state.steps) > 1 or run.config.steps else []),
        *(f"Notes from {key}: {text}" for key, text in state.memory.items()),
        *state.heard,
        *(f"The last draft was refused: {fault}" for fault in _faults(run, path)[:_MOST_FAULTS]),
    )


class _Asker:
    def __init__(self, run: Runtime, turn: Conversation, path: str) -> None:
        self.run, self.turn, self.path = run, turn, path

    @property
    def room(self) -> int:
        """Characters of evidence that fit beside the wording of a question."""
        if (tokens := usable_tokens(self.run, self.turn.role)) is None:
            return _ROOM_IF_UNKNOWN
        return max(int(tokens * CHARS_PER_TOKEN * _DENSITY) - len(self.run.config.goal) - _WORDING_CHARS, 500)

    async def __call__(self, question: Question) -> Draft:
        run, turn = self.run, self.turn
        transcript = Transcript()
        for message in question.example:
            transcript = transcript if message.role == "system" else transcript.add(message)
        talk = Conversation(role=turn.role, round=turn.round, transcript=transcript.tell(question.text))
        limit = question.tokens or LONGEST_REPLY
        while True:
            ask = Ask(
                reply_schema=None if question.schema is None else jsontext.compact(question.schema),
                system=self._system(question),
                temperature=0,
                prediction_limit=limit,
                draft_of=None if question.optional else self.path or None,
            )
            result = await take_round(run, talk, ask, question.about)
            turn.round = talk.round
            if result.text and not result.fault:
                return Draft(result.text.text, result.draft)
            if question.optional:
                return Draft()
            reject(run, talk, result, result.fault.message if result.fault else "it has no text")
            limit = LONGEST_REPLY

    def _system(self, question: Question) -> str:
        """The user's own words for the role are kept. The built-in prompt and the turn protocol don't apply here."""
        role = self.run.config.roles[self.turn.role]
        own = role.prompt if role.prompt != prompts.role_prompts(ask=False)[self.turn.role] else None
        example = next((message.content for message in question.example if message.role == "system"), None)
        return prompts.paragraphs(own, example, role.instruction)
