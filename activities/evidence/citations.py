"""Finds `path:line` in a text, and tells it from a time, an address or a host with its port."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

_RANGE = r"L?\d{1,12}(?: ?[-\u2013] ?L?\d{1,12}(?![\d:]))?(?![\w]|[.:]\d)"
_LINES = re.compile(rf":({_RANGE}(?:,{_RANGE}|, {_RANGE}(?=\s*(?:[,;.)\]`|]|$))){{0,200}})")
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
    path: str
    ranges: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Finder:
    is_file: Callable[[str], bool]
    is_folder: Callable[[str], bool]
    endings: Collection[str]

    def find(self, text: str) -> Iterator[Cited]:
        for lines in _LINES.finditer(text):
            before = text[max(lines.start() - _LONGEST_PATH, 0) : lines.start()].rpartition("\n")[2]
            if path := self._path(before):
                numbers = [re.findall(r"\d+", written) for written in lines[1].split(",")]
                ranges = tuple((int(ends[0]), int(ends[-1])) for ends in numbers)
                yield Cited(lines.start() - len(path), lines.end(), path, ranges)

    def _path(self, before: str) -> str | None:
        backwards = _LAST_WORD.match(before[::-1])
        word = backwards[0][::-1] if backwards else ""
        head = before.removesuffix(word)
        if not any(map(str.isalpha, word)) or (word.startswith("//") and head.endswith(":")):
            return None
        if self.is_file(word):
            return word
        path = PurePosixPath(_ROTATION.sub("", word.replace("\\", "/")))
        # A path with spaces shows where it starts only by naming a real file.
        starts = [start.start() for start in _WORD_START.finditer(head)][-8:] if path.suffix else []
        if spaced := next((before[start:] for start in starts if self.is_file(before[start:])), None):
            return spaced
        in_real_folder = len(path.parts) > 1 and not path.is_absolute() and self.is_folder(path.parts[0])
        return word if in_real_folder or path.suffix[1:].lower() in self.endings else None
