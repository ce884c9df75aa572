"""Times and dates across their ordinary spellings.

A statement is read strictly, so that nothing else is taken for a time or a date. Evidence is read generously.
Each gives keys, and a statement's moment stands in the evidence if the two share one.
"""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from activities.evidence.dates import Calendar, Date, Order
from activities.evidence.languages import months

Keys = frozenset[str]

DAY_SECONDS = 86_400
_ANY_YEAR = (2000,)
"""A leap year, in which every day exists."""
_HALF_DAY = r"(?:\s?(?P<half>[ap])\.?m\b\.?)"
_CLOCK = r"(?P<h>\d\d?):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d)(?:[.,]\d{1,9})?(?:[+-]\d\d:\d\d(?!:)| ?[+-][01]\d[03]0\b)?)?"
_IN_SIGNS = r"(?P<h>\d\d?)[時时点시] ?(?P<m>[0-5]?\d)[分분](?: ?(?P<s>[0-5]?\d)[秒초])?(?P<half>)"
_STATED_TIMES = (
    re.compile(rf"(?<![a-z\d:.+]){_CLOCK}(?!\d|:[a-z\d])Z?{_HALF_DAY}?", re.I),
    re.compile(rf"(?<![\w:.,])(?P<h>1?\d)(?:\.(?P<m>[0-5]\d))?(?P<s>){_HALF_DAY}", re.I),
    re.compile(rf"(?<!\d){_IN_SIGNS}"),
    re.compile(r"(?<![\w.,])(?P<h>\d\d?) ?h ?(?P<m>[0-5]\d)(?P<s>)(?P<half>)(?!\w| m)"),
)
_WITH_A_DOT = re.compile(r"(?<![\w.,])(?P<h>[01]?\d|2[0-3])\.(?P<m>[0-5]\d)(?P<s>)(?P<half>)(?= ?(?:h|hod|Uhr|uur)\b)")
_CLOCKS = (re.compile(rf"(?<!\d){_CLOCK}(?!\d){_HALF_DAY}?", re.I), *_STATED_TIMES[1:], _WITH_A_DOT)
_BARE_HOUR = re.compile(r"(?<![\w.:/-])(?P<h>\d\d?)(?:\.(?P<m>[0-5]\d))?(?P<s>)(?P<half>)(?![\d:/]|\.\d|\s?[ap]m\b)")
_OTHER_ZONE = re.compile(r" \(?(?:(?:UTC|GMT) ?[+-]\d|(?:[A-Z]{1,2}[SD]T|[CEW]ET|MES?Z|[CEMP]T|MSK)\b)")
_OFFSET = re.compile(r"([+-]\d\d):?\d\d$")
_LOOSE_DATES = [
    re.compile(rf"(?<!\d){form}")
    for form in (
        r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)(?!\d)",
        r"(?<!/)(?P<d>\d\d?)(?P<either>/)(?P<m>\d\d?)(?![\d/])",
        r"(?<!\.)(?P<d>\d\d?)\. ?(?P<m>\d\d?)(?!\d|\. ?\d{4})",
        r"(?P<d>\d\d?)(?=\.?[^\d\n]{1,6}\d\d?\. ?(?P<m>\d\d?)\.)",  # The start of a range, as in 3 to 7 May.
        r"(?<![-/.:])(?P<d>\d\d?)(?=[^\d\n]{1,10}\d\d?\w{0,2}\.? (?:\w\w )?(?P<month>[^\W\d_]{3,12}))",
    )
]
_LEADING = re.compile(
    r"\s*\[?((?:\d{4}[-/]\d\d[-/]\d\d|\d\d?[./] ?\d\d?[./] ?\d{4}|[^\W\d]{3} {1,2}\d\d?)?[T ]{0,2}"
    r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?|\d{4}-\d\d-\d\d)]?:?\s+"
)


class Stated(NamedTuple):
    start: int
    end: int
    keys: Keys


class Instant(NamedTuple):
    day: date | None
    seconds: float | None
    """Since midnight."""


def stated_dates(text: str, order: Order | None = None) -> Iterator[Stated]:
    for found in dates(text, order):
        written, before = text[found.start : found.end], text[found.start - 1 : found.start]
        is_in_a_code = written[0].isdigit() and re.fullmatch(r"[A-Za-z_/.-]", before)
        if not is_in_a_code and not re.fullmatch(r"\d+\.\d+\.", written):  # That may as well end a sentence.
            years = {day: (day.year, "?") if found.year else ("*",) for day in found.readings}
            keys = frozenset(f"{year}-{day.month}-{day.day}" for day in years for year in years[day])
            yield Stated(found.start, found.end + (text[found.end : found.end + 1] == "T"), keys)


