"""Whether a duration lies between two moments of some lines, or a moment lies a duration away from one."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import combinations

from activities.evidence import moments
from activities.evidence.arithmetic import Pool, roundings
from activities.evidence.figures import Figure
from activities.evidence.languages import months
from activities.evidence.literals import Literal, Passage
from activities.evidence.moments import DAY_SECONDS, Instant
from activities.evidence.units import DURATION

_MOST_MOMENTS = 8
"""Among more, some two are any number of minutes apart. Then only the first and the last count."""
_MOST_DURATIONS = 8
_ELAPSED = re.compile(r"(\d+)(?::| ?h ?)(\d\d)(?::(\d\d))?")
_MONTH = 2_629_800


class Timeline:
    def __init__(self, pool: Pool, stated: Sequence[Literal]) -> None:
        """`stated` are the statement's own times and dates that the evidence holds."""
        self.pool, self.stated = pool, stated

    def lasts(self, figure: Figure) -> str | None:
        """A duration is as often rounded down, and days are also counted with both ends."""
        for size in (unit.size for unit in figure.units if unit.kind == DURATION):
            for rounding in roundings(figure):
                for seconds, how in self._spans:
                    span = Decimal(str(seconds)) / size
                    if span and (rounding.covers(span) or int(span) == rounding.value > 0):
                        return how
        return None

    def has(self, literal: Literal) -> bool:
        """A duration that is written like a time, or a moment that one of the durations leads to."""
        if literal.kind == "time" and (parts := _ELAPSED.fullmatch(literal.written)):
            large, small = int(parts[1]), int(parts[2])
            meant = {large * 3600 + small * 60 + int(parts[3] or 0), *([] if parts[3] else [large * 60 + small])}
            if any(round(seconds) in meant for seconds in (*(span for span, _ in self._spans), *self._lengths)):
                return True
        return literal.kind in ("time", "date") and self._shifted.holds(literal)

    def names(self, figure: Figure) -> bool:
        """Whether it is a part of a moment: a year, the day of "the 14th", or the hour of "14 Uhr" or "14.30"."""
        days = [instant.day for instant in self._instants if instant.day]
        clocks = [divmod(int(i.seconds) // 60, 60) for i in self._instants if i.seconds is not None]
        parts = {str(day.year) for day in days}
        if figure.may_be_day:
            parts |= {str(part) for day in days for part in (day.day, day.month, f"{day.day}.{day.month}")}
        parts |= {str(day.day) for day in days if day.month in months().get(figure.word, ())}
        parts |= {f"{hour}.{minute:02}" for hour, minute in clocks}
        if figure.word.startswith(("時", "时", "点", "시")):
            parts |= {str(each) for hour, _ in clocks for each in (hour, hour % 12)}
        elif figure.word not in ("st", "nd", "rd", "th"):
            parts |= {str(hour) for hour, minute in clocks if not minute}
        return re.sub(r"(?<![\d.])0(?=\d)", "", figure.written) in parts

    @cached_property
    def _instants(self) -> list[Instant]:
        lines = ((line, passage.habits) for passage in self.pool.passages for line in passage.text.split("\n"))
        return list(dict.fromkeys(found for line, habits in lines for found in moments.instants(line, habits.order)))

    @cached_property
    def _ends(self) -> list[list[Instant]]:
        own = [found for literal in self.stated for found in moments.instants(literal.written, None)]
        cited = self._instants
        return [own[:_MOST_MOMENTS], cited if len(cited) <= _MOST_MOMENTS else [cited[0], cited[-1]]]

    @cached_property
    def _spans(self) -> list[tuple[float, str]]:
        pairs = (pair for ends in self._ends for pair in combinations(ends, 2))
        spans = [(span, f"from {_written(a)} to {_written(b)}") for a, b in pairs for span in _between(a, b)]
        clocks = [i.seconds for i in self._ends[1] if not i.day and i.seconds and i.seconds < 3600]
        return spans + [(seconds, "a time that is given as a clock shows it") for seconds in clocks]

    @cached_property
    def _lengths(self) -> list[float]:
        """The durations that the lines or the statement give, in seconds."""
        given = ((figure, unit) for figure in self.pool.figures if not figure.is_name for unit in figure.units)
        lengths = (float(figure.values[0] * unit.size) for figure, unit in given if unit.kind == DURATION)
        return [length for length in lengths if 1 <= length < 1200 * _MONTH][:_MOST_DURATIONS]

    @cached_property
    def _shifted(self) -> Passage:
        steps = [way * length for length in self._lengths for way in (1, -1)]
        return Passage("\n".join(_moved(start, step) for start in self._ends[1] for step in steps))


def _between(first: Instant, second: Instant) -> Iterator[float]:
    days = (second.day - first.day).days if first.day and second.day else None
    if days:
        yield abs(days) * DAY_SECONDS
    if first.seconds is None or second.seconds is None:
        yield from [(abs(days) + 1) * DAY_SECONDS] if days else []
        return
    for apart in (second.seconds - first.seconds, (second.seconds // 60 - first.seconds // 60) * 60):
        yield abs(apart + (days or 0) * DAY_SECONDS)
        if days is None and abs(apart) > DAY_SECONDS / 2:
            yield DAY_SECONDS - abs(apart)


def _moved(start: Instant, seconds: float) -> str:
    if start.day and not seconds % _MONTH:
        year, month = divmod(start.day.year * 12 + start.day.month - 1 + int(seconds / _MONTH), 12)
        day = date(year, month + 1, 1) + timedelta(start.day.day - 1)
        return f"{day} {day - timedelta(1)}"  # A term ends on the day before.
    days, clock = divmod((start.seconds or 0) + seconds, DAY_SECONDS)
    return _written(Instant(start.day and start.day + timedelta(days), None if start.seconds is None else clock))


def _written(instant: Instant) -> str:
    clock = "" if instant.seconds is None else str(timedelta(seconds=int(instant.seconds))).zfill(8)
    return f"{instant.day or ''} {clock}".strip()
