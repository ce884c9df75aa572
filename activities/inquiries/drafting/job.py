"""What drafting works from. It knows nothing of Temporal, so tests and experiments can drive it."""

from dataclasses import dataclass, field

from pydantic import JsonValue

from activities.inquiries.excerpts import Excerpt
from activities.inquiries.inquiry import Asker
from activities.inquiries.settling.readers import Readers
from activities.inquiries.settling.spans import Spans
from activities.tools.workspace import Workspace
from sklo.config import Artifact
from sklo.history.inquiries import Decided, DraftRequest
from sklo.history.review import CAUTIOUS
from sklo.text import clip

FOUND_CHARS = 1200
_READ_WHOLE_CHARS = 6000
"""Past this, a small model does better on what a search finds than on the whole, even if the whole fits."""
_MOST_OBJECTIONS = 20


@dataclass(frozen=True)
class Job:
    request: DraftRequest
    goal: str
    schema: JsonValue
    workspace: Workspace
    excerpt: Excerpt
    """As much of the evidence as the model is shown."""
    ask: Asker
    validator: Asker | None = None
    """If it is asked about each value before the file is written."""
    expert: Asker | None = None
    threshold: float = CAUTIOUS
    notes: str = ""
    """The numbered notes on the evidence, where those are shown in its place."""
    decisions: list[Decided] = field(default_factory=list)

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
    def is_long(self) -> bool:
        return is_long(self.excerpt, self.room)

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

    def readers(self, shown: Excerpt) -> Readers:
        return Readers(self.ask, self.workspace, self.goal, Spans(shown, self.excerpt), self.remarks, self.threshold)


def is_long(excerpt: Excerpt, room: int) -> bool:
    return excerpt.size > min(_READ_WHOLE_CHARS, room)


def searched(excerpt: Excerpt, query: str, room: int) -> Excerpt | None:
    """What a search finds, if the evidence is long and a few lines stand out."""
    return excerpt.search(query, FOUND_CHARS) if is_long(excerpt, room) else None
