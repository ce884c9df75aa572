"""Workbooks: their rows as they are shown, for reading, and as values, for queries."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import accumulate
from typing import NamedTuple

import python_calamine as calamine

from activities.converters import office
from activities.converters.formats import ZIP
from activities.converters.line import ENCRYPTED, Line, Place, Unreadable, row
from activities.converters.package import Element, Package, attribute

Rows = list[list[str | float]]

_TAG = rb"(?:\w+:)?"
_HIDDEN = re.compile(rb"<" + _TAG + rb'(row|col)\b([^>]*?)\shidden="(?:1|true)"([^>]*)')
_FORMULA = re.compile(
    rb"<(" + _TAG + rb")c\b([^>/]*)><\1f\b[^>]*?(?:/>|>[^<]*</\1f>)(?:<\1v\s*/>|<\1v>(0?)</\1v>)?</\1c>"
)
_ERROR = re.compile(rb"(<" + _TAG + rb'c\b[^>]*\st=)"e"')


class Sheet(NamedTuple):
    name: str
    notes: list[str]
    rows: Rows


@dataclass
class _Hidden:
    """Rows and columns, counted from 1."""

    rows: set[int] = field(default_factory=set)
    columns: set[int] = field(default_factory=set)


def lines(data: bytes) -> Iterator[Line]:
    data, hidden = _mended(data)
    found, shown = list(_opened(data)), _shown(data)
    for sheet, is_hidden in found:
        yield Line(f"[{'hidden ' * is_hidden}sheet {sheet.name}]")
        grid = shown.get(sheet.name) or (None if is_hidden else shown.get(None))
        grid = grid or [[cell if isinstance(cell, str) else f"{cell:.15g}" for cell in cells] for cells in _rows(sheet)]
        bottom, right = sheet.end or (0, 0)
        top, left = bottom + 2 - len(grid), right + 2 - max(map(len, grid), default=0)
        # anydoc leaves out the hidden rows of an .xls, and then the others' numbers aren't known.
        is_placed = (top - 1, left - 1) in (sheet.start, (0, 0)) and len(grid) >= sheet.height
        marks = hidden.get(sheet.name, _Hidden()) if is_placed else _Hidden()
        for number, cells in enumerate(grid, top):
            if first := next((column for column, text in enumerate(cells, left) if text), None):
                texts = [
                    f"[hidden] {text}" if text and n in marks.columns else text for n, text in enumerate(cells, left)
                ]
                cell = f"{sheet.name}!{_letters(first)}{number}" if is_placed else None
                yield Line("[hidden row] " * (number in marks.rows) + row(texts), Place(cell=cell))


def sheets(data: bytes) -> list[Sheet]:
    """Hidden sheets come last, and before them those of one column, which are mostly covers and notes."""
    data, hidden = _mended(data)
    found = []
    for sheet, _ in sorted(_opened(data), key=lambda pair: (pair[1], pair[0].width < 2)):
        rows = hidden.get(sheet.name, _Hidden()).rows
        notes = [f"The sheet has hidden rows, such as row {min(rows)}, and they count too."] if rows else []
        found.append(Sheet(sheet.name, notes, _rows(sheet)))
    return found


def _opened(data: bytes) -> Iterator[tuple[calamine.CalamineSheet, bool]]:
    """Each sheet with something in it, and whether it is hidden."""
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    except calamine.PasswordError:
        raise Unreadable(ENCRYPTED) from None
    for about in book.sheets_metadata:
        if about.typ == calamine.SheetTypeEnum.WorkSheet:
            try:
                sheet = book.get_sheet_by_name(about.name)
            except Exception as error:
                problem = f"has a sheet {about.name!r} that is damaged or too large ({error})"
                raise Unreadable(f"{problem}. Save it as CSV.") from None
            if sheet.height:
                yield sheet, about.visible != calamine.SheetVisibleEnum.Visible


def _shown(data: bytes) -> dict[str | None, list[list[str]]]:
    """Each visible sheet's cells in their number formats. anydoc doesn't name a sheet that is the only one."""
    document = office.parsed(data)
    writer, name, grids = office.Writer(document), None, {}
    for block in document.blocks:
        if block.kind == "heading":
            name = "".join(inline.text or "" for inline in block.content or ())
        elif table := block.table:
            grids[name] = writer.grid(table)
    return grids


def _rows(sheet: calamine.CalamineSheet) -> Rows:
    rows = [list(map(_value, cells)) for cells in sheet.to_python()]
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        spanned, place = rows[first - top : last - top + 1] if first >= top else [], column - left
        if spanned and 0 <= place < len(spanned[0]) and isinstance(label := spanned[0][place], str):
            for cells in filter(any, spanned):
                cells[place] = label
    return rows


def _value(cell: object) -> str | float:
    match cell:
        case bool():
            return str(cell).lower()
        case int() | float():
            return cell
        case timedelta():
            minutes, seconds = divmod(round(cell.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell).strip()


def _mended(data: bytes) -> tuple[bytes, dict[str, _Hidden]]:
    """A copy in which nothing is hidden and no formula reads as empty, and what was hidden in each sheet."""
    if not data.startswith(ZIP):
        return data, {}
    package = Package(data)
    if "content.xml" in package.parts:
        has_hidden = b":visibility=" in package.parts["content.xml"]
        tables = package.xml("content.xml").iter("{*}table") if has_hidden else ()
        return data, {
            attribute(table, "name") or "": _Hidden(_collapsed(table, "row"), _collapsed(table, "column"))
            for table in tables
        }
    if not (main := package.main("xl/workbook")):
        return data, {}
    book, parts, hidden = package.xml(main), package.related(main, "worksheet"), {}
    # Programs that write workbooks leave a 0 in each formula, and ask for it to be calculated on opening.
    is_stale = attribute(book.find("{*}calcPr"), "fullCalcOnLoad") in ("1", "true")
    for sheet in book.iter("{*}sheet"):
        if name := parts.get(attribute(sheet, "id") or ""):
            package.parts[name], hidden[sheet.get("name")] = _mended_sheet(package.parts[name], is_stale)
    return package.packed(), hidden


def _mended_sheet(xml: bytes, is_stale: bool) -> tuple[bytes, _Hidden]:
    """By patterns, since a tree of a large sheet would take many times its size."""
    hidden = _Hidden()

    def reveal(found: re.Match[bytes]) -> bytes:
        numbers = {key: int(value) for key, value in re.findall(rb'\b(r|min|max)="(\d{1,7})"', found[0])}
        if found[1] == b"col":
            hidden.columns.update(range(numbers[b"min"], numbers[b"max"] + 1))
        elif b"r" in numbers:
            hidden.rows.add(numbers[b"r"])
        else:
            return found[0]
        return re.sub(rb'\shidden="\w+"', b"", found[0])

    def mark(found: re.Match[bytes]) -> bytes:
        prefix, given, zero = found.groups()
        if (zero and not is_stale) or (not zero and b't="str"' in given):
            return found[0]
        opening = b"<%bc%b" % (prefix, re.sub(rb'\st="\w+"', b"", given))
        return b'%b t="str"><%bv>[formula not calculated]</%bv></%bc>' % (opening, prefix, prefix, prefix)

    for sign, pattern, change in ((b"hidden=", _HIDDEN, reveal), (b"f>", _FORMULA, mark)):
        xml = pattern.sub(change, xml) if sign in xml else xml
    return _ERROR.sub(rb'\1"str"', xml) if b't="e"' in xml else xml, hidden


def _collapsed(table: Element, kind: str) -> set[int]:
    found = list(table.iter(f"{{*}}table-{kind}"))
    counts = [min(int(attribute(one, f"number-{kind}s-repeated") or 1), 1 << 20) for one in found]
    spans = zip(found, accumulate(counts, initial=1), counts, strict=False)
    is_hidden = ("collapse", "filter")
    return {n for one, at, many in spans if attribute(one, "visibility") in is_hidden for n in range(at, at + many)}


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column > 0 else ""
