"""Where the table is among a file's rows: its delimiter, its header, and the titles and footnotes around it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise, zip_longest
from statistics import median_low

from activities.tools.tables.cells import Cell, is_missing, is_value, number, text_of

Row = Sequence[Cell]

HEAD_ROWS = 200
_DELIMITERS = "\t;|,"
"""A tie goes to the earlier one, which is less likely to be part of a value."""
_MOST_AROUND = 20
"""Rows above or below a table."""


def delimiter_of(head: list[str]) -> str:
    """The delimiter that cuts the most lines into the same number of cells."""
    if head and (named := re.fullmatch(r"sep=(.)\s*", head[0])):
        return named[1]
    filled = [line.strip() for line in head if line.strip()]
    if filled and "," not in filled[0] and all(number(line, ",") for line in filled[1:]):
        return ";"  # One column, whose commas are decimal.

    def fit(delimiter: str) -> int:
        widths = Counter(len(row) for row in csv.reader(head, delimiter=delimiter, skipinitialspace=True) if row)
        width, rows = max(widths.items(), key=lambda seen: (seen[1], seen[0]), default=(1, 0))
        return sum(n for other, n in widths.items() if other >= width) if width > 1 and rows else 0

    return best if fit(best := max(_DELIMITERS, key=fit)) else ","


def filled(row: Row) -> int:
    return len(row) - row.count("")


def extent(row: Row) -> int:
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell != ""), 0)


@dataclass
class Layout:
    header: Row
    """Empty if the table has none."""
    start: int
    """How many rows come before the first of data."""
    width: int
    titles: list[Row]
    footnotes: list[Row] = field(default_factory=list)
    """Known once `body` has been read to its end."""

    def names(self, width: int) -> list[str]:
        """A name of one line for each column, no two alike."""
        names: dict[str, str] = {}
        for index, cell in enumerate([*self.header, *[""] * width][:width], 1):
            name = first = " ".join(text_of(cell).split()) or f"column_{index}"
            copy = 1
            while name.lower() in names:
                name = f"{first}_{(copy := copy + 1)}"
            names[name.lower()] = name
        return list(names.values())

    def body(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows of data: not the empty ones, the header over again, or remarks below the table."""
        held: list[Row] = []
        after_gap = False
        for row in islice(rows, self.start, None):
            cells = filled(row)
            if not cells:
                after_gap = True
            elif cells == 1 < self.width and (after_gap or len(row) == 1) and len(held) < _MOST_AROUND:
                held.append(row)
            elif row != self.header:
                yield from held
                yield row
                held, after_gap = [], False
        self.footnotes = held


def layout_of(head: Sequence[Row]) -> Layout | None:
    """None if there is nothing in the rows."""
    rows = {index: row for index, row in enumerate(head) if filled(row)}
    if not rows:
        return None
    lower = list(rows.values())[len(rows) // 2 :]
    usual, reach = median_low(map(filled, lower)), median_low(map(extent, lower))
    if usual == 1 and len(rows) < 4:
        usual = max(map(filled, rows.values()))
    wide = [index for index, row in rows.items() if filled(row) * 2 > usual and extent(row) >= reach] or list(rows)
    first = next(iter(rows))
    if usual > 1 and filled(rows[first]) >= max(usual - 1, 2) and first + 1 == wide[0] and not _has_values(rows[first]):
        wide.insert(0, first)  # A header whose last name is blank.
    at = wide[0]
    for index in wide[1:_MOST_AROUND]:  # Lines such as "Exported, 2031-02-03" may stand above, set off by a gap.
        if index - 1 not in rows and index - 2 >= at and index + 1 in rows:
            above = [rows[n] for n in wide if n < index]
            is_preamble = len(above) == 1 or _has_values(above[0]) or filled(above[0]) < filled(rows[index])
            if is_preamble and not _has_values(rows[index]) and _has_values(rows[index + 1]):
                at = index
            break
    if at + 1 in rows and all(_is_alike(rows.get(at - back, ()), rows[at], rows[at + 1]) for back in (1, 2)):
        while at - 1 in rows and filled(rows[at - 1]) > 1:  # The table began with narrower rows.
            at -= 1
    titles = [row for index, row in rows.items() if index < at and not text_of(row[0]).startswith("sep=")]
    below = next((row for index, row in rows.items() if index > at), None)
    if below and _is_data(rows[at], below):
        return Layout((), at, reach, titles)
    width = max(extent(rows[at]), reach)
    if not (at + 1 in rows and _goes_on_header(rows[at + 1], [row for n, row in rows.items() if n > at + 1][:3])):
        return Layout(rows[at], at + 1, width, titles)
    if any(upper == "" != lower for upper, lower in zip_longest(rows[at], rows[at + 1], fillvalue="")):
        return Layout(_joined(rows[at], rows[at + 1]), at + 2, width, titles)
    return Layout(rows[at], at + 2, width, [rows[at + 1], *titles])


def _is_alike(*rows: Row) -> bool:
    """Whether rows of several cells have their numbers and dates in the same places, as far as all of them reach."""
    places = (cells for cells in zip(*rows, strict=False) if "" not in cells)
    return min(map(filled, rows)) > 1 and all(len(set(map(is_value, cells))) == 1 for cells in places)


def _goes_on_header(row: Row, below: list[Row]) -> bool:
    """Whether a row holds units or a second line of names: words, and only where the rows below have values."""
    places = [index for index, cell in enumerate(row) if not is_missing(cell)]
    if not below or not places or _has_values(row):
        return False
    has_gaps = all(len(places) < filled(other) for other in below)
    return has_gaps and all(index < len(other) and is_value(other[index]) for index in places for other in below)


def _joined(upper: Row, lower: Row) -> Row:
    """Two lines of names as one. A name in the upper one goes on over the blanks to its right."""
    names, group = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        group = text_of(above) or (group if below != "" else "")
        names.append(f"{group} {text_of(below)}".strip())
    return names


def _has_values(row: Row) -> bool:
    return any(map(is_value, row))


def _is_data(row: Row, below: Row) -> bool:
    """Whether a first row is like the next. Numbers that count up, such as years, are names."""
    values = [cell for cell in row if is_value(cell)]
    if not values or any(is_value(a) != is_value(b) for a, b in zip(row, below, strict=False) if "" not in (a, b)):
        return False
    if is_value(row[0]):
        return True
    whole = [int(text) for text in map(text_of, values) if text.isdecimal() and len(text) < 5]
    are_years = all(1800 <= value <= 2200 for value in whole)
    count_up = len(whole) > 1 and all(b == a + 1 for a, b in pairwise(whole))
    are_dates = len(values) > 1 and not any(number(cell, ".") or number(cell, ",") for cell in values)
    return not (are_dates or (len(whole) == len(values) and (are_years or count_up)))
