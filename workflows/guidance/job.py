"""What drafting works from and what it gives. It knows nothing of Temporal, so tests and experiments can drive it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pydantic import JsonValue

from sklo import jsontext
from sklo.config import Artifact
from sklo.history.messages import Message, ToolCall
from sklo.record import Body
from workflows import calls
from workflows.guidance.evidence import Evidence


@dataclass(frozen=True)
class Question:
    """One request, in a context of its own and without tools."""

    about: str
    text: str
    schema: object = None
    tokens: int | None = None
    """A limit on the reply, so that a model that loops is soon stopped."""
    example: tuple[Message, ...] = ()
    """What comes before the question: a system message and a worked example."""
    optional: bool = False
    """An optional question is asked once, and an unusable reply to it counts for nothing."""


@dataclass(frozen=True)
class Draft:
    text: str = ""
    stored: Body | None = None
    """The arguments of `write_file`, for a text that is too long for history."""

    def as_call(self, path: str) -> ToolCall:
        call = calls.runtime_call("write_file", path=path, content=self.text.strip() + "\n")
        return call.model_copy(update={"arguments": self.stored}) if self.stored else call

    @property
    def fields(self) -> dict[str, JsonValue]:
        """The reply's one JSON object, or nothing."""
        found = [] if self.stored else jsontext.objects_in(self.text)
        return found[0] if len(found) == 1 else {}


@dataclass(frozen=True)
class Doubt:
    """Why nothing is written: an honest failure is better than a wrong file."""

    reason: str


@dataclass(frozen=True)
class Job:
    goal: str
    remarks: tuple[str, ...]
    """The step, notes, what people said, and why the last draft was refused."""
    artifact: Artifact | None
    schema: JsonValue
    evidence: Evidence
    room: int
    """How many characters of evidence fit in a request."""
    ask: Callable[[Question], Awaitable[Draft]]
    decided: Callable[[str, list[str], str | None, str], None]
    """Records a choice of the runtime's: a JSON pointer, the model's answers, the one taken, and why."""
    is_corrected: bool = False
    """Whether a check or a person has had something to say, which the goal's words alone don't allow for."""

    @property
    def task(self) -> str:
        return "\n".join([self.goal, *self.remarks])

    @property
    def path(self) -> str:
        return self.artifact.path if self.artifact else ""
