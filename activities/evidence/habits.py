"""How a document writes its dates and numbers, which one line of it may not show."""

from dataclasses import dataclass
from functools import cached_property

from activities.evidence.amounts import Mark, decimal_mark
from activities.evidence.dates import Calendar, Order

_SAMPLE_CHARS = 100_000


@dataclass(frozen=True, eq=False)
class Habits:
    text: str
    path: str = ""

    @cached_property
    def order(self) -> Order | None:
        return Calendar.of(self.text[:_SAMPLE_CHARS]).order

    @cached_property
    def mark(self) -> Mark | None:
        if self.path.lower().endswith((".json", ".jsonl")):
            return None  # Its commas show nothing.
        return decimal_mark(self.text[:_SAMPLE_CHARS].replace(",", " | " if self.in_cells else ","))

    @cached_property
    def in_cells(self) -> bool:
        """Whether a comma ends a cell."""
        head = self.text[:2000]
        return self.path.lower().endswith(".csv") and head.count(",") > max(head.count(";"), head.count("\t"))
