"""read_file."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from activities.tools import documents, tables
from activities.tools.files.textfile import count_lines, guess_note, is_markup, lines
from activities.tools.tables.querying import as_text
from activities.tools.tool import File, Output, Scope
from activities.tools.workspace import ToolError
from sklo.plugins import tool
from sklo.text import clip

_FIRST_ROWS = 8


@tool(read_only=True)
def read_file(
    scope: Scope,
    path: File,
    offset: Annotated[int, Field(description="First line, from 1")] = 1,
    limit: Annotated[int | SkipJsonSchema[None], Field(description="Number of lines")] = None,
    column: Annotated[int, Field(description="Where to go on in a cut line")] = 1,
) -> Output:
    """Read a text file or document. Each line is shown after its number, which is not part of the file."""
    if offset < 0 or column < 0 or (limit is not None and limit < 1):
        raise ToolError("offset and column count from 1, and limit must be at least 1.")
    file = scope.workspace.file(path)
    name, half = scope.workspace.name(file), replace(scope, output_chars=scope.output_chars // 2)
    if tables.has_no_lines(file):
        first = tables.rows(scope.workspace, f"from {tables.literal(name)} limit {_FIRST_ROWS}", scope.seconds, 100)
        return Output(f"{_outline(half, name)}\n{as_text(first, half.output_chars)}", shown=[name])
    page = _page(scope, file, max(offset, 1), limit, column)
    if page.read_on and offset <= 1 and column <= 1 and limit is None and tables.is_table(file):
        with suppress(ToolError):  # What can't be read as a table is still text.
            outline, page = _outline(half, name), _page(half, file, 1, _FIRST_ROWS, 1)
            return replace(page, text=f"{outline}\n{page.text}")
    return page


def _outline(scope: Scope, name: str) -> str:
    return f"[{clip(tables.outline(scope.workspace, name, scope.seconds), scope.output_chars)}]"


def _page(scope: Scope, file: Path, offset: int, limit: int | None, column: int) -> Output:
    name = scope.workspace.name(file)
    page: list[str] = []
    room, current, read_on, note, mark = scope.output_chars, 0, None, "", ""
    as_written = is_markup(scope.workspace, file)
    places = iter(()) if as_written else documents.places(file, scope.seconds, offset)
    for piece in lines(file, scope.seconds, start=offset, as_written=as_written):
        if piece.column == 1:
            mark = ocr_mark(next(places, None))
        skip = max(column - piece.column, 0) if piece.line == offset else 0
        if skip > len(piece.text):
            continue
        label = "" if piece.line == current else f"\n{piece.line}: {mark}"
        text = piece.text[skip:]
        if label and page and (len(label) + len(text) > room or (limit and piece.line >= offset + limit)):
            read_on = (piece.line, 1)
            break
        page.append(label + scope.workspace.credentials.excerpt(piece.text, skip, skip + room))
        if piece.guess and not text.isascii():
            note = f"\n[{guess_note(piece.guess)}]"
        if len(text) > room:
            read_on = (piece.line, piece.column + skip + room)
            break
        current, room = piece.line, max(room - len(page[-1]), 0)
    if not page:
        if total := count_lines(file, scope.seconds, as_written=as_written):
            raise ToolError(f"Nothing is there: {name} ends at line {total}, or that line ends before that column.")
        return Output(f"{name} is empty.", shown=[name])
    return Output("".join(page).removeprefix("\n") + note + _how_to_read_on(read_on), shown=[name], read_on=read_on)


def ocr_mark(place: documents.Place | None) -> str:
    """What stands before a line from OCR where a model is shown it. It is no part of the line."""
    if place is None or place.confidence is None:
        return ""
    return f"[OCR {place.confidence:.0%}{', unsure' * place.is_unsure}] "


def _how_to_read_on(position: tuple[int, int] | None) -> str:
    match position:
        case None:
            return ""
        case line, 1:
            return f"\n[There is more. Read on with offset={line}.]"
        case _:
            return "\n[This line is cut. Read on with offset={} and column={}.]".format(*position)
