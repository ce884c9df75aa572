"""The rows of a batch as one file."""

import re
from collections.abc import Sequence

from pydantic import JsonValue

from sklo import jsontext
from sklo.contracts import csvtext
from sklo.record import JsonObject

_NUMBER = re.compile(r"-\d+(?:[.,]\d+)?", re.A)
_FORMULA = re.compile(r"[\s\x00-\x1f\ufeff]*+[=+@\uff1d\uff0b\uff20\uff0d-]|[\t\r]")
_AFTER_A_DELIMITER = re.compile(r'[;\t][ "]*+(?=[=+@]|-[^\d\s])|[\r\n][ "]*+(?==)')
"""Where a formula would start for a spreadsheet that expects semicolons, and so misreads our quotes."""


def as_lines(rows: Sequence[JsonObject]) -> str:
    return "".join(jsontext.compact(row) + "\n" for row in rows)


def as_table(rows: Sequence[JsonObject]) -> str:
    """A column for each field of any row, with nested objects spread out as `supplier.name`."""
    flat = [_flat(row) for row in rows]
    names = list(dict.fromkeys(["item", *(name for row in flat for name in row)]))
    return csvtext.table(",", [list(map(_cell, names)), *([_cell(row.get(name)) for name in names] for row in flat)])


def _flat(row: JsonObject) -> JsonObject:
    flat: JsonObject = {}
    for name, value in row.items():
        fields = {f"{name}.{key}": item for key, item in _flat(value).items()} if isinstance(value, dict) else {}
        for key, item in (fields or {name: value}).items():
            while key in flat:
                key += "_"
            flat[key] = item
    return flat


def _cell(value: JsonValue) -> str:
    """A text that a spreadsheet would run as a formula gets an apostrophe before it. Numbers stay numbers."""
    text = csvtext.cell_text(value)
    if isinstance(value, int | float) or _NUMBER.fullmatch(text):
        return text
    text = _AFTER_A_DELIMITER.sub(r"\g<0>'", text)
    return f"'{text}" if _FORMULA.match(text) else text
