"""Reads a text file of any size, encoding or line length in bounded memory."""

import codecs
import gzip
import io
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from activities.tools.workspace import ToolError
from sklo.text import BOM, beyond_ascii, encoding_of

_BLOCK_CHARS = 1 << 17
"""A pattern that backtracks can take hundreds of bytes for each character of a block."""


class BinaryFile(ToolError):
    pass


@dataclass(frozen=True)
class Block:
    """Whole lines, or one stretch of a line that is longer than a block."""

    line: int
    column: int
    text: str


def blocks(path: Path, seconds: float) -> Iterator[Block]:
    """The file's text, unzipped if it is gzipped, with every kind of line ending as a line feed."""
    deadline = time.monotonic() + seconds
    try:
        with path.open("rb") as raw:
            zipped = raw.read(2) == b"\x1f\x8b"
            raw.seek(0)
            line, column, held = 1, 1, ""
            for more in _decoded(cast(BinaryIO, gzip.GzipFile(fileobj=raw)) if zipped else raw, path):
                if time.monotonic() > deadline:
                    raise ToolError(f"Reading {path.name} timed out at line {line:,} (limits.tool_seconds).")
                held += more
                if end := held.rfind("\n") + 1:
                    yield Block(line, column, held[:end])
                    line, column, held = line + held.count("\n"), 1, held[end:]
                elif len(held) >= _BLOCK_CHARS:
                    yield Block(line, column, held)
                    column, held = column + len(held), ""
            if held:
                yield Block(line, column, held)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ToolError(f"{path.name} is a damaged gzip file: {error}") from None


def _decoded(file: BinaryIO, path: Path) -> Iterator[str]:
    data = file.read(_BLOCK_CHARS)
    if (encoding := encoding_of(data)) is None:
        raise BinaryFile(f"{path.name} is a binary file of {path.stat().st_size:,} bytes, not text.")
    decoder, endings = codecs.getincrementaldecoder(encoding)("replace"), io.IncrementalNewlineDecoder(None, True)
    yield endings.decode(decoder.decode(data)).removeprefix(BOM)
    all_ascii = encoding == "utf-8" and data.isascii()
    while data := file.read(_BLOCK_CHARS):
        if all_ascii and not (all_ascii := data.isascii()):
            decoder = codecs.getincrementaldecoder(beyond_ascii(data))("replace")
        yield endings.decode(decoder.decode(data))
    yield endings.decode(decoder.decode(b"", final=True), final=True)


def lines(path: Path, seconds: float, start: int = 1) -> Iterator[Block]:
    """The file one line at a time from line `start`. A very long line comes in several stretches."""
    for block in blocks(path, seconds):
        if block.line + block.text.count("\n") >= start:
            for offset, text in enumerate(block.text.removesuffix("\n").split("\n")):
                if block.line + offset >= start:
                    yield Block(block.line + offset, 1 if offset else block.column, text)


def count_lines(path: Path, seconds: float) -> int:
    total = 0
    for block in blocks(path, seconds):
        total = block.line + block.text.count("\n") - block.text.endswith("\n")
    return total
