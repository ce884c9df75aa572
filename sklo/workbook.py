"""Makes an Excel workbook of rows. A text stays text: never a formula, a link or a number."""

import io
import math
import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from pydantic import JsonValue

from sklo import jsontext

Cell = JsonValue | Decimal | date

MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARS = 1_048_576, 16_384, 32_767
_EXACT_DIGITS = 15
_NAME_CHARS = 31
_WIDEST_PIXELS = 480


def workbook(sheets: Mapping[str, Sequence[Sequence[Cell]]]) -> bytes:
    """Each sheet's first row is its header. The same rows give the same bytes.

    A number with more digits than Excel keeps is written as text. What Excel can't hold at all raises ValueError.
    """
    import xlsxwriter  # type: ignore[import-untyped]

    with xlsxwriter.Workbook(made := io.BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        bold = book.add_format({"bold": True})
        formats: dict[str, object] = {}
        for name, rows in zip(_names(list(sheets)), sheets.values(), strict=True):
            if len(rows) > MAX_ROWS or any(len(row) > MAX_COLUMNS for row in rows):
                raise ValueError(f"a sheet holds at most {MAX_ROWS:,} rows of {MAX_COLUMNS:,} cells")
            sheet = book.add_worksheet(name)
            for down, row in enumerate(rows):
                for across, cell in enumerate(row):
                    if (shown := _shown_as(cell)) and shown not in formats:
                        formats[shown] = book.add_format({"num_format": shown})
                    _write(sheet, down, across, cell, formats.get(shown) if down else bold)
            sheet.freeze_panes(1, 0)
            sheet.autofit(_WIDEST_PIXELS)
    return made.getvalue()


def _write(sheet: Any, down: int, across: int, cell: Cell, style: object) -> None:
    match cell:
        case None | "":
            return
        case bool():
            sheet.write_boolean(down, across, cell, style)
        case date():
            sheet.write_datetime(down, across, cell, style)
        case int() | float() | Decimal() if _is_exact(cell):
            sheet.write_number(down, across, float(cell), style)
        case _:
            text = jsontext.compact(cell) if isinstance(cell, dict | list) else str(cell)
            if len(text) > MAX_CELL_CHARS:
                raise ValueError(f"a cell holds at most {MAX_CELL_CHARS:,} characters, and row {down + 1} has more")
            if text.startswith("<r>") and text.endswith("</r>"):  # The library would take it for its own markup.
                sheet.write_rich_string(down, across, text[0], text[1], text[2:])
            else:
                sheet.write_string(down, across, text, style)


def _is_exact(number: float | Decimal) -> bool:
    exact = Decimal(str(number))
    return math.isfinite(exact) and Decimal(f"{float(exact):.{_EXACT_DIGITS}g}") == exact


def _shown_as(cell: Cell) -> str:
    """Excel by itself drops the last zero of 12.50, and shows a long whole number as 1.2E+11."""
    if isinstance(cell, date):
        return "yyyy-mm-dd"
    if isinstance(cell, int | Decimal) and not isinstance(cell, bool):
        return f"0.{'0' * len(str(cell).partition('.')[2])}".removesuffix(".")
    return ""


def _names(wanted: Sequence[str]) -> list[str]:
    """As near to those wanted as Excel allows."""
    names: list[str] = []
    for number, name in enumerate(wanted, 1):
        name = re.sub(r"[][:*?/\\]", " ", name)[:_NAME_CHARS].strip("' ") or "Sheet"
        while name.lower() in map(str.lower, names):
            name = f"{number} {name}"[:_NAME_CHARS].rstrip("'")
        names.append(name)
    return names
