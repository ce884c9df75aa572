"""What drafting works from. It knows nothing of Temporal, so tests and experiments can drive it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from activities.inquiries.excerpts import Excerpt
from activities.inquiries.inquiry import Asker
from activities.tools.workspace import Workspace
from sklo import jsontext
from sklo.config import Artifact
from sklo.history.inquiries import Decided, DraftRequest
from sklo.text import clip

_MOST_OBJECTIONS = 20


@dataclass(frozen=True)
class Doubt:
    """Why nothing is written."""

    reason: str


@dataclass(frozen=True)
class Choice:
    value: JsonValue
    reason: str


@dataclass(frozen=True)
class Job:
    request: DraftRequest
    goal: str
    schema: JsonValue
    workspace: Workspace
    excerpt: Excerpt
    """As much of the evidence as the model is shown."""
    ask: Asker
    notes: str = ""
    """The numbered notes on the evidence, where those are shown in its place."""
    decisions: list[Decided] = field(default_factory=list)
    computed: list[str] = field(default_factory=list)

    @property
    def artifact(self) -> Artifact:
        assert self.request.artifact
        return self.request.artifact

    @property
    def path(self) -> str:
        return self.artifact.path

    @property
    def room(self) -> int:
        return self.request.room_chars

    @property
    def brief(self) -> str:
        """The goal, and what people have added to it."""
        return "\n".join([self.goal, *self.request.said])

    @property
    def source(self) -> str:
        """All that a value may be copied from."""
        return f"{self.brief}\n{self.excerpt.text}"

    @property
    def remarks(self) -> list[str]:
        """The step, notes, what people said, and why the last draft was refused."""
        request = self.request
        return [
            *([f"Now: {request.step}"] if request.step else []),
            *(f"Notes on {key}: {text}" for key, text in request.memory.items()),
            *request.said,
            *self.refusals,
        ]

    @property
    def refusals(self) -> list[str]:
        reasons = (f"{found.pointer} {found.message}".strip() for found in self.request.objections[:_MOST_OBJECTIONS])
        return [f"The last draft was refused: {reason}" for reason in reasons]

    @property
    def task(self) -> str:
        return "\n".join([self.goal, *self.remarks])

    def note(self, how: str) -> None:
        self.decisions.append(Decided(how=clip(how, 1000)))

    def decide(self, pointer: str, answers: Sequence[JsonValue], choice: Choice | Doubt) -> None:
        shown = tuple(clip(jsontext.compact(answer), 300) for answer in answers)
        chosen = clip(jsontext.compact(choice.value), 300) if isinstance(choice, Choice) else None
        self.decisions.append(Decided(pointer=pointer, answers=shown, chosen=chosen, how=clip(choice.reason, 1000)))
