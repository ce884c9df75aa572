"""What a column's cells are: numbers or dates, however they are dressed, or else text."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial
from typing import Literal

from activities.tools.tables.statement import identifier, literal
from sklo.text import one_line

Cell = str | float
"""A float is a workbook's own number, which needs no reading."""
Kind = Literal["number", "date", "text"]

_DASHES = "-\u2212\u2013\u2014"
_NO_VALUE = frozenset({"", *_DASHES, "--", "?", ".", "n/a", "na", "#n/a", "nan", "null", "none", "\\n"})
_CURRENCY = r"[A-Z]{0,2}[$¢£¥\u20a0-\u20bf]"
_DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[{_DASHES}+])?(?:(?P<before>{_CURRENCY}|[A-Z]{{3}}(?=\s.*[.,]))\s?)?(?P<late>[{_DASHES}])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'\u2019\s]*[0-9])?(?:[eE][+-][0-9]{1,2})?)(?:\.|[.,]-|(?P<last>-))?"
    rf"(?P<after>\s?(?:%|{_CURRENCY})|\s[^\W\d][\w/]{{0,7}}\.?)?(?(open)\))"
)
_DIGITS = {
    mark: re.compile(
        rf"(?P<whole>0|[1-9]\d{{0,17}}|[1-9]\d{{0,2}}(?:(?:,\d\d)*[{other}'\u2019\s]\d{{3}}){{1,5}})?"
        rf"(?P<rest>[{mark}]\d+)?(?P<power>[eE].*)?"
    )
    for mark, other in (".,", ",.")
}
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_NUMBER_FIRST = re.compile(r"\W{0,2}\d")
_DURATION = re.compile(r"\d+(:\d\d)+(\.\d+)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?")
_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d. %m. %Y", "%d.%m.%y", "%d-%b-%Y", "%d-%b-%y"),
    *("%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%B %d %Y", "%b %d %Y"),
)
_DAY_FIRST, _MONTH_FIRST = ("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"), ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_EXACT_PLACES = 6
_EXAMPLES = 200


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    type: str
    """DuckDB's."""
    note: str = ""
    """What someone who uses the column has to know about how it was read."""
    measure: str | None = None
    """For text that mostly holds numbers, durations or dates: SQL that gives those, and NULL for the other cells."""
    read: Callable[[Cell], object] = field(default=str, compare=False)


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def trimmed(cell: Cell) -> Cell:
    """A cell as it would be typed into a query: no padding, plain spaces, and accents joined to their letters."""
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip() if isinstance(cell, str) else cell


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.lower() in _NO_VALUE


def number(cell: Cell, mark: str) -> tuple[Decimal, str] | None:
    """A cell's number and its unit, if `mark` is the decimal mark. A code such as 007 or +421905123456 is none."""
    if not isinstance(cell, str):
        return Decimal(text_of(cell)), ""
    if not cell.isascii():
        cell = cell.translate(_FULL_WIDTH)
    if not (found := _DRESSED.fullmatch(cell)) or not (digits := _DIGITS[mark].fullmatch(found["digits"])):
        return None
    whole = "".join(filter(str.isdigit, digits["whole"] or "0"))
    if found["sign"] == "+" and len(whole) > 9:
        return None
    value = Decimal(whole + (digits["rest"] or "").replace(",", ".") + (digits["power"] or ""))
    negative = found["open"] or found["late"] or found["last"] or found["sign"] not in (None, "+")
    return -value if negative else value, f"{found['before'] or ''}{found['after'] or ''}".strip()


class _Dates:
    """Reads dates in any of some patterns, and tries first the one that fitted last."""

    def __init__(self, days: Iterable[str]) -> None:
        self.patterns = [day + time for time in _TIMES for day in days]
        self.pattern = self.patterns[0]

    def __call__(self, cell: Cell) -> datetime | None:
        if not isinstance(cell, str) or not 6 <= len(cell) <= 40 or not any(map(str.isdigit, cell)):
            return None
        if _ISO.fullmatch(cell):
            with suppress(ValueError, OverflowError):
                found = datetime.fromisoformat(cell)
                return found.astimezone(UTC).replace(tzinfo=None) if found.tzinfo else found
        for pattern in (self.pattern, *self.patterns):
            with suppress(ValueError):
                found, self.pattern = datetime.strptime(cell, pattern), pattern
                return found
        return None


def is_value(cell: Cell) -> bool:
    """Whether a cell is a number or a date in any spelling."""
    return bool(number(cell, ".") or number(cell, ",") or _Dates((*_DAYS, *_DAY_FIRST, *_MONTH_FIRST))(cell))


@dataclass
class _Numbers:
    """What has been seen of a column that is numbers so far, under one decimal mark."""

    units: set[str] = field(default_factory=set)
    places: int = 0
    largest: Decimal = Decimal(0)

    def takes(self, found: tuple[Decimal, str] | None) -> bool:
        if found is None:
            return False
        value, unit = found
        if value:
            self.units.add(unit)
        self.places, self.largest = max(self.places, -int(value.as_tuple().exponent)), max(self.largest, abs(value))
        return len(self.units) < 2 or re.fullmatch(_CURRENCY, "".join(self.units)) is not None

    @property
    def type(self) -> str:
        if self.places > _EXACT_PLACES or self.largest >= 10**18:
            return "DOUBLE"
        return f"DECIMAL(38,{self.places})" if self.places else "BIGINT"


