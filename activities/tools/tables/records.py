"""The rows of a delimited file. What would lose rows or shift their cells is refused, with its line."""

import csv
import re
from collections.abc import Iterable, Iterator

from activities.tools.tables.cells import is_value, trimmed
from activities.tools.tables.layout import Layout, Row, extent
from activities.tools.workspace import ToolError

_LINES_COMPARED = 20


def records(name: str, lines: Iterable[str], delimiter: str, layout: Layout | None = None) -> Iterator[Row]:
    """With a layout, no row of the table may be wider than its header."""
    own: list[str] = []
    number, before, has_ended = 1, "", False

    def fed() -> Iterator[str]:
        nonlocal has_ended
        for line in lines:
            own.append(line)
            yield line
        has_ended = True

    def refusal(problem: str) -> ToolError:
        return ToolError(f"{name} can't be read whole: line {number:,} {problem}")

    stray = "has a stray quote, which swallows what follows. Close it, or write it twice inside a quoted cell."
    start, most = (layout.start, max(len(layout.header), 1)) if layout and layout.header else (0, None)
    try:
        for index, cells in enumerate(csv.reader(fed(), delimiter=delimiter, skipinitialspace=True)):
            if has_ended or (len(own) > 1 and _swallows_rows(own, before, delimiter)):
                raise refusal(stray)
            row = list(map(trimmed, cells))
            if most and index >= start and len(row) > most and extent(row) > most:
                raise refusal(
                    f"has more cells than the header ({extent(row)}, not {most}), so its values may be in the wrong "
                    f"columns. Put quotes around a cell that holds {delimiter!r}, or name every column."
                )
            yield row
            number, before = number + len(own), own[0] if len(own) == 1 and cells else before
            own.clear()
    except csv.Error:
        raise refusal(stray) from None


def _swallows_rows(lines: list[str], before: str, delimiter: str) -> bool:
    """Whether a row of several lines is really several rows: it closes its quote badly, or they look like `before`."""
    between = re.escape(delimiter)
    unpadded = (re.sub(rf'" +(?={between}|$)', '"', line) for line in lines)
    try:
        next(csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    cut = re.compile(between if f"{delimiter} " in before else f"{between}(?! )").split  # Prose has a space there.
    shapes = [[is_value(cell.strip('" \n')) for cell in cut(line)] for line in lines[:_LINES_COMPARED]]
    alike = sum(shape == shapes[0] for shape in shapes)
    return 1 < len(shapes[0]) == len(cut(before)) and alike > 0.7 * len(shapes)
