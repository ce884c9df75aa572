"""CSV or JSON rows as a workbook."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal

from pydantic import JsonValue

from sklo import jsontext
from sklo.contracts import csvtext
from sklo.workbook import Cell, workbook

_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?", re.A)
_DATE = re.compile(r"(?:19|20)\d\d-\d\d-\d\d", re.A)
_HOW = "Give CSV with a header row, a JSON array of rows, or a JSON object of such arrays by sheet name"


def from_rows(content: str) -> bytes:
    if content.lstrip().startswith(("```", "|", "# ")):
        raise ValueError(f"its content is Markdown. {_HOW}")
    if not re.match(r'\s*(?:\{|\[\s*[][{"])', content):
        return workbook({"Sheet1": [list(map(_typed, row)) for row in csvtext.cells(",;\t", content)]})
    value = jsontext.parse(content)
    named = value if isinstance(value, dict) else {"Sheet1": value}
    return workbook({name: _rows(rows) for name, rows in named.items()})


def _rows(rows: JsonValue) -> Sequence[Sequence[Cell]]:
    if isinstance(rows, list):
        if len(records := [row for row in rows if isinstance(row, dict)]) == len(rows):
            names = list(dict.fromkeys(name for record in records for name in record))
            return [names, *([record.get(name) for name in names] for record in records)]
        if len(lists := [row for row in rows if isinstance(row, list)]) == len(rows):
            return lists
    raise ValueError(f"its content is no rows. {_HOW}")


def _typed(cell: str) -> Cell:
    """Only what comes back as it was written: 007 and +421 stay text."""
    with suppress(ValueError):
        if _DATE.fullmatch(cell):
            return date.fromisoformat(cell)
    return Decimal(cell) if _NUMBER.fullmatch(cell) else cell
