"""Puts an inquiry's questions to a model, each as a round of its own beside the role's transcript."""

from collections.abc import Callable
from typing import TypeVar

from sklo.history.inquiries import Answered, Inquiry, Progressed
from sklo.history.messages import CHARS_PER_TOKEN
from sklo.history.operations import Operation
from sklo.history.state import Conversation
from sklo.record import RoleName
from workflows.rounds import take_round, usable_tokens
from workflows.runtime import Runtime, perform

Request = TypeVar("Request", bound=Inquiry)
Result = TypeVar("Result", bound=Progressed)

_ROOM_IF_UNKNOWN = 60_000
_WORDING_CHARS = 1500
_DENSITY = 0.6
"""Logs and tables take far more tokens than their length suggests."""


async def inquire(
    run: Runtime,
    talk: Conversation,
    operation: Operation[Request, Result],
    request: Request,
    summary: str,
    between_questions: Callable[[], None] = lambda: None,
) -> Result:
    latest = None
    while True:
        asked = request.model_copy(update={"answers": run.state.help.answers, "latest": latest})
        result = await perform(operation, asked, summary)
        run.state.help.answers = result.answers
        if not (question := result.question):
            return result
        between_questions()
        aside = Conversation(role=question.role or talk.role, round=talk.round, transcript=question.transcript)
        try:
            reply = await take_round(run, aside, question.ask, question.about)
        finally:
            talk.round = aside.round
        latest = Answered(key=question.key, text=reply.text, cut=bool(reply.fault), odds=reply.odds)


def room_chars(run: Runtime, role: RoleName) -> int:
    """Characters of evidence that fit beside the wording of a question."""
    if (tokens := usable_tokens(run, role)) is None:
        return _ROOM_IF_UNKNOWN
    return max(int(tokens * CHARS_PER_TOKEN * _DENSITY) - len(run.config.goal) - _WORDING_CHARS, 500)
