"""search_files."""

import math
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import regex
from pydantic import Field

from activities.tools import documents
from activities.tools.files.textfile import BinaryFile, blocks, guess_note, is_markup
from activities.tools.tool import Output, Scope
from activities.tools.workspace import ToolError, Workspace
from sklo.plugins import tool
from sklo.text import on_disk

_SECONDS_A_BLOCK = 4
_SHOWN_AROUND = 200
_OVERLAP = 4096
_MOST_REPEATS = 100_000
_SECRET_NAME = regex.compile(r"(?i)(?:^|/)(?:[^/]*\.env|\.envrc|\.env\.(?!example$|sample$|template$)[^/]+)$")
_PRIVATE_KEY = regex.compile(rb"(?s)(?:PRIVATE KEY(?: BLOCK)?-----|PuTTY-User-Key-File).{0,300}?[A-Za-z0-9+/]{40}")
_KEY_SOUGHT_BYTES = 65536
_RECURSION = regex.compile(r"(?<!\\)\(\?(?:R\)|[+-]?\d+\)|&|P[>&])")


@tool(read_only=True)
def search_files(
    scope: Scope,
    pattern: Annotated[str, Field(description="Regular expression")],
    path: Annotated[str, Field(description="File or folder. Default: .")] = ".",
) -> Output:
    """Find the lines that match a regular expression. A lowercase pattern ignores case."""
    compiled, notes = _compile(pattern)
    deadline = time.monotonic() + scope.seconds
    rows: list[str] = []
    shown: dict[str, None] = {}
    room = scope.output_chars
    top = scope.workspace.existing(path)
    is_broad = top.is_dir()
    for name in _files(scope, top):
        try:
            if is_broad and name not in scope.workspace.inputs and documents.needs_ocr(scope.workspace.root / name):
                notes.append(f"Not searched: {name} (a picture; name it as the path to have it read by OCR)")
                continue
            for line, text, guess in _matches(scope.workspace, name, compiled, deadline - time.monotonic()):
                if is_broad and name not in shown and holds_secrets(scope.workspace, name):
                    notes.append(f"A match in {name} is not shown, since such a file holds secrets.")
                    break
                row = f"{name}:{line}: {text}"
                if (room := room - len(row) - 1) < 0 and rows:
                    notes.append("There are more matches. Narrow the pattern or the path to see them.")
                    return _output(rows, notes, shown)
                rows.append(row)
                if guess and name not in shown:
                    notes.append(f"{name}: {guess_note(guess)}")
                shown[name] = None
        except (TimeoutError, MemoryError):
            raise ToolError(f"The search timed out in {name}. Use a simpler pattern or a narrower path.") from None
        except (ToolError, OSError) as error:
            if time.monotonic() > deadline:
                raise
            notes.append(f"Not searched: {name} (binary)" if isinstance(error, BinaryFile) else f"Skipped: {error}")
    return _output(rows, notes, shown)


def _output(rows: list[str], notes: list[str], shown: dict[str, None]) -> Output:
    if len(notes) > 6:
        notes[5:-1] = [f"{len(notes) - 6} more notes on files are left out."]
    return Output("\n".join([*(rows or ["No matches."]), *(f"[{note}]" for note in notes)]), shown=list(shown))


def _compile(pattern: str) -> tuple["regex.Pattern[str]", list[str]]:
    repeats = math.prod(int(n) or 1 for n in regex.findall(r"\{(\d{1,12})[,}]", pattern))
    if not pattern or len(pattern) > 2000 or repeats > _MOST_REPEATS or _RECURSION.search(pattern):
        raise ToolError("The pattern is empty, too long, recursive or repeats too much. Use a simpler one.")
    flags = regex.MULTILINE | (regex.IGNORECASE if pattern == pattern.lower() else 0)
    try:
        return regex.compile(pattern, flags), []
    except (regex.error, RecursionError) as error:
        note = f"The pattern is not a valid regular expression ({error}), so it was taken as plain text."
        return regex.compile(regex.escape(pattern), flags), [note]


def _files(scope: Scope, top: Path) -> Iterator[str]:
    entries = scope.workspace.browse(top) if top.is_dir() else [(scope.workspace.name(top), top.stat(), False)]
    return (name for name, status, _ in entries if stat.S_ISREG(status.st_mode))


def holds_secrets(workspace: Workspace, name: str) -> bool:
    """A .env file or a private key, unless the run was given it as an input."""
    is_secret = bool(_SECRET_NAME.search(name))
    if not is_secret and (path := workspace.root / on_disk(name)).is_file():
        with path.open("rb") as file:
            is_secret = bool(_PRIVATE_KEY.search(file.read(_KEY_SOUGHT_BYTES)))
    return is_secret and name not in workspace.inputs


def _matches(
    workspace: Workspace, name: str, pattern: "regex.Pattern[str]", seconds: float
) -> Iterator[tuple[int, str, str | None]]:
    """Each matching line once. A long one is cut down to what surrounds the match."""
    carried, reported = "", 0
    for block in blocks(path := workspace.root / on_disk(name), seconds, as_written=is_markup(workspace, path)):
        text, line, counted, position = carried + block.text, block.line, 0, 0
        column = block.column - len(carried)
        deadline = time.monotonic() + min(_SECONDS_A_BLOCK, seconds)
        while position < len(text):
            if not (found := pattern.search(text, position, timeout=_left(deadline), concurrent=True)):
                break
            start = text.rfind("\n", 0, found.start()) + 1
            end = len(text) if (end := text.find("\n", found.start())) < 0 else end
            line, counted, position = line + text.count("\n", counted, start), start, end + 1
            if found.end() > end:  # The match ran over a line end, so ask again of this line alone.
                found = pattern.search(text, start, end, timeout=_left(deadline), concurrent=True)
            if found and line > reported and start < len(text):
                reported = line
                first = start if end - start <= 3 * _SHOWN_AROUND else max(start, found.start() - _SHOWN_AROUND)
                last = min(end, first + 3 * _SHOWN_AROUND)
                at = first - start + (1 if start else column)
                shown = workspace.credentials.excerpt(text, first, last)
                cut = (f"[from column {at}] " if at > 1 else "") + shown + ("…" if last < end else "")
                yield line, cut, block.guess
        carried = "" if text.endswith("\n") else text[-_OVERLAP:]


def _left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.001)
