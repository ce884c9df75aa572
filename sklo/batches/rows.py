"""A batch's rows as a person looks through them: each cell with its values, their sources and their doubts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue

from sklo import jsontext
from sklo.batches.collecting import parsed, spread
from sklo.batches.records import Rows
from sklo.history.review import Doubt, Value

Mark = Literal["sure", "doubt", "person"]


@dataclass(slots=True)
class Cell:
    value: JsonValue
    address: str | None = None
    """As in out.json#/total. None for a cell that Sklo added, such as the item's name."""
    artifact: str | None = None
    values: list[Value] = field(default_factory=list)
    """Several if it holds a list."""
    doubts: list[Doubt] = field(default_factory=list)

    @property
    def mark(self) -> Mark | None:
        if self.doubts:
            return "doubt"
        return "person" if any(value.by == "person" for value in self.values) else "sure" if self.values else None


@dataclass(slots=True)
class Row:
    run: str
    cells: dict[str, Cell]
    """By the column's name in the collected file."""


def rows_of(item: str, stored: Rows, doubts: Sequence[Doubt] = ()) -> list[Row]:
    """A doubt that is about no cell, such as one about a statement, goes to the item's name in its first row."""
    addresses: Sequence[dict[str, str]] = stored.addresses or [{}] * (len(stored.rows) + len(stored.lines))
    rows = []
    for record, places in zip(parsed(stored), addresses, strict=True):
        cells = {
            name: Cell(value, places[first] + jsontext.pointer(rest) if first in places else None)
            for name, ((first, *rest), value) in spread(record).items()
        }
        rows.append(Row(stored.run, cells | {"item": Cell(item)}))
    by_address = {cell.address: cell for row in rows for cell in row.cells.values() if cell.address}

    def holding(address: str) -> Cell | None:
        return next((by_address[outer] for outer in _outwards(address) if outer in by_address), None)

    for artifact, values in stored.values.items():
        for value in values:
            if cell := holding(f"{artifact}#{value.pointer}"):
                cell.artifact = artifact
                cell.values.append(value)
    if doubts and not rows:
        rows = [Row(stored.run, {"item": Cell(item)})]
    for doubt in doubts:
        within = [cell for address, cell in by_address.items() if address.startswith(f"{doubt.address}/")]
        for cell in [outer] if (outer := holding(doubt.address)) else within or [rows[0].cells["item"]]:
            cell.doubts.append(doubt)
    return rows


def _outwards(address: str) -> Iterator[str]:
    """The address, and that of each list or object around its value."""
    while address:
        yield address
        address = address.rpartition("/")[0]
