"""Turns rows as people save them into a typed table, and says what that took."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice, zip_longest
from pathlib import Path

from activities.tools.tables.cells import Cell, Column, Profile, is_missing, text_of
from activities.tools.tables.layout import Layout, Row, extent
from activities.tools.workspace import ToolError
from sklo.text import count, one_line

MAX_COLUMNS = 2000
_BATCH_ROWS = 5000


@dataclass(frozen=True)
class Tidied:
    columns: dict[int, Column]
    """By their place in a row."""
    rows: int
    notes: list[str]


class Survey:
    """What each column has held so far."""

    def __init__(self, layout: Layout, delimiter: str) -> None:
        self.layout, self.delimiter = layout, delimiter
        self.profiles = [Profile() for _ in range(layout.width)]

    def add(self, rows: Sequence[Row]) -> None:
        if (width := max(map(len, rows), default=0)) > MAX_COLUMNS:
            raise ToolError(f"The table has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
        self.profiles += [Profile() for _ in range(width - len(self.profiles))]
        for profile, cells in zip_longest(self.profiles, zip_longest(*rows, fillvalue="")):
            profile.add(cells or [""] * len(rows))

    @property
    def mark(self) -> str:
        """The decimal mark of the columns that leave no doubt, or else the one that goes with the delimiter."""
        sure = {mark for profile in self.profiles if len(profile.marks) == 1 for mark in profile.marks}
        if len(sure) == 1:
            return sure.pop()
        return "," if self.delimiter == ";" else "."

    def columns(self) -> dict[int, Column]:
        header, mark = self.layout.header, self.mark
        named = zip(self.layout.names(len(self.profiles)), self.profiles, strict=True)
        return {
            index: profile.column(name, mark)
            for index, (name, profile) in enumerate(named)
            if profile.is_filled or (index < len(header) and header[index] != "")
        }


def tidy(rows: Callable[[], Iterable[Row]], layout: Layout, delimiter: str, target: Path) -> Tidied:
    """Writes the table to `target` as plain CSV. The rows are read several times, so that memory stays flat."""
    survey, total = Survey(layout, delimiter), 0
    last: list[Row] = []
    too_wide = too_short = None
    for batch in _batches(layout.body(rows())):
        survey.add([*last, *batch[:-1]])
        wider = (n for n, row in enumerate(batch, total + 1) if len(row) > layout.width < extent(row))
        shorter = (n for n, row in enumerate(batch, total + 1) if len(row) < layout.width)
        too_wide, too_short = too_wide or next(wider, None), too_short or next(shorter, None)
        last, total = batch[-1:], total + len(batch)
    notes = notes_on(layout)
    for number, how in ((too_wide, "more"), (too_short, "fewer")):
        if number:
            notes.append(f"Row {number:,} has {how} cells than the others, so its values may be in the wrong columns.")
    if total > 2 and _holds_sums(last[0], islice(layout.body(rows()), total - 1), survey.columns()):
        notes.append(f"The last row is left out, since it sums the others: {_quoted(last[0])}.")
        total -= 1
    else:
        survey.add(last)
    columns = survey.columns()
    with target.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for batch in _batches(islice(layout.body(rows()), total)):
            writer.writerows(zip(*(_values(batch, *place) for place in columns.items()), strict=True))
    return Tidied(columns, total, notes)


def notes_on(layout: Layout) -> list[str]:
    notes = [
        f"{count(len(rows), 'row')} {where} the table left out: {_quoted(rows[0])}."
        for where, rows in (("above", layout.titles), ("below", layout.footnotes))
        if rows
    ]
    return notes if layout.header else [*notes, "The first row is taken as data, since it is no header."]


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    rest = iter(rows)
    while batch := list(islice(rest, _BATCH_ROWS)):
        yield batch


def _values(rows: Sequence[Row], index: int, column: Column) -> list[object]:
    cells: list[Cell] = [row[index] if index < len(row) else "" for row in rows]
    read = {cell: column.read(cell) for cell in set(cells) if column.kind == "text" or not is_missing(cell)}
    return list(map(read.get, cells))


def _holds_sums(last: Row, others: Iterable[Row], columns: dict[int, Column]) -> bool:
    """Whether a last row is a row of totals, by its numbers alone, since its label may be in any language."""
    claimed = {
        index: value
        for index, column in columns.items()
        if column.kind == "number" and isinstance(value := _values([last], index, column)[0], Decimal) and value
    }
    if not claimed:
        return False
    sums, terms = dict.fromkeys(claimed, Decimal(0)), dict.fromkeys(claimed, 0)
    always_filled = set(columns)
    for batch in _batches(others):
        always_filled = {n for n in always_filled if all(n < len(row) and row[n] != "" for row in batch)}
        for index in claimed:
            values = [value for value in _values(batch, index, columns[index]) if isinstance(value, Decimal) and value]
            sums[index], terms[index] = sums[index] + sum(values), terms[index] + len(values)
    agree = [n for n, value in claimed.items() if terms[n] > 1 and abs(sums[n] - value) <= abs(value) / 10**12]
    # Small or round numbers add up by chance, as 100 + 200 = 300, so those need a row that is unlike the others.
    digits = sum(len(claimed[index].normalize().as_tuple().digits) for index in agree)
    is_unlike = any(_values([last], index, columns[index])[0] in (None, "") for index in always_filled)
    is_telling = digits >= 3 and len(agree) * 2 >= len(claimed) and max(terms.values()) > 2
    return bool(agree) and (is_unlike or is_telling)


def _quoted(row: Row) -> str:
    return '"' + one_line(" ".join(map(text_of, row)), 80) + '"'
