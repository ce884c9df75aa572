"""Finds a named section among a text's headings, however they are numbered."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from activities.checks.headings import Line

Words = tuple[str, ...]

_NUMBER = r"(?:\d+(?:\.\d+)*|[ivx]+|[a-z])"
_ORDINAL = re.compile(rf"[\W_]*{_NUMBER}[.)]\s+")
"""What numbers a name beyond doubt: "2. Plan", and not "30 day plan"."""
_LABEL = re.compile(rf"[\W_]*(?:(?:[^\W\d_]+ )?{_NUMBER}[*_]*(?:[.):]| ?[-\u2013\u2014|] )(?!\d)|\d+(?:\.\d+)*\s)")
"""What may number a heading: "1:", "2.3", "Section 1:", "Part II -"."""
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+[+#]*")


class Outline:
    def __init__(self, lines: list[Line], names: Sequence[str]) -> None:
        self.lines = lines
        self._headings = {index: _readings(line.title, _LABEL) for index, line in enumerate(lines) if line.level}
        self._wanted = dict(zip(names, _wanted(names), strict=True))
        wanted = set(self._wanted.values())
        self._named = {index for index, readings in self._headings.items() if not wanted.isdisjoint(readings)}

    def sections(self, name: str) -> list[range]:
        """The indexes of the lines of each section of this name, or else of each whose name begins so."""
        words, headings = self._wanted[name], self._headings.items()
        found = [index for index, readings in headings if words in readings] or [
            index
            for index, readings in headings
            if index not in self._named and any(reading[: len(words)] == words for reading in readings)
        ]
        return [range(start, next(self._ends(start), len(self.lines))) for start in found]

    def text_of(self, section: range) -> str:
        """With its subsections. A bold line that names no section may be text as well."""
        lines, named = self.lines, self._named
        return "\n".join(lines[at].after if at in named or at == section.start else lines[at].text for at in section)

    def _ends(self, start: int) -> Iterator[int]:
        return (at for at in range(start + 1, len(self.lines)) if 0 < self.lines[at].level <= self.lines[start].level)


def _wanted(names: Sequence[str]) -> list[Words]:
    """Each name's words. Its ordinal counts only where it tells two names apart."""
    readings = [_readings(name, _ORDINAL) for name in names]
    uses = Counter(reading[-1] for reading in set(readings))
    return [reading[-1] if uses[reading[-1]] == 1 else reading[0] for reading in readings]


def _readings(title: str, numbering: re.Pattern[str]) -> tuple[Words, ...]:
    title = unicodedata.normalize("NFKC", title[:300]).casefold().replace("&", " and ")
    whole = tuple(_WORD.findall(title)) or (title,)
    rest = tuple(_WORD.findall(title[number.end() :])) if (number := numbering.match(title)) else ()
    return (whole, rest) if rest else (whole,)