def stated_times(text: str) -> Iterator[Stated]:
    """In a zone that the statement names, only the minutes and seconds can be held to the evidence."""
    for found in (found for pattern in _STATED_TIMES for found in pattern.finditer(text)):
        if int(found["h"]) <= 24:
            seconds = found["s"] and found["s"].zfill(2)
            precisions = (seconds, "-") if seconds == "00" else (seconds or "",)
            hours = ["Z"] if _OTHER_ZONE.match(text, found.end()) else []
            keys = (f"{hour}:{_minutes(found):02}:{end}" for hour in [*hours, *_hours(found)] for end in precisions)
            yield Stated(*found.span(), frozenset(keys))


def evident_dates(text: str, order: Order | None) -> Keys:
    """Each date with its year, or "?" if it has none, and with "*" for a statement that gives none."""
    days = {(d.year if one.year else "?", d.month, d.day) for one in dates(text, order, True) for d in one.readings}
    for found in (found for pattern in _LOOSE_DATES for found in pattern.finditer(text)):
        parts, day = found.groupdict(), int(found["d"])
        for month in months().get(parts["month"].casefold(), ()) if "month" in parts else [int(parts["m"])]:
            if "either" not in parts or order != "month first":
                days.add((parts.get("y") or "?", month, day))
            if "either" in parts and order != "day first":
                days.add(("?", day, month))
    return frozenset(f"{each}-{month}-{day}" for year, month, day in days for each in (year, "*"))


def evident_times(text: str) -> Keys:
    """Each time to the minute, rounded to the minute, and with its seconds, or "-" if it has none.

    One that names its zone also stands in UTC, and with the hour "Z".
    """
    keys = set()
    for found in (found for pattern in (*_CLOCKS, _BARE_HOUR) for found in pattern.finditer(text)):
        seconds, offset = found["s"] and found["s"].zfill(2), _OFFSET.search(found[0])
        hours = _hours(found)
        hours += [(hour - int(offset[1])) % 24 for hour in hours] if offset else []
        has_zone = offset or text.startswith(("Z", " UTC"), found.end()) or _OTHER_ZONE.match(text, found.end())
        for hour in [*hours, "Z"] if has_zone else hours:
            keys |= {f"{hour}:{_minutes(found):02}:{end}" for end in ("", seconds or "-")}
        if seconds and seconds >= "30":
            keys |= {"{}:{:02}:".format(*divmod(hour * 60 + _minutes(found) + 1, 60)) for hour in hours}
    return frozenset(keys)


def dates(text: str, order: Order | None, generously: bool = False) -> Iterator[Date]:
    """Two digits after a month's name are more often a count than a year, as in "on 3 May, 47 failed"."""
    calendar = Calendar(order, _ANY_YEAR)
    for found in calendar.dates(text):
        is_count = len(found.year) == 2 and text[found.end - 3] == " " and re.search(r"[^\W\d]", found.of(text))
        if generously or not is_count:
            yield found
        for shorter in calendar.dates(found.of(text)[:-3]) if is_count else ():
            yield Date(found.start, found.start + shorter.end, shorter.readings)


def instants(line: str, order: Order | None) -> list[Instant]:
    """Each time with the date before it, or else the line's first, and each date that has no time."""
    days, timed, found = list(dates(line, order)), set(), []
    if years := tuple({day.year for one in days if one.year for day in one.readings}):
        days = [one if one.year else _in_year(one, min(years)) for one in days]
    for clock in sorted((clock for pattern in _CLOCKS for clock in pattern.finditer(line)), key=re.Match.start):
        day = next((day for day in reversed(days) if day.start < clock.start()), days[0] if days else None)
        seconds = _hours(clock)[0] * 3600 + _minutes(clock) * 60 + int(clock["s"] or 0)
        fraction = re.search(r":\d\d:\d\d[.,](\d+)", clock[0])
        found.append(Instant(day.readings[0] if day else None, seconds + float(f"0.{fraction[1] if fraction else 0}")))
        timed.add(day)
    return found + [Instant(reading, None) for day in days if day not in timed for reading in day.readings]


def leading(line: str) -> tuple[str, str]:
    """The moment with which a line of a log begins, if any, and the rest of it."""
    found = _LEADING.match(line)
    return (found[1].strip(), line[found.end() :]) if found else ("", line)


def _in_year(found: Date, year: int) -> Date:
    return Date(
        found.start, found.end, tuple(date(year, day.month, 1) + timedelta(day.day - 1) for day in found.readings)
    )


def _minutes(found: re.Match[str]) -> int:
    return int(found["m"] or 0)


def _hours(found: re.Match[str]) -> list[int]:
    hour, half = int(found["h"]), (found["half"] or "").lower()
    if half:
        return [hour % 12 + (12 if half == "p" else 0)]
    return [hour, hour + 12] if len(found["h"]) == 1 else [hour]
