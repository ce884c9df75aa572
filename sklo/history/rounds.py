"""One round with a model, and making room for the next."""

from typing import Literal

from pydantic import Field

from sklo.history.messages import ToolCall, Transcript
from sklo.record import Body, Record, Ref, RoleName


class Position(Record):
    role: RoleName
    turn: int
    round: int


class Fault(Record):
    """Why a request gave no usable reply, by what to do about it: retry, repair, compact, ask for less, or fail."""

    kind: Literal["transient", "model", "overflow", "no_tools", "no_schema", "no_option", "permanent"]
    message: str
    warns: bool | None = None
    """Whether the user is told of it although the run gets past it."""
    retry_after: float | None = None
    context_size: int | None = None


class Ask(Record):
    """What a round asks for, apart from the transcript."""

    with_tools: bool = False
    reply_schema: str | None = None
    system: str | None = None
    """In place of the role's own system prompt."""
    temperature: float | None = None
    """Used only if the role sets none."""
    prediction_limit: int | None = None
    """Used only if the role sets none."""
    brief: bool = False
    """A short answer is wanted: thinking is turned off unless the role sets it, or else given room beyond the limit."""
    kind: str | None = None
    """Which sort of short question it is, whatever its wording."""
    weighed: bool | None = None
    """Whether the probabilities of the reply's tokens are wanted."""


class ModelRequest(Ask):
    setup: Ref
    at: Position
    attempt: int
    transcript: Transcript


class Usage(Record):
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    generation_seconds: float | None = None


class Odds(Record):
    """How likely a model found its own reply, before any schema narrowed its choice."""

    first: dict[str, float]
    """The likeliest tokens at its start."""
    unsure: tuple[tuple[int, int, float], ...] = ()
    """Each token that was not all but certain: where it starts and ends in the text, and its probability."""


class ModelResult(Record):
    """One attempt: what went, what came back, and how it was read."""

    transcript: Transcript
    url: str
    response: Ref | None = None
    status: int | None = None
    redacted: bool | None = None
    text: Body | None = None
    answer: str | None = None
    """The JSON objects in a text that is too long for history."""
    overlong: bool | None = None
    """Those objects are too long for it as well, and are left out."""
    draft: Body | None = None
    """Only in format 1: the arguments that would write such a text to an artifact."""
    reasoning: Body | None = None
    odds: Odds | None = None
    calls: tuple[ToolCall, ...] = ()
    finish_reason: str | None = None
    normalised: tuple[str, ...] | None = None
    fault: Fault | None = None
    usage: Usage = Field(default_factory=Usage)
    seconds: float
    ttft_seconds: float | None = None


class Progress(Record):
    """A model activity's heartbeat."""

    request: Ref | None = None
    url: str | None = None
    queued: bool = False
    text: str = ""
    reasoning: str = ""
    chunks: int = 0


class CompactRequest(Record):
    setup: Ref
    at: Position
    transcript: Transcript
    opening: str | None = None
    """What replaces the first message."""
    target_tokens: int
    """For the messages alone."""
    overhead_tokens: int


class Compaction(Record):
    transcript: Transcript
    messages_before: int
    messages_after: int
    changed: bool
