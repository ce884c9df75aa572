"""The one way to a file's text and its line numbers: any size, encoding or line length, in bounded memory."""

import codecs
import gzip
import io
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from activities.tools import documents
from activities.tools.workspace import ToolError, Workspace
from sklo.text import BOM, encoding_of, stated_encoding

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
    guess: str | None = None
    """The encoding, if it had to be guessed."""


def guess_note(encoding: str) -> str:
    return f"The encoding {encoding} is a guess, so accents and signs may be wrong."


def is_markup(workspace: Workspace, path: Path) -> bool:
    """Whether a file is a web page that the run may edit, and so has to see as it is written.

    In a run that cites evidence, every page has the lines that the checks will look up.
    """
    with suppress(ToolError):
        if documents.format_of(path) == "web" and workspace.writable(name := workspace.name(path)):
            citing = [artifact.path for artifact in workspace.config.artifacts if artifact.cites_evidence]
            return not citing or any(artifact.path == name for artifact in workspace.config.artifacts)
    return False


def blocks(path: Path, seconds: float, *, as_written: bool = False) -> Iterator[Block]:
    """The file's text, unzipped or converted from a document, with every kind of line ending as a line feed."""
    deadline = time.monotonic() + seconds
    converted = None if as_written else documents.text_of(path, seconds)
    try:
        with (converted.path if converted else path).open("rb") as raw:
            zipped = raw.read(2) == b"\x1f\x8b"
            raw.seek(0)
            line, column, held, guess = 1, 1, "", None
            for more, guess in _decoded(cast(BinaryIO, gzip.GzipFile(fileobj=raw)) if zipped else raw, path):
                if time.monotonic() > deadline:
                    raise ToolError(f"Reading {path.name} timed out at line {line:,} (limits.tool_seconds).")
                held += more
                if end := held.rfind("\n") + 1:
                    yield Block(line, column, held[:end], guess)
                    line, column, held = line + held.count("\n"), 1, held[end:]
                elif len(held) >= _BLOCK_CHARS:
                    yield Block(line, column, held, guess)
                    column, held = column + len(held), ""
            if held:
                yield Block(line, column, held, guess)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ToolError(f"{path.name} is a damaged gzip file: {error}") from None


def _decoded(file: BinaryIO, path: Path) -> Iterator[tuple[str, str | None]]:
    """Stretches of text, each with its encoding if that is a guess. The first that isn't ASCII settles it."""
    decoder: codecs.IncrementalDecoder | None = None
    endings, guess, is_start = io.IncrementalNewlineDecoder(None, True), None, True
    while data := file.read(_BLOCK_CHARS):
        if decoder is None and (not data.isascii() or (is_start and b"\0" in data)):
            sample = data if is_start else data.replace(b"\0", b"")  # A crash can leave a hole in a log.
            if (encoding := encoding_of(sample)) is None:
                raise BinaryFile(f"{path.name} is a binary file of {path.stat().st_size:,} bytes, not text.")
            decoder = codecs.getincrementaldecoder(encoding)("replace")
            guess = None if stated_encoding(sample) or encoding == "utf-8" else encoding
        text = endings.decode(decoder.decode(data) if decoder else data.decode())
        yield text.removeprefix(BOM) if is_start else text, guess
        is_start = False
    yield endings.decode(decoder.decode(b"", final=True) if decoder else "", final=True), guess


def lines(path: Path, seconds: float, start: int = 1, *, as_written: bool = False) -> Iterator[Block]:
    """The file one line at a time from line `start`. A very long line comes in several stretches."""
    for block in blocks(path, seconds, as_written=as_written):
        if block.line + block.text.count("\n") >= start:
            for offset, text in enumerate(block.text.removesuffix("\n").split("\n")):
                if block.line + offset >= start:
                    yield Block(block.line + offset, 1 if offset else block.column, text, block.guess)


def count_lines(path: Path, seconds: float, *, as_written: bool = False) -> int:
    total = 0
    for block in blocks(path, seconds, as_written=as_written):
        total = block.line + block.text.count("\n") - block.text.endswith("\n")
    return total
