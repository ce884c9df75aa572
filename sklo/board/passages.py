"""What a source points to: its lines in their context, its page as a picture, or its query's rows.

Lines are numbered and queries are run by the tools' own code, since any other would differ from what the run saw.
"""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from activities.tools import documents, tables
from activities.tools.files import textfile
from activities.tools.isolation import isolated
from activities.tools.workspace import ToolError, Workspace
from sklo.board.view import Json, NotFound, RunView
from sklo.contracts.csvtext import cell_text
from sklo.errors import RunError
from sklo.history import events as ev
from sklo.record import Ref
from sklo.store import Store
from sklo.store.snapshots import SECRET_CONTENT, Snapshot
from sklo.text import clip
from sklo.trace.bodies import whole_text

_AROUND = 8
_MOST_LINES = 200
_LINE_CHARS = 2000
_COMPARED_CHARS = 60
_MOST_ROWS = 50
_SECONDS = 30
_PAINTER = Path(__file__).with_name("painter.py")


def passage(view: RunView, source: str, wide: str = "") -> Json:
    """`source` is the JSON of a path, a first and a last line, and the quote that is on record for them.

    An empty path means the run's first input.
    """
    return _found(view, source, _MOST_LINES if wide else _AROUND)[1]


def page(view: RunView, source: str, asked: str = "") -> Json:
    """The page that the passage starts on, or another. A credential can't be masked there, so its page is withheld."""
    file, found = _found(view, source, 0)
    number = int(asked[:9]) if asked.isdecimal() else found["page"]
    try:
        pages = [place.page or 0 for place in documents.places(file, _SECONDS)]
        if not number or number not in pages:
            raise NotFound("The file has no such page.")
        text = "\n".join(
            one.text for at, one in zip(pages, textfile.lines(file, _SECONDS), strict=False) if at == number
        )
        if _workspace(view).credentials.mask(text) != text:
            raise NotFound("This page is not shown, since it holds a configured credential.")
        return {"picture": _painted(file, file.stat().st_mtime_ns, number), "page": number, "pages": max(pages)}
    except ToolError as error:
        raise NotFound(str(error)) from None


@lru_cache(maxsize=32)
def _painted(file: Path, _changed: int, number: int) -> str:
    request = {"path": str(file), "page": number, "is_pdf": documents.format_of(file) == "pdf"}
    painted = isolated(_PAINTER, request, _SECONDS, f"Drawing page {number}")
    return f"data:image/webp;base64,{base64.b64encode(painted.path.read_bytes()).decode()}"


def query(view: RunView, sql: str) -> Json:
    """What it gave the worker, or if the runtime made it, what it gives now."""
    for node in reversed(view.outline.nodes.values()):
        if node.label == "query_files" and isinstance(result := node.events[-1], ev.ToolReturned) and result.ok:
            arguments = view.bodies.expand(node.events[0]).get("arguments")
            if isinstance(arguments, dict) and arguments.get("sql") == sql:
                return {"text": whole_text(result.output, view.store)}
    workspace = _workspace(view)
    try:
        given = tables.rows(workspace, sql, _SECONDS, _MOST_ROWS)
    except ToolError as error:
        raise NotFound(f"The query can't be run again: {workspace.credentials.mask(str(error))}") from None
    mask = workspace.credentials.mask
    rows = [[mask(cell_text(cell)) for cell in row] for row in given.rows]
    return {"columns": list(map(mask, given.columns)), "rows": rows, "cut": given.cut}


def _found(view: RunView, source: str, around: int) -> tuple[Path, Json]:
    """From the first copy of the file that has the quote at that place, so that no other text passes for the source."""
    try:
        path, first, last, quote = json.loads(source)
        path, cited, quote = str(path), range(int(first), int(last) + 1)[:_MOST_LINES], _squeezed(quote)
    except (ValueError, TypeError, OverflowError):
        raise NotFound("A source is a path, a first and a last line, and a quote.") from None
    workspace = _workspace(view)
    path, mask, start = (
        path or next(iter(workspace.inputs), ""),
        workspace.credentials.mask,
        max(cited.start - around, 1),
    )
    for file, is_kept in _copies(view, path) if cited else ():
        with suppress(ToolError, OSError):
            lines = {number: mask(text) for number, text in _lines(file, range(start, cited.stop + around)).items()}
            if first in lines and quote[:_COMPARED_CHARS] in _squeezed(" ".join(lines.get(n, "") for n in cited)):
                places = [place for _, place in zip(cited, documents.places(file, _SECONDS, first), strict=False)]
                place = places[0] if places else documents.Place()
                return file, {
                    "path": path,
                    "lines": [[number, _around(text, quote)] for number, text in lines.items()],
                    "is_kept": is_kept,
                    "page": place.page,
                    "cell": place.cell,
                    "boxes": [one.box for one in places if one.box and one.page == place.page],
                }
    raise NotFound("The run kept no copy of the file with these lines, and its folder has none now.")


def _copies(view: RunView, path: str) -> Iterator[tuple[Path, bool]]:
    """The file at the run's start, at its last checkpoint and now, and whether each is the store's."""
    state, start, is_secret = view.trace.last_state(), view.trace.checkpoint(0), False
    for ref in filter(None, [start.snapshot if start else state.baseline, state.snapshot]):
        with suppress(RunError):
            if entry := _snapshot(view.store, ref).get(path):
                is_secret |= entry.unkept == SECRET_CONTENT
                yield from [(view.store.path(entry.content), True)] if entry.content else []
    with suppress(ToolError, OSError):  # The credential may not be set where the Board runs, and then can't be masked.
        yield from [] if is_secret else [(_workspace(view).file(path), False)]


@lru_cache(maxsize=4)
def _snapshot(store: Store, ref: Ref) -> Snapshot:
    return store.load(Snapshot, ref)


def _lines(file: Path, numbers: range) -> dict[int, str]:
    found: dict[int, str] = {}
    for block in textfile.lines(file, _SECONDS, numbers.start):
        if block.line not in numbers:
            break
        found.setdefault(block.line, block.text)
    return found


def _around(line: str, quote: str) -> str:
    """A long line is cut, but keeps the quote."""
    start = line.find(quote[:_COMPARED_CHARS]) - _LINE_CHARS // 4 if len(line) > _LINE_CHARS else 0
    return clip(f"…{line[start:]}" if start > 0 else line, _LINE_CHARS)


def _squeezed(text: object) -> str:
    return " ".join(str(text).split()).strip("…")


def _workspace(view: RunView) -> Workspace:
    if not (prepared := view.trace.prepared):
        raise NotFound("This run has read nothing.")
    return Workspace(prepared.config, prepared.inputs)
