"""Puts a guided question to the worker's model, as one round of the current turn."""

from sklo import jsontext
from sklo.messages import CHARS_PER_TOKEN, Transcript
from sklo.state import Conversation
from workflows import prompts
from workflows.dialogue import reject
from workflows.guidance.job import Draft, Question
from workflows.rounds import Ask, take_round, usable_tokens
from workflows.runtime import Runtime

LONGEST_REPLY = 4096
_ROOM_IF_UNKNOWN = 60_000
_WORDING_CHARS = 1500
_DENSITY = 0.6
"""Logs and tables take far more tokens than their length suggests."""


class Asker:
    def __init__(self, run: Runtime, path: str) -> None:
        self.run, self.path = run, path

    @property
    def room(self) -> int:
        """Characters of evidence that fit beside the wording of a question."""
        if (tokens := usable_tokens(self.run, "worker")) is None:
            return _ROOM_IF_UNKNOWN
        return max(int(tokens * CHARS_PER_TOKEN * _DENSITY) - len(self.run.config.goal) - _WORDING_CHARS, 500)

    async def __call__(self, question: Question) -> Draft:
        run, worker = self.run, self.run.state.worker
        transcript = Transcript()
        for message in question.example:
            transcript = transcript if message.role == "system" else transcript.add(message)
        talk = Conversation(role="worker", round=worker.round, transcript=transcript.tell(question.text))
        limit = question.tokens or LONGEST_REPLY
        while True:
            ask = Ask(
                reply_schema=None if question.schema is None else jsontext.compact(question.schema),
                system=self._system(question),
                temperature=0,
                prediction_limit=limit,
                draft_of=None if question.optional else self.path or None,
                about=question.about,
            )
            result = await take_round(run, talk, ask)
            worker.round = talk.round
            if result.text and not result.fault:
                return Draft(result.text.text, result.draft)
            if question.optional:
                return Draft()
            reject(run, talk, result, result.fault.message if result.fault else "it has no text")
            limit = LONGEST_REPLY

    def _system(self, question: Question) -> str:
        """The user's own words for the role are kept. The built-in prompt and the turn protocol don't apply here."""
        role = self.run.config.roles.worker
        own = role.prompt if role.prompt != prompts.role_prompts(ask=False)["worker"] else None
        example = next((message.content for message in question.example if message.role == "system"), None)
        return "\n\n".join(filter(None, [own, example, role.instruction]))
