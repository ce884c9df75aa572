"""The dates of a text, with their places. The text's own dates show whether the day or the month comes first."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Literal

from activities.evidence.languages import months

Order = Literal["day first", "month first"]

_WORD, _DAY = r"(?P<month>[^\W\d_]{3,12})", r"(?P<d>\d\d?)(?:st|nd|rd|th|er|º)?"
_YEAR = r"(?:19|20)\d\d"
_FORMS = [
    re.compile(rf"(?<![\d/])(?<!\d[.-]){form}(?!\d|[./]\d)")
    for form in (
        rf"(?P<y>{_YEAR})(?:[-/]|[.年년] ?)(?P<m>\d\d?)(?:[-/]|[.月월] ?)(?P<d>\d\d?)[日일]?",
        r"(?P<m>\d\d?)[月월] ?(?P<d>\d\d?)[日일](?P<y>)",
        rf"(?P<d>\d\d?)(?P<by>[-/]|\. ?)(?P<m>\d\d?)(?P=by)(?P<y>{_YEAR}|\d\d(?!:))",
        rf"{_DAY}(?:\.? ?|[-/])(?:[^\W\d]{{2}} )?{_WORD}(?:\.?,? ?(?:[^\W\d]{{2}} )?|[-/])(?P<y>{_YEAR}|\d\d(?!:))",
        rf"\b{_WORD}\.? {{1,2}}{_DAY},? (?P<y>{_YEAR})",
        rf"{_DAY}\.? (?:[^\W\d]{{2}} )?{_WORD}\b(?P<y>)",
        rf"\b{_WORD}\.? {{1,2}}{_DAY}(?![\w:])(?P<y>)",
        r"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\.(?P<y>)",
    )
]
_JOINS = re.compile(r"(?<=[^\W\d])/(?=\d{4}-\d\d-)|(?:(?<=\s\d)|(?<=\s\d\d))-(?=\d\d?\.? [^\W\d])")
"""What joins a date to a folder before it, or to the day on which a range begins."""
_NEXT_WORD = re.compile(rf"(?:st|nd|rd|th|\.)? (?:de )?{_WORD}")
_LAST_SHORT_YEAR = 68
"""As POSIX reads a year of two digits."""


@dataclass(frozen=True)
class Date:
    start: int
    end: int
    readings: tuple[date, ...]
    """More than one where nothing shows what is meant, as in 01/02/2031."""
    year: str = ""
    """As it is written, if it is."""

    def of(self, text: str) -> str:
        return text[self.start : self.end]


@dataclass(frozen=True)
class Calendar:
    """What a document's dates show of how to read the others."""

    order: Order | None = None
    years: tuple[int, ...] = ()
    """For a date that has none."""

    @classmethod
    def of(cls, text: str) -> "Calendar":
        read = [(found, _readings(found, ())) for found in _matches(text)]
        shown = {order for found, by in read if _has_either_order(found) and len(by) == 1 for order in by}
        years = {day.year for _, by in read for days in by.values() for day in days}
        return cls(shown.pop() if len(shown) == 1 else None, tuple(sorted(years)))

    def dates(self, text: str) -> Iterator[Date]:
        for found in _matches(text):
            by = _readings(found, self.years)
            days = by[self.order] if self.order in by else [day for each in by.values() for day in each]
            if days:
                yield Date(found.start(), found.end(), tuple(dict.fromkeys(days)), found["y"])


def _matches(text: str) -> Iterator[re.Match[str]]:
    """Of two that overlap, the one that begins first, and then the fuller form."""
    text = _JOINS.sub(" ", text)
    end, found = 0, [match for form in _FORMS for match in form.finditer(text) if _months_of(match)]
    for match in sorted(found, key=re.Match.start):
        if match.start() >= end:
            end = match.end()
            yield match


def _months_of(found: re.Match[str]) -> set[int]:
    if not (word := found.groupdict().get("month")):
        return {int(found["m"])}
    if (
        len(found["y"]) == 2
        and (after := _NEXT_WORD.match(found.string, found.end()))
        and after[1].casefold() in months()
    ):
        return set()  # That is no year, but the day of the next date.
    is_any_word = not found["y"] and len(word) < 5 and not word[0].isupper()  # Many are a month in some language.
    return set() if is_any_word else months().get(word.casefold(), set())


def _has_either_order(found: re.Match[str]) -> bool:
    return found.groupdict().get("by") in ("/", "-")


def _readings(found: re.Match[str], years: tuple[int, ...]) -> dict[Order, list[date]]:
    if written := found["y"]:
        century = 0 if len(written) == 4 else 2000 if int(written) <= _LAST_SHORT_YEAR else 1900
        years = (century + int(written),)
    by: dict[Order, list[date]] = {}
    for year, month in ((year, month) for year in years for month in sorted(_months_of(found))):
        with suppress(ValueError):
            by["day first"] = [*by.get("day first", ()), date(year, month, int(found["d"]))]
        if _has_either_order(found):
            with suppress(ValueError):
                by["month first"] = [date(year, int(found["d"]), month)]
    return by
