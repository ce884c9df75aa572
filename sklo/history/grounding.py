"""How an artifact's statements stand to the evidence, and what the checks refuse."""

from typing import Literal

from sklo.record import Record


class Place(Record):
    """Where in an artifact something stands: at a line of a text, or at a pointer into a structured file."""

    line: int | None = None
    pointer: str | None = None


class Unsupported(Place):
    """A literal or a number that is in no evidence."""

    value: str


class Citation(Record):
    written: str
    """As it stands in the artifact."""
    path: str
    first: int
    last: int
    lines: tuple[str, ...] = ()
    """The cited lines as the run read them, from `first` on. A long range is cut, and a wrong one has none."""


class Query(Record):
    """One that a statement cites, with what it gave when the checks ran it again."""

    sql: str
    columns: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    """The first of `total`."""
    total: int = 0
    error: str | None = None


class Number(Record):
    written: str
    how: Literal["copied", "derived", "computed", "none"]
    source: str = ""
    """Its citation, its query, or what it is derived from, such as "60 - 20"."""


class Statement(Place):
    """A sentence, list item or table row of a text, or a value of a structured file."""

    text: str
    words: str | None = None
    """What it says besides its citations, if it has some and says anything."""
    citations: tuple[Citation, ...] = ()
    queries: tuple[Query, ...] = ()
    numbers: tuple[Number, ...] = ()
    match: Literal["matched", "refused", "none"] = "none"
    """Whether its literals and numbers stand in what it cites, or in the evidence if it cites nothing.
    One with neither can't be matched."""

    @property
    def worked_out(self) -> list[str]:
        """What its queries gave and what its numbers follow from, so that no validator has to count."""
        results = (f"{q.sql} gives: {'; '.join(' | '.join(row) for row in q.rows) or 'no rows'}" for q in self.queries)
        return [*results, *(f"{n.written} follows from: {n.source}" for n in self.numbers if n.how == "derived")]

    @property
    def grounds(self) -> list[str]:
        return [*(line for citation in self.citations for line in citation.lines), *self.worked_out]


class Statements(Record):
    """An artifact's statements in order. They are in the store, and history holds the reference."""

    statements: tuple[Statement, ...]


class Judgement(Record):
    """A validator's answer on one statement."""

    artifact: str
    statement: int
    """Its index among the artifact's statements."""
    holds: bool
    by: Literal["validator", "expert"] = "validator"


class Violation(Record):
    artifact: str
    assertion: str
    line: int | None = None
    """Where it is in the artifact, if it is anywhere in particular."""
    pointer: str = ""
    message: str
    statement: str | None = None
    """The statement that is refused, as it stands in the file."""
