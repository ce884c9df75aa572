"""Finds `path:12` and `path#L12` in a text, and tells it from a time, an address or a host with its port."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from activities.evidence.languages import UNSPACED

_UNSPACED = re.compile(f"[{UNSPACED}]")
_RANGE = r"L?\d{1,12}(?: ?[-\u2013] ?L?\d{1,12}(?![\d:]))?(?![A-Za-z\d_]|[.:]\d)"
_LINES = re.compile(rf"(?::|#(?=L))({_RANGE}(?:,{_RANGE}|, {_RANGE}(?=\s*(?:[,;.)\]`|\uff09]|$))){{0,200}})")
_LAST_WORD = re.compile(r"[\w./\\@+~-]*")
_WORD_START = re.compile(r"(?<![\w./\\-])[\w.]")
_ROTATION = re.compile(r"(?:\.\d+)+$")
_ENDINGS = (
    "log txt md json jsonl csv tsv yaml yml toml ini conf cfg xml html gz out env sql rst py js ts go rs c h java "
    "pdf docx xlsx xls ods eml"
)
FILE_ENDINGS = frozenset(_ENDINGS.split())
_LONGEST_PATH = 300


@dataclass(frozen=True)
class Cited:
    """A path with the ranges of lines that follow it, and where that stands in its text."""

    start: int
    end: int
    written: str
    path: str
    ranges: tuple[tuple[int, int], ...]
    more_lines: int = 0
    """How many lines after the first a quotation goes on."""


@dataclass(frozen=True)
class Finder:
    is_file: Callable[[str], bool]
    is_folder: Callable[[str], bool]
    endings: Collection[str]
    folder: str = ""
    """Where the file that cites is, since its links start there."""

    def find(self, text: str) -> Iterator[Cited]:
        for lines in _LINES.finditer(text) if ":" in text or "#" in text else ():
            before = text[max(lines.start() - _LONGEST_PATH, 0) : lines.start()].rpartition("\n")[2]
            if path := self._path(before):
                start = lines.start() - len(path)
                yield Cited(start, lines.end(), text[start : lines.end()], path, _ranges(lines[1]))

    def linked(self, target: str) -> Cited | None:
        """The citation that a link's whole target is."""
        lines = _LINES.search(target)
        if not lines or lines.end() < len(target) or "://" in target:
            return None
        path = target[: lines.start()].partition("?")[0]
        beside = posixpath.normpath(posixpath.join(self.folder, path))
        return Cited(0, 0, target, beside if self.is_file(beside) else path, _ranges(lines[1]))

    def _path(self, before: str) -> str | None:
        backwards = _LAST_WORD.match(before[::-1])
        word = backwards[0][::-1] if backwards else ""
        head = before.removesuffix(word)
        if not any(map(str.isalpha, word)) or (word.startswith("//") and head.endswith(":")):
            return None
        if self.is_file(word):
            return word
        # In a script that has no spaces, the words before a path are joined to it.
        if _UNSPACED.search(word):
            ends = (word[start:] for start in range(1, len(word)) if _UNSPACED.match(word, start - 1))
            word = next(filter(self.is_file, ends), None) or _UNSPACED.split(word)[-1]
            if self.is_file(word):
                return word
        path = PurePosixPath(_ROTATION.sub("", word.replace("\\", "/")))
        # A path with spaces shows where it starts only by naming a real file.
        starts = [start.start() for start in _WORD_START.finditer(head)][-8:] if path.suffix else []
        if spaced := next((before[start:] for start in starts if self.is_file(before[start:])), None):
            return spaced
        in_real_folder = len(path.parts) > 1 and not path.is_absolute() and self.is_folder(path.parts[0])
        return word if in_real_folder or path.suffix[1:].lower() in self.endings else None


def _ranges(written: str) -> tuple[tuple[int, int], ...]:
    numbers = [re.findall(r"\d+", each) for each in written.split(",")]
    return tuple((int(ends[0]), int(ends[-1])) for ends in numbers)
