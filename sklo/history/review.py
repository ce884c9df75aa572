"""Values and where they came from, the doubts that a run has about them, and people's answers."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field, JsonValue, SerializerFunctionWrapHandler, model_serializer

from sklo.config import Artifact
from sklo.contracts.formats import format_of
from sklo.record import Body, Record, Ref

Author = Literal["worker", "expert", "person"]
Reader = Literal["whole", "pick", "words", "query", "eye", "validator", "file"]
"""How a candidate was come by. `eye` is a count or a sum that no query made, and `file` is what the artifact holds."""


CAUTIOUS = 0.7
"""The confidence that a value needs until an audit shows that a model needs more."""


class Calibration(Record):
    threshold: float = CAUTIOUS
    labels: int = 0


class InFile(Record):
    path: str
    line: int
    quote: str
    """The line, or of a long one the part around the value."""
    written: str
    """The value as it stands there."""
    page: int | None = None
    cell: str | None = None
    box: tuple[float, float, float, float] | None = None
    """The line's left, top, right and bottom, as fractions of its page or picture."""

    @model_serializer(mode="wrap")
    def _only_what_there_is(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: item for name, item in serialise(self).items() if item is not None}


class ByQuery(Record):
    query: str


Source = InFile | ByQuery


class Candidate(Record):
    value: JsonValue = None
    source: Source | None = None
    reader: Reader
    probability: float | None = None


class Value(Record):
    """One plain value of a structured artifact, or a short text that is one value."""

    pointer: str
    value: JsonValue = None
    by: Author = "worker"
    source: Source | None = None
    confidence: float | None = None
    """How far its readers agreed, from 0 to 1. None for a value that was written and not settled."""
    validated: bool = False
    """Whether the validator was asked about this very value, and said yes."""


class Values(Record):
    values: tuple[Value, ...] = ()


class Spot(Record):
    """A value by its pointer, a statement by its line, or with neither the whole artifact."""

    artifact: str
    pointer: str | None = None
    line: int | None = None

    @property
    def address(self) -> str:
        """As a person names it: out.json#/total, REPORT.md#L12 or REPORT.md#."""
        return f"{self.artifact}#{f'L{self.line}' if self.line else self.pointer or ''}"

    def covers(self, other: "Spot") -> bool:
        """Whether the other is this one, or a value inside it."""
        return other.address == self.address or (not self.line and other.address.startswith(f"{self.address}/"))


class Doubt(Spot):
    reason: str
    candidates: tuple[Candidate, ...] = ()
    """The likeliest first."""
    confidence: float | None = None
    sha256: str | None = None
    """Of a file that is in doubt as a whole. It has no candidates, and can only be let stand."""


class Reviewed(Spot):
    """A person's answer. It outlives repairs, retries and upgrades."""

    value: JsonValue = None
    sha256: str | None = None
    """Of a file that the person let stand as a whole."""
    replaces: JsonValue = None
    """What stood there, or was the first candidate. A statement is found again by it."""
    row: JsonValue = None
    """The list's entry that a value is part of, by which it is found again if the list changes."""
    source: Source | None = None
    confidence: float | None = None
    """The model's, in what this replaces."""
    evidence: str = ""
    """A hash of the inputs. The answer lapses when they change."""
    sender: str | None = None

    @property
    def changes(self) -> bool:
        return not self.sha256 and self.value != self.replaces

    def settles(self, doubt: Doubt) -> bool:
        if self.sha256 or (doubt.sha256 and self.pointer != ""):
            return (self.artifact, self.sha256) == (doubt.artifact, doubt.sha256)
        if self.line:  # Other answers may have moved the statement.
            return self.artifact == doubt.artifact and any(one.value == self.replaces for one in doubt.candidates)
        return self.covers(doubt)

    def supersedes(self, old: "Reviewed") -> bool:
        return (
            bool(self.sha256) == bool(old.sha256)
            and self.covers(old)
            and (not old.line or old.replaces == self.replaces)
        )


def with_answers(old: Sequence[Reviewed], new: Sequence[Reviewed]) -> list[Reviewed]:
    return [*(answer for answer in old if not any(one.supersedes(answer) for one in new)), *new]


class Review(Record):
    """What a person sends, before it is held to the contract."""

    values: dict[str, JsonValue] = Field(default_factory=dict)
    """By address. Where only one artifact can be meant, its path may be left out."""
    accept: bool = False
    """Whether to take the first candidate of each doubt that is left."""
    corrects: bool = False
    """Whether it may replace what a person has given. Otherwise the first answer stands."""
    sender: str | None = None


class Reviewable(Record):
    artifact: Artifact
    content: Body | None = None
    """As it was drafted or checked. None if it is no text."""
    is_draft: bool = False
    """Whether it is not written until its doubts are answered."""
    sha256: str | None = None
    values: Body | None = None
    """The `Values` that were recorded as they were made."""

    @property
    def has_values(self) -> bool:
        return bool(self.values or format_of(self.artifact.path, self.artifact.contract is not None))


class ReviewRequest(Record):
    setup: Ref
    inputs: tuple[str, ...]
    files: tuple[Reviewable, ...]
    answers: tuple[Reviewed, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    review: Review | None = None
    transcripts: tuple[Ref, ...] = ()
    """The worker's, for the queries that it made."""
    confirming: bool = False
    """Whether a person is to confirm every value."""


class Taken(Record):
    answers: tuple[Reviewed, ...] = ()
    refusal: str | None = None


class Amended(Record):
    writes: dict[str, Body] = Field(default_factory=dict)
    """By artifact, the arguments of the `write_file` call that puts people's answers into it."""
    evidence: str
    """The inputs' hash. Answers that have another were left out."""


class Sourced(Record):
    values: dict[str, Body] = Field(default_factory=dict)
    """By artifact."""
    unconfirmed: tuple[Doubt, ...] = ()
    """Where a person is to confirm every value, those that none has."""
