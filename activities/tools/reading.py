"""read_file."""

from activities.tools.textfile import BinaryFile, count_lines, lines
from activities.tools.tool import Output, Reader, Scope, integer, spec, string
from activities.tools.workspace import ToolError


def read_file(scope: Scope, path: str, offset: int = 1, limit: int | None = None, column: int = 1) -> Output:
    if offset < 0 or column < 0 or (limit is not None and limit < 1):
        raise ToolError("offset and column count from 1, and limit must be at least 1.")
    file = scope.workspace.file(path)
    shown, offset = [scope.workspace.name(file)], max(offset, 1)
    page: list[str] = []
    room, current, read_on = scope.output_chars, 0, None
    try:
        for piece in lines(file, scope.seconds, start=offset):
            skip = max(column - piece.column, 0) if piece.line == offset else 0
            if skip > len(piece.text):
                continue
            label = "" if piece.line == current else f"\n{piece.line}: "
            text = piece.text[skip:]
            if label and page and (len(label) + len(text) > room or (limit and piece.line >= offset + limit)):
                read_on = (piece.line, 1)
                break
            page.append(label + text[:room])
            if len(text) > room:
                read_on = (piece.line, piece.column + skip + room)
                break
            current, room = piece.line, max(room - len(page[-1]), 0)
    except BinaryFile as binary:
        return Output(str(binary), shown=shown)
    if not page:
        if total := count_lines(file, scope.seconds):
            raise ToolError(f"Nothing is there: {path} ends at line {total}, or that line ends before that column.")
        return Output(f"{path} is empty.", shown=shown)
    return Output("".join(page).removeprefix("\n") + _how_to_read_on(read_on), shown=shown, read_on=read_on)


def _how_to_read_on(position: tuple[int, int] | None) -> str:
    match position:
        case None:
            return ""
        case line, 1:
            return f"\n[There is more. Read on with offset={line}.]"
        case _:
            return "\n[This line is cut. Read on with offset={} and column={}.]".format(*position)


READ_FILE = Reader(
    spec(
        "read_file",
        "Read a text file. Each line is shown after its number, which is not part of the file.",
        "path",
        path=string("File"),
        offset=integer("First line, from 1"),
        limit=integer("Number of lines"),
        column=integer("Where to go on in a cut line"),
    ),
    read_file,
)
