"""How an artifact's statements stand to the evidence, and what the checks refuse."""

from typing import Literal

from sklo.record import Record


class Place(Record):
    """Where in an artifact something stands: at a line of a text, or at a pointer into a structured file."""

    line: int | None = None
    pointer: str | None = None


class Unsupported(Place):
    """A literal that is in no evidence."""

    value: str


class Citation(Record):
    written: str
    """As it stands in the artifact."""
    path: str
    first: int
    last: int
    lines: tuple[str, ...] = ()
    """The cited lines as the run read them, from `first` on. A long range is cut, and a wrong one has none."""


class Statement(Place):
    """A sentence, list item or table row of a text, or a value of a structured file."""

    text: str
    words: str | None = None
    """What it says besides its citations, if it has some and says anything."""
    citations: tuple[Citation, ...] = ()
    match: Literal["matched", "refused", "none"] = "none"
    """Whether its literals stand in the lines that it cites, or in the evidence if it cites none.
    One without literals can't be matched."""


class Statements(Record):
    """An artifact's statements in order. They are in the store, and history holds the reference."""

    statements: tuple[Statement, ...]


class Judgement(Record):
    """A validator's answer on one statement."""

    artifact: str
    statement: int
    """Its index among the artifact's statements."""
    holds: bool


class Violation(Record):
    artifact: str
    assertion: str
    pointer: str = ""
    message: str
    statement: str | None = None
    """The statement that is refused, as it stands in the file."""
