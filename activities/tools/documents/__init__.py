"""Documents as numbered lines, each with its place. `activities.converters` makes them, in a process of its own."""

import json
from collections.abc import Iterator
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

from activities.converters import formats
from activities.converters.line import Line, Place, Unreadable
from activities.tools.derived import Derived, Scratch
from activities.tools.documents import processes
from activities.tools.workspace import ToolError
from sklo.home import converted

__all__ = [
    "WORKBOOKS",
    "Line",
    "Place",
    "format_of",
    "lines_of",
    "needs_ocr",
    "place_of",
    "places",
    "sheets_of",
    "text_of",
]

WORKBOOKS = frozenset({".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
_made: Derived[Scratch] = Derived(512)


def format_of(path: Path) -> formats.Format | None:
    try:
        with path.open("rb") as file:
            return formats.format_of(file)
    except Unreadable as cause:
        raise ToolError(f"{path.name} {cause}") from None


def needs_ocr(path: Path) -> bool:
    """Whether it is a picture that was never read. That takes seconds, too long for every picture of a folder."""
    return format_of(path) == "picture" and not converted(sha256(path.read_bytes()).hexdigest()).exists()


def text_of(path: Path, seconds: float) -> Scratch | None:
    """A file that holds the document's text in UTF-8, or None if this is no document."""

    def make() -> Scratch:
        with (text := Scratch()).path.open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line, *_ in _entries(path, "lines", seconds))
        return text

    return _made.get(path, "text", make) if format_of(path) else None


def place_of(path: Path, line: int, seconds: float) -> Place | None:
    """Where a line of `textfile.lines` stands, or None in plain text."""
    return next(places(path, seconds, line), None)


def places(path: Path, seconds: float, start: int = 1) -> Iterator[Place]:
    """Those of the lines from `start` on. Plain text has none."""
    return (_line(*entry).place for entry in (_entries(path, "lines", seconds, start - 1) if format_of(path) else ()))


def markdown_of(path: Path, seconds: float) -> str:
    return "\n\n".join(block for (block,) in _entries(path, "markdown", seconds) if block)


def sheets_of(path: Path, seconds: float) -> Iterator[dict[str, Any] | list[str | float]]:
    """Each sheet's name and notes, followed by its rows."""
    return _entries(path, "cells", seconds)


def lines_of(path: Path, seconds: float) -> list[Line]:
    """For one who reads a document only once, and so shouldn't crowd out those that are kept at hand."""
    return [_line(*entry) for entry in _parsed(path, processes.converted(path, "lines", seconds))]


def _line(text: str, page: int | None, cell: str | None, box: Any, confidence: float | None) -> Line:
    return Line(text, Place(page, cell, box and tuple(box), confidence))


def _entries(path: Path, task: str, seconds: float, skip: int = 0) -> Iterator[Any]:
    return _parsed(path, _made.get(path, task, lambda: processes.converted(path, task, seconds)), skip)


def _parsed(path: Path, written: Scratch, skip: int = 0) -> Iterator[Any]:
    with written.path.open("rb") as file:
        if file.peek(1).startswith(b'"'):
            raise ToolError(f"{path.name} {json.load(file)}")
        yield from map(json.loads, islice(file, max(skip, 0), None))
