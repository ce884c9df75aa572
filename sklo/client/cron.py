"""Where Temporal reads a cron line otherwise than cron does."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import product
from zoneinfo import ZoneInfo

from temporalio.client import ScheduleCalendarSpec, ScheduleRange

from sklo.errors import SkloError

HELP = 'Give minute, hour, day, month and weekday, such as "0 3 * * *", or a word such as "@daily".'
_DAYS_AHEAD = 12 * 366
"""Long enough for a date to meet each weekday."""


def for_temporal(line: str) -> list[str]:
    """Cron runs on the day *or* the weekday if both are given. Temporal wants both, unless each has its own line."""
    fields = line.partition("#")[0].split()
    if line.lstrip().startswith("@"):
        return [line]
    if len(fields) != 5:
        raise SkloError(f"--cron {line[:100]!r} has {len(fields)} fields. {HELP}")
    minute, hour, day, month, weekday = fields
    if day[0] in "*?" or weekday[0] in "*?":
        return [line]
    return [f"{minute} {hour} {day} {month} *", f"{minute} {hour} * {month} {weekday}"]


def check_clock_changes(line: str, zone: str, calendars: Sequence[ScheduleCalendarSpec]) -> None:
    """Cron runs a job of a fixed time once on such a day. Temporal would skip it, or run it twice."""
    if line.strip() == "@hourly" or any(field.startswith("*") for field in line.split()[:2]):
        return
    for day, calendar in product(_days_of_change(clock := ZoneInfo(zone)), calendars):
        parts = {"day_of_month": day.day, "month": day.month, "day_of_week": day.isoweekday() % 7}
        if all(value in _values(getattr(calendar, part)) for part, value in parts.items()):
            for hour, minute in product(_values(calendar.hour), _values(calendar.minute)):
                due = datetime.combine(day, time(hour, minute), clock)
                if due.utcoffset() != due.replace(fold=1).utcoffset():
                    raise SkloError(
                        f"--cron {line[:100]!r} is refused: on {day} the clocks in {zone} change at {due:%H:%M}, "
                        "so that run would be lost or doubled. Choose another hour, or --timezone UTC."
                    )


def _days_of_change(clock: ZoneInfo) -> Iterator[date]:
    today = datetime.now(clock).date()
    for day in (today + timedelta(ahead) for ahead in range(_DAYS_AHEAD)):
        start, end = datetime.combine(day, time.min, clock), datetime.combine(day, time.max.replace(fold=1), clock)
        if start.utcoffset() != end.utcoffset():
            yield day


def _values(ranges: Sequence[ScheduleRange]) -> list[int]:
    return [value for one in ranges for value in range(one.start, max(one.start, one.end) + 1, one.step or 1)]
