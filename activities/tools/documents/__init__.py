"""Documents as text: PDF, Word, workbooks and mail. Each version of a file is converted once."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from activities.tools.derived import Derived, Scratch
from activities.tools.isolation import Refused, isolated
from activities.tools.workspace import ToolError

Format = Literal["pdf", "word", "workbook", "mail"]

MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 500_000_000
WORKBOOKS = frozenset({".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
_CONVERTER = Path(__file__).with_name("converter.py")
_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-\d")
_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MAIL_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?(?:From .*\n)?((?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+)")
_START_BYTES = 65536
_made: Derived[Scratch] = Derived(256)


def format_of(path: Path) -> Format | None:
    """By content alone, so that a file has the same lines under any name, also in the store."""
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    if _PDF.match(start):
        return "pdf"
    if start.startswith(_OLE):
        return "workbook"
    if start.startswith(_ZIP):
        return _packed(path)
    if headers := _MAIL_HEADERS.match(start):
        # Without MIME nothing in a mail is encoded, so it is read as the text that it is.
        names = set(re.findall(rb"(?m)^[^:\s]+", headers[1].lower()))
        return "mail" if b"from" in names and names & {b"mime-version", b"content-type"} else None
    return None


def _packed(path: Path) -> Format | None:
    _hold_to_size(path, path.stat().st_size, MAX_BYTES, "")
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {entry.filename.lower(): entry.file_size for entry in archive.infolist()}
            with archive.open("mimetype") if "mimetype" in archive.namelist() else io.BytesIO() as declared:
                is_ods = b"opendocument.spreadsheet" in declared.read(100)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise ToolError(f"{path.name} is damaged or cut short. Get a new copy.") from None
    is_word = any(name.startswith("word/document") for name in sizes)
    if not (is_word or is_ods or any(name.startswith("xl/workbook") for name in sizes)):
        return None
    _hold_to_size(path, sum(sizes.values()), MAX_UNPACKED_BYTES, " when unpacked")
    return "word" if is_word else "workbook"


def _hold_to_size(path: Path, size: int, limit: int, when: str) -> None:
    if size > limit:
        raise ToolError(
            f"{path.name} is {size / 1e6:,.0f} MB{when}, and the limit for a document is {limit // 10**6} MB. "
            "Split it, or save it as text or CSV."
        )


def text_of(path: Path, seconds: float) -> Scratch | None:
    """A file that holds the document's text in UTF-8, or None if this is no document."""
    found = format_of(path)
    return _converted(path, found, seconds) if found else None


def sheets_of(path: Path, seconds: float) -> Iterator[str | list[str | float]]:
    """Each sheet's name, followed by its rows."""
    scratch = _converted(path, "cells", seconds)
    with scratch.path.open(encoding="utf-8", newline="\n") as file:
        yield from map(json.loads, file)


def _converted(path: Path, task: str, seconds: float) -> Scratch:
    _hold_to_size(path, path.stat().st_size, MAX_BYTES, "")
    request: dict[str, object] = {"path": str(path), "task": task}
    try:
        return _made.get(path, task, lambda: isolated(_CONVERTER, request, seconds, f"Reading {path.name}"))
    except Refused as refusal:
        raise ToolError(f"{path.name} {refusal}") from None
