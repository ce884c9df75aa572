"""A conversation with a model, in no provider's dialect."""

from typing import Literal, Self

from pydantic import Field

from sklo.config import ToolSource
from sklo.record import Actor, Body, JsonObject, Record, Ref

CHARS_PER_TOKEN = 3
"""Low on purpose: logs and JSON take more tokens than prose, and compacting early is the cheaper mistake."""


def estimate_tokens(chars: int) -> int:
    return chars // CHARS_PER_TOKEN + 4


class ToolSpec(Record):
    name: str
    description: str
    parameters: JsonObject
    """The schema as models are offered it."""
    source: ToolSource = "local"
    changes: bool = False
    server: str | None = None
    remote_name: str | None = None
    remote_schema: JsonObject | None = None
    """An MCP tool's own schema, which arguments are checked against."""


class ToolCall(Record):
    """A call on its way through the workflow."""

    id: str
    name: str
    arguments: Body | None = None
    """A JSON object, or None if the model's arguments didn't parse."""
    raw_arguments: Body | None = None
    """What the model wrote, where that is not `arguments` to the letter."""
    normalised: tuple[str, ...] | None = None
    problem: str | None = None
    """Why the call can't be run."""
    by: Actor = "model"


class PastCall(Record):
    id: str
    name: str
    arguments: JsonObject


class Reasoning(Record):
    """What led to a reply, kept for the model that wrote it."""

    by: str
    """Its provider, endpoint and name."""
    text: str = ""
    field: str | None = None
    """Where the text came, if its protocol has more than one place for it."""
    sealed: tuple[JsonObject, ...] = ()
    """Signed or encrypted parts, which go back exactly as they came."""
    signatures: dict[str, JsonObject] = Field(default_factory=dict)
    """What came with each call, by the call's id."""

    def shortened(self, room: int) -> Self:
        return self if self.sealed else self.model_copy(update={"text": self.text[-max(room, 200) :]})


class Message(Record):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[PastCall, ...] | None = None
    call_id: str | None = None
    tool: str | None = None
    failed: bool | None = None
    attachment: Ref | None = None
    """A stored text that follows `content`, so that it needn't pass through history."""
    reasoning: Reasoning | None = None

    @property
    def size(self) -> int:
        calls = sum(len(call.name) + len(str(call.arguments)) for call in self.calls or ())
        return len(self.content) + calls + (len(self.reasoning.text) if self.reasoning else 0)


class Transcript(Record):
    """All that the workflow holds of a conversation: its head in the store, and what is still to be added."""

    head: Ref | None = None
    unsent: tuple[Message, ...] = Field(default=(), exclude_if=lambda messages: not messages)
    request: Ref | None = None
    """The last request made from it, which the next is stored against."""
    tokens: int = 0

    def tell(self, text: str, attachment: Ref | None = None, attached_chars: int = 0) -> Self:
        return self.add(Message(role="user", content=text, attachment=attachment), attached_chars)

    def add(self, message: Message, attached_chars: int = 0) -> Self:
        tokens = self.tokens + estimate_tokens(message.size + attached_chars)
        return self.model_copy(update={"unsent": (*self.unsent, message), "tokens": tokens})