class Profile:
    """The readings that fit every cell of a column so far."""

    def __init__(self) -> None:
        self.examples: list[Cell] = []
        self.marks = {".": _Numbers(), ",": _Numbers()}
        self.dates = [_Dates((*_DAYS, *_DAY_FIRST)), _Dates((*_DAYS, *_MONTH_FIRST))]
        self.has_times = self.has_gaps = self.is_filled = False
        self.two_ways: str | None = None
        """A cell that two readings take differently."""

    def add(self, cells: Iterable[Cell]) -> None:
        for cell in dict.fromkeys(cells):
            self.is_filled |= cell != ""
            if is_missing(cell):
                self.has_gaps = True
                continue
            if len(self.examples) < _EXAMPLES:
                self.examples.append(cell)
            elif not self.marks and not self.dates:
                return
            numbers = {mark: number(cell, mark) for mark in self.marks}
            self.marks = {mark: seen for mark, seen in self.marks.items() if seen.takes(numbers[mark])}
            dates = {reader: date for reader in self.dates if (date := reader(cell))}
            self.dates = list(dates)
            self.has_times |= any(date.time() != datetime.min.time() for date in dates.values())
            if len({numbers[mark] for mark in self.marks}) > 1 or len(set(dates.values())) > 1:
                self.two_ways = self.two_ways or text_of(cell)

    def column(self, name: str, usual_mark: str) -> Column:
        """`usual_mark` is the file's decimal mark, which decides where this column's own cells don't."""
        if self.examples and self.marks:
            return self._numbers(name, usual_mark if usual_mark in self.marks else next(iter(self.marks)))
        if self.examples and self.dates and not (len(self.dates) > 1 and self.two_ways):
            return self._dates(name)
        if self.examples and self.dates:
            ways = " or ".join(f"strptime({identifier(name)}, {literal(way.pattern)})" for way in self.dates)
            note = f"{identifier(name)} sorts as text: {self.two_ways} may have the day or the month first. Use {ways}."
            return Column(name, "text", "VARCHAR", note, read=text_of)
        return text_column(name, self.examples, usual_mark)

    def _numbers(self, name: str, mark: str) -> Column:
        seen, notes = self.marks[mark], []
        if unit := "".join(seen.units):
            notes.append(f"{identifier(name)} is in {unit}.")
        if self.has_gaps:
            notes.append(f"{identifier(name)} has no value in some rows.")
        if len(self.marks) > 1 and self.two_ways:
            notes.append(f"In {identifier(name)}, {self.two_ways} is taken as {_value(self.two_ways, mark)}.")
        return Column(name, "number", seen.type, " ".join(notes), read=partial(_value, mark=mark))

    def _dates(self, name: str) -> Column:
        reader, example, note = self.dates[0], text_of(self.examples[0]), ""
        date = reader(example)
        if date and (f"{date:%Y}" not in example or re.search(r":\d\d.*[+-]\d\d:?\d\d$", example)):
            note = f"In {identifier(name)}, {example} is taken as {str(date).removesuffix(' 00:00:00')}."
        if self.has_times:
            return Column(name, "date", "TIMESTAMP", note, read=reader)
        return Column(name, "date", "DATE", note, read=lambda cell: (found := reader(cell)) and found.date())


def _value(cell: Cell, mark: str) -> Decimal | None:
    return found[0] if (found := number(cell, mark)) else None


def text_column(name: str, examples: list[Cell], mark: str = ".") -> Column:
    """A column of text, with a warning if it could be taken for numbers or dates."""
    texts, quoted = [text_of(cell) for cell in examples if not is_missing(cell)], identifier(name)
    dates = _Dates(_DAYS)
    readings: list[tuple[Callable[[str], object], Callable[[], str]]] = [
        (_ISO.fullmatch, lambda: f"try_cast({quoted} as timestamptz)::timestamp"),
        (dates, lambda: f"try_strptime({quoted}, {literal(dates.pattern)})"),
        (_DURATION.match, lambda: f"seconds({quoted})"),
        (_NUMBER_FIRST.match, lambda: f"number({quoted})" if mark == "." else f"number({quoted}, mark := ',')"),
    ]
    for fits, sql in readings:
        odd = [text for text in texts[:40] if not fits(text)]
        if texts and len(odd) * 2 <= len(texts[:40]):
            example = literal(one_line((odd or [text for text in texts if not number(text, mark)] or texts)[0], 30))
            note = f"{quoted} holds text such as {example}, so it sorts as text. {sql()} gives its values."
            return Column(name, "text", "VARCHAR", note, sql(), text_of)
    return Column(name, "text", "VARCHAR", read=text_of)
