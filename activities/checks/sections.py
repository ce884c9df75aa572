"""Each named heading exists and has real text under it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from activities.checks.headings import Line, lines_of
from activities.checks.placeholders import is_placeholder
from activities.checks.subject import Finding, Subject

Words = tuple[str, ...]

_NUMBER = r"(?:\d+(?:\.\d+)*|[ivx]+|[a-z])"
_ORDINAL = re.compile(rf"[\W_]*{_NUMBER}[.)]\s+")
"""What numbers a name beyond doubt: "2. Plan", and not "30 day plan"."""
_LABEL = re.compile(rf"[\W_]*(?:(?:[^\W\d_]+ )?{_NUMBER}[*_]*(?:[.):]| ?[-\u2013\u2014|] )(?!\d)|\d+(?:\.\d+)*\s)")
"""What may number a heading: "1:", "2.3", "Section 1:", "Part II -"."""
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+[+#]*")


@dataclass(frozen=True)
class _Heading:
    index: int
    readings: tuple[Words, ...]
    """Its words, with and without its number."""


def has_sections(subject: Subject) -> Iterator[Finding]:
    lines, names = lines_of(subject.text), subject.artifact.sections
    headings = [_Heading(index, _readings(line.title, _LABEL)) for index, line in enumerate(lines) if line.level]
    wanted = _wanted(names)
    by_words: dict[Words, list[_Heading]] = {}
    for heading in headings:
        for words in heading.readings:
            by_words.setdefault(words, []).append(heading)
    taken = {heading.index for words in wanted for heading in by_words.get(words, ())}
    for name, words in zip(names, wanted, strict=True):
        found = by_words.get(words) or [
            heading
            for heading in headings
            if heading.index not in taken and any(reading[: len(words)] == words for reading in heading.readings)
        ]
        if not found:
            yield Finding(f"The section {name!r} is missing. Add the heading '## {name}' with its text.")
        elif all(is_placeholder(_text_under(lines, heading.index, taken)) for heading in found):
            yield Finding(f"The section {name!r} has no real text under its heading.")


def _wanted(names: tuple[str, ...]) -> list[Words]:
    """Each name's words. Its ordinal counts only where it tells two names apart."""
    readings = [_readings(name, _ORDINAL) for name in names]
    uses = Counter(reading[-1] for reading in set(readings))
    return [reading[-1] if uses[reading[-1]] == 1 else reading[0] for reading in readings]


def _readings(title: str, numbering: re.Pattern[str]) -> tuple[Words, ...]:
    title = unicodedata.normalize("NFKC", title[:300]).casefold().replace("&", " and ")
    whole = tuple(_WORD.findall(title)) or (title,)
    rest = tuple(_WORD.findall(title[number.end() :])) if (number := numbering.match(title)) else ()
    return (whole, rest) if rest else (whole,)


def _text_under(lines: list[Line], start: int, named: set[int]) -> str:
    """The text of a section and its subsections. A bold line that names no section may be text as well."""
    texts = [lines[start].after]
    for index in range(start + 1, len(lines)):
        line = lines[index]
        if 0 < line.level <= lines[start].level:
            break
        texts.append(line.after if index in named else line.text)
    return "\n".join(texts)
