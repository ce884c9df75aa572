"""The text of the inputs, and how the lines that bear on a question are found without a model."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

_WORD = re.compile(r"[^\W_]+")
_IDENTIFIER = re.compile(r"[^\W_]+(?:[-_./:@][^\W_]+)+")
_NUMBER = re.compile(r"(?<![\d.])\d+(?:,\d{3})*(?:\.\d+)?")
_SMALL_WORDS = frozenset(
    {"the", "and", "for", "that", "with", "from", "into", "its", "was", "are", "has", "have", "how", "who", "what"}
)
_LONGEST_BLOCK = 15
_STEM = 4
_FOCUS_CHARS = 800


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def terms(text: str) -> set[str]:
    """What a search goes by: the stems of words, and identifiers such as `web-07` whole."""
    found = (word for word in words(text) if word not in _SMALL_WORDS)
    stems = {word[:_STEM] if word.isalpha() else word for word in found if len(word) > 2 or not word.isalpha()}
    return stems | set(_IDENTIFIER.findall(text.casefold()))


@dataclass(frozen=True)
class Line:
    path: str
    number: int
    text: str

    @property
    def is_header(self) -> bool:
        return self.number == 1 and self.path.lower().endswith((".csv", ".tsv"))


@dataclass(frozen=True)
class Evidence:
    lines: tuple[Line, ...] = ()

    @cached_property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @cached_property
    def size(self) -> int:
        return sum(map(_size, self.lines))

    def shown(self, *, numbered: bool = False) -> str:
        """As a model sees it."""
        files = (
            (path, "\n".join(f"{line.number}: " * numbered + line.text for line in lines))
            for path, lines in groupby(self.lines, lambda line: line.path)
        )
        return "\n\n".join(f"{path}:\n```\n{text}\n```" for path, text in files)

    def search(self, query: str, chars: int) -> "Evidence | None":
        """The lines with the query's rarest terms, each with its paragraph. None if no few lines stand out."""
        wanted = terms(query)
        matched = [terms(line.text) & wanted if not line.is_header else set() for line in self.lines]
        frequency = Counter(term for found in matched for term in found)
        weight = {term: math.log(len(self.lines) / lines) ** 2 for term, lines in frequency.items()}
        scores = [sum(weight[term] for term in sorted(found)) for found in matched]
        if not (best := max(scores, default=0)):
            return None
        kept: set[int] = set()
        ranked = sorted((index for index, score in enumerate(scores) if score >= best / 3), key=lambda i: -scores[i])
        for _, equals in groupby(ranked, scores.__getitem__):
            more = kept.union(*map(self._paragraph, equals))
            if sum(_size(self.lines[index]) for index in more) > chars:
                break
            kept = more
        return self.only(self.lines[index] for index in kept) if kept else None

    def focused(self, query: str) -> "Evidence":
        """The few lines that stand out for a query, or else all."""
        return self.search(query, _FOCUS_CHARS) or self

    def only(self, lines: Iterable[Line]) -> "Evidence":
        """These lines in their order, under their tables' headers."""
        kept = set(lines)
        paths = {line.path for line in kept}
        return Evidence(tuple(line for line in self.lines if line in kept or (line.is_header and line.path in paths)))

    def parts(self, chars: int) -> Iterator["Evidence"]:
        part: list[Line] = []
        used = 0
        for line in self.lines:
            if part and used + _size(line) > chars:
                yield self.only(part)
                part, used = [], 0
            part.append(line)
            used += _size(line)
        yield self.only(part)

    def _paragraph(self, index: int) -> range:
        """The lines between blank ones around a line, or only that line if they are many, as in a log."""

        def reach(step: int) -> int:
            end = index
            while abs(end - index) <= _LONGEST_BLOCK and 0 <= end + step < len(self.lines):
                following = self.lines[end + step]
                if not following.text.strip() or following.path != self.lines[index].path:
                    break
                end += step
            return end

        first, last = reach(-1), reach(1)
        return range(first, last + 1) if last - first < _LONGEST_BLOCK else range(index, index + 1)


def occurs(value: object, text: str) -> bool:
    """Whether a JSON value stands in a text, as whole words or as a number."""
    match value:
        case bool() | None:
            return False
        case int() | float():
            return any(float(number.replace(",", "")) == abs(value) for number in _NUMBER.findall(text))
        case list():
            return bool(value) and all(occurs(item, text) for item in value)
    wanted = re.escape(str(value).strip().casefold())
    return bool(wanted and re.search(rf"(?<![^\W_]){wanted}(?![^\W_])", text.casefold()))


def _size(line: Line) -> int:
    return len(line.text) + 1
