"""CSV and TSV as an array of objects, with each cell typed as the contract asks."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pydantic import JsonValue

from sklo import jsontext
from sklo.contracts import shapes
from sklo.record import JsonObject
from sklo.text import count

_HEAD_ROWS = 12
"""How far down a title may push the header."""
_LONGEST_CELL = 2**31 - 1
_DECIMAL_COMMA = re.compile(r"-?(?:0,\d+|\d+,(?!\d{3}$)\d+)", re.A)
"""1,250 is left as text, and so refused: it may mean either."""
_GROUPED = re.compile(r"(-?[1-9]\d{0,2}([.,' \xa0\u202f])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", re.A)
_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d+\.?|\d*\.\d+)(?:[eE][-+]?\d{1,2})?", re.A)


@dataclass(frozen=True)
class _Column:
    name: str
    types: set[str]
    required: bool


def read(delimiters: str, text: str, schema: JsonValue) -> JsonValue:
    """The rows under the header. A title above it and empty rows are passed over."""
    csv.field_size_limit(_LONGEST_CELL)
    rows_schema = _row_branches(schema)
    names = {name.casefold(): name for name in _names(rows_schema)}
    delimiter, start = _layout(text, delimiters, names)
    try:
        rows = list(_rows(text, delimiter))[start:]
    except ValueError:
        if delimiter != "\t":
            raise
        rows = list(_rows(text, delimiter, quoted=False))[start:]  # Most writers of TSV give quotes no meaning.
    if not rows:
        return []
    (_, header), *body = rows
    columns = _columns(header, rows_schema, names, strict=schema is not None)
    if schema is not None and names and not body and not names.keys() & {c.name.casefold() for c in columns}:
        raise ValueError(f"its only row is no header. Name the columns: {', '.join(names.values())}")
    return [_record(line, cells, columns, delimiter) for line, cells in body]


def cells(delimiters: str, text: str) -> list[list[str]]:
    """Every row as it is written, a title too."""
    csv.field_size_limit(_LONGEST_CELL)
    return [row for _, row in _rows(text, _layout(text, delimiters, {})[0])]


def write(delimiter: str, value: JsonValue, schema: JsonValue) -> str | None:
    if not isinstance(value, list) or len(rows := [row for row in value if isinstance(row, dict)]) < len(value):
        return None
    if not (names := list(dict.fromkeys(name for row in rows for name in row)) or _names(_row_branches(schema))):
        return None
    return table(delimiter, [names, *([cell_text(row.get(name)) for name in names] for row in rows)])


def table(delimiter: str, rows: Sequence[Sequence[str]]) -> str:
    def quoted(cell: str) -> str:
        needs_quotes = cell != cell.strip() or re.search(r'[",;\t\r\n]', cell)
        return '"' + cell.replace('"', '""') + '"' if needs_quotes else cell

    # Any of the usual delimiters is quoted, since a spreadsheet may split on another one than ours.
    return "".join(delimiter.join(map(quoted, row)) + "\n" for row in rows)


def cell_text(value: JsonValue) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else jsontext.exact(value)


def _rows(text: str, delimiter: str, *, quoted: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds anything, with the line that it starts on."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(
        lines, delimiter=delimiter, strict=True, skipinitialspace=True, quotechar='"' if quoted else None
    )
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f'the row on line {line} has a stray or unclosed quote ({error}). Write " as ""') from None


def _layout(text: str, delimiters: str, names: dict[str, str]) -> tuple[str, int]:
    """The delimiter and the header's place: the row that names most of the contract's fields, or the first wide one."""
    candidates = []
    for delimiter in delimiters:
        head: list[list[str]] = []
        with suppress(ValueError):
            head.extend(cells for _, cells in islice(_rows(text, delimiter), _HEAD_ROWS))
        filled = [[cell.strip().casefold() for cell in cells if cell.strip()] for cells in head]
        known = [len(names.keys() & cells) for cells in filled]
        if any(known):
            start = known.index(max(known))
            # A row as full as the header is data, and no title.
            if any(len(cells) >= max(len(filled[start]), 2) for cells in filled[:start]):
                start = 0
        else:
            start = next((index for index, cells in enumerate(filled[:-1]) if len(cells) > 1), 0)
        width = len(head[start]) if head else 0
        even = width > 1 and all(len(cells) == width for cells in head[start:])
        candidates.append(((max(known, default=0), even, width > 1, -start, width), delimiter, start))
    _, delimiter, start = max(candidates, key=lambda candidate: candidate[0])
    return delimiter, start


def _row_branches(schema: JsonValue) -> list[dict[str, Any]]:
    return [row for branch in shapes.branches(schema) for row in shapes.branches(branch.get("items"))]


def _names(rows_schema: list[dict[str, Any]]) -> list[str]:
    return list(
        dict.fromkeys(name for row in rows_schema for key in ("properties", "required") for name in row.get(key, ()))
    )


def _columns(
    header: list[str], rows_schema: list[dict[str, Any]], names: dict[str, str], *, strict: bool
) -> list[_Column]:
    columns: list[_Column] = []
    seen: set[str] = set()
    exact = set(_names(rows_schema))
    for number, cell in enumerate(map(str.strip, header), 1):
        name = cell if cell in exact else names.get(cell.casefold(), cell)
        if name in seen and name and strict:
            raise ValueError(f"the column {name!r} appears twice in the header")
        if name in seen or not name:
            name = f"column {number}"
        described = [row["properties"][name] for row in rows_schema if name in row.get("properties", ())]
        others = [row.get("additionalProperties") for row in rows_schema]
        required = any(name in row.get("required", ()) for row in rows_schema)
        columns.append(_Column(name, shapes.types({"anyOf": described or others}), required))
        seen.add(name)
    return columns


def _record(line: int, cells: list[str], columns: list[_Column], delimiter: str) -> JsonObject:
    if len(cells) < len(columns) or any(map(str.strip, cells[len(columns) :])):
        raise ValueError(
            f"the row on line {line} has {count(len(cells), 'cell')} and the header has {len(columns)}. "
            f"Give each row every cell, and put a cell that holds {delimiter!r} in double quotes"
        )
    record: JsonObject = {}
    for column, cell in zip(columns, cells, strict=False):
        if cell.strip():
            record[column.name] = _typed(cell, column.types, delimiter)
        elif "null" in column.types:
            record[column.name] = None
        elif column.required:
            record[column.name] = ""
    return record


def _respelt(number: str, delimiter: str) -> str:
    """Without thousands separators and with a decimal point, where its marks can mean only one thing."""
    if grouped := _GROUPED.fullmatch(number):
        whole, separator, fraction = grouped.groups()
        if fraction or separator not in ".," or whole.count(separator) > 1:
            return whole.replace(separator, "") + (f".{fraction}" if fraction else "")
    return number.replace(",", ".") if delimiter != "," and _DECIMAL_COMMA.fullmatch(number) else number


def _typed(cell: str, types: set[str], delimiter: str) -> JsonValue:
    """A cell that doesn't read as its type stays text, for the contract to refuse."""
    text = cell.strip()
    if "boolean" in types and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if "number" in types and len(text) < 100:
        number = text if "string" in types else _respelt(text, delimiter)
        if _PLAIN_NUMBER.fullmatch(number) and not ("string" in types and re.match(r"\+|0\d", number)):
            return int(number) if number.lstrip("+-").isdigit() else jsontext.decimal(number)
    if types - {"string"} and not (text == "null" and "string" in types):
        try:
            if shapes.type_of(value := jsontext.parse(text)) in types - {"string"}:
                return value
        except ValueError:
            pass
    return cell
