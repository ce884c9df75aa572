"""Times and dates across their ordinary spellings.

A statement is read strictly, so that nothing else is taken for a time or a date. Evidence is read generously.
Each gives keys, and a statement's moment stands in the evidence if the two share one.
"""

import re
from collections.abc import Iterator
from functools import cache

Keys = frozenset[str]

_LANGUAGES = "bg ca cs da de el en es et fi fr hr hu id it lt lv nb nl pl pt ro ru sk sl sr sr_Latn sv tr uk"
_HALF_DAY = r"(?:\s?(?P<half>[ap])\.?m\b\.?)"
_CLOCK = r"(?P<h>\d\d?):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d)(?:[.,]\d{1,9})?(?:[+-]\d\d:\d\d(?!:))?)?"
_STATED_TIME = re.compile(rf"(?<![\w:.+]){_CLOCK}(?!\d|:\w)Z?{_HALF_DAY}?", re.I)
_TIMES = (
    re.compile(rf"(?<!\d){_CLOCK}(?!\d){_HALF_DAY}?", re.I),
    re.compile(rf"(?<![\w.:/-])(?P<h>\d\d?)(?:[.h](?P<m>[0-5]\d))?(?P<s>){_HALF_DAY}?(?![\d:/]|\.\d)", re.I),
)
_YEAR, _WORD = r"(?P<y>(?:19|20)\d\d)", r"(?P<month>[^\W\d_]{3,12})"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|er|º)?"
_DATES = (
    rf"{_YEAR}(?:[-/年]|\. ?)(?P<m>\d\d?)(?:[-/月]|\. ?)(?P<d>\d\d?)(?!\d)T?",
    rf"(?P<d>\d\d?)(?P<between>[-/]|\. ?)(?P<m>\d\d?)(?:[-/]|\. ?){_YEAR}(?!\d)",
    rf"{_DAY}(?:\.? |[-/.])(?:[^\W\d]{{2}} )?{_WORD}\b(?:(?:\.?,? (?:[^\W\d]{{2}} )?|[-/]){_YEAR}(?!\d))?",
    rf"{_WORD}\.? {{1,2}}{_DAY}(?![\w:])(?:,? {_YEAR}(?!\d))?",
)
_STATED_DATES = [re.compile(rf"(?<![\w/.-]){form}") for form in _DATES]
_LOOSE_DATES = (
    rf"{_YEAR}(?P<m>\d\d)(?P<d>\d\d)(?!\d)",
    r"(?P<d>\d\d?)(?P<between>/|\. ?)(?P<m>\d\d?)(?![\d]|[./] ?\d{4})",
    r"(?P<d>\d\d?)(?=\.?[^\d\n]{1,6}\d\d?\. ?(?P<m>\d\d?)\.)",
    rf"{_DAY}(?=[^\d\n]{{1,8}}\d\d?\w{{0,2}}\.? {_WORD})",  # The start of a range such as 3 to 7 May.
)
_EVIDENT_DATES = [re.compile(rf"(?<!\d){form}") for form in (*_DATES[:3], *_LOOSE_DATES)] + [
    re.compile(rf"\b{_DATES[3]}")
]
_LEADING = re.compile(
    r"\s*\[?((?:\d{4}[-/]\d\d[-/]\d\d|\d\d?[./] ?\d\d?[./] ?\d{4}|[^\W\d]{3} {1,2}\d\d?)?[T ]{0,2}"
    r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?|\d{4}-\d\d-\d\d)]?:?\s+"
)


def stated_dates(text: str) -> Iterator[tuple[re.Match[str], Keys]]:
    for pattern in _STATED_DATES:
        for found in pattern.finditer(text):
            year, word = found["y"], found.groupdict().get("month")
            if word and not year and len(word) < 5 and not word[0].isupper():
                continue  # Many a short word is a month in some language.
            years = (year, "?") if year else ("*",)
            if keys := frozenset(f"{year}-{day}" for day in _days(found) for year in years):
                yield found, keys


def stated_times(text: str) -> Iterator[tuple[re.Match[str], Keys]]:
    for found in _STATED_TIME.finditer(text):
        if int(found["h"]) <= 24:
            seconds = found["s"] or ""
            precisions = (seconds, "-") if seconds == "00" else (seconds,)
            yield found, frozenset(f"{hour}:{found['m']}:{end}" for hour in _hours(found) for end in precisions)


def evident_dates(text: str) -> Keys:
    """Each date with its year, or "?" if it has none, and with "*" for a statement that gives none."""
    return frozenset(
        f"{year}-{day}"
        for pattern in _EVIDENT_DATES
        for found in pattern.finditer(text)
        for day in _days(found)
        for year in (found.groupdict().get("y") or "?", "*")
    )


def evident_times(text: str) -> Keys:
    """Each time to the minute, and with its seconds, or "-" if it has none."""
    return frozenset(
        f"{hour}:{found['m'] or '00'}:{end}"
        for pattern in _TIMES
        for found in pattern.finditer(text)
        for hour in _hours(found)
        for end in ("", found["s"] or "-")
    )


def leading(line: str) -> tuple[str, str]:
    """The moment with which a line of a log begins, if any, and the rest of it."""
    found = _LEADING.match(line)
    return (found[1].strip(), line[found.end() :]) if found else ("", line)


def _hours(found: re.Match[str]) -> list[int]:
    hour, half = int(found["h"]), (found["half"] or "").lower()
    if half:
        return [hour % 12 + (12 if half == "p" else 0)]
    return [hour, hour + 12] if len(found["h"]) == 1 else [hour]


def _days(found: re.Match[str]) -> list[str]:
    """Each month and day that is meant. With slashes, either order may be."""
    parts, day = found.groupdict(), int(found["d"])
    months = _months().get(parts["month"].casefold(), ()) if "month" in parts else [int(parts["m"])]
    pairs = [(month, day) for month in months]
    if parts.get("between") in ("/", "-"):
        pairs += [(day, month) for month in months]
    return [f"{month}-{day}" for month, day in pairs if 1 <= month <= 12 and 1 <= day <= 31]


@cache
def _months() -> dict[str, set[int]]:
    from babel import Locale

    names: dict[str, set[int]] = {"sept": {9}}
    for language in _LANGUAGES.split():
        for context in Locale.parse(language).months.values():
            for width in ("wide", "abbreviated"):
                for number, name in context[width].items():
                    names.setdefault(name.split()[-1].rstrip(".").casefold(), set()).add(number)
    return names
