"""The numbers of a statement or of its evidence, each with the words around it that say what it is of."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from activities.evidence import moments
from activities.evidence.amounts import Amount, Mark, amounts
from activities.evidence.languages import UNSPACED
from activities.evidence.literals import TAKEN, Passage
from activities.evidence.units import DURATION, SCALE, WORD, Unit, units

_AFTER = re.compile(rf"(?:(?: ?[-\u2013] ?\d[\d.,]*)?[ \xa0\u202f-]?((?>{WORD.pattern}))(?![=_]))?")
_BEFORE = re.compile(r"[\W_]{0,3}([^\W\d_]+)")
"""It is matched backwards."""
_ON_LETTERS, _IN_A_DURATION = re.compile(r"[A-Za-z]\Z"), re.compile(r"\d(?:min|[dhms])\Z")
_YEAR = re.compile(r"(?:19|20)\d\d")
_JOINED = re.compile(r"\.?,? ?(?:[^\W\d]{1,3} )?")
_IN_A_NAME = re.compile(rf"(?:[^\W\d_{UNSPACED}][-_/.#\[]?|[\w{TAKEN}]:|\d[-/])\Z")
_AS_A_DAY = re.compile(rf"st|nd|rd|th|er|º| ?[日月일월/]|\.[^\d]|[^\d]{{1,7}}{TAKEN}")
_NUMBERING = re.compile(r"(?<!\S)(?:\(\d\)|\d\)|\[\d{1,2}])(?= [^\W\d])|(?<!\d)24/7(?!\d)")
_COLUMNS = re.compile(r"\d{3}(?: [1-9]\d\d)+")
"""One number, or two side by side, such as a status and a size in a web server's log."""


@dataclass(frozen=True)
class Figure:
    written: str
    values: tuple[Decimal, ...]
    word: str = ""
    """The one that follows it, in lower case, which may be its unit."""
    label: str = ""
    """The one before it."""
    is_name: bool = False
    """Whether it only names something, as a port or a year does. Nothing is derived from it."""
    may_be_day: bool = False
    is_exact: bool = False
    """Whether it is a value of its own, which nobody would round to a whole number or give without its sign."""
    only_copied: bool = False
    """Whether a search may find it only as it is, and not rounded."""
    column: int = field(default=0, compare=False)
    start: int = field(default=0, compare=False)
    end: int = field(default=0, compare=False)

    @property
    def units(self) -> frozenset[Unit]:
        return units(self.word)

    @property
    def halves(self) -> list["Figure"]:
        """The numbers that it may as well be, side by side."""
        parts = self.written.split() if _COLUMNS.fullmatch(self.written) else []
        return [Figure(part, (Decimal(part),)) for part in parts]

    @property
    def is_year(self) -> bool:
        return bool(_YEAR.fullmatch(self.written))


def stated(text: str, mark: Mark | None = None, *, is_value: bool = False) -> Iterator[Figure]:
    """Those of a text that has had its literals taken out. One that hangs on letters, as in Q3, is none."""
    text = _NUMBERING.sub(TAKEN, text)
    for amount in amounts(text, mark):
        before = text[max(amount.start - 4, 0) : amount.start]
        if not _ON_LETTERS.search(before) or _IN_A_DURATION.search(before):
            may_be_day = before.endswith("/") or bool(_AS_A_DAY.match(text, amount.end))
            is_exact = is_value and amount.end - amount.start == len(text.strip())
            yield _figure(text, amount, before.endswith(f"{TAKEN}:"), may_be_day=may_be_day, is_exact=is_exact)


def evident(passage: Passage) -> Iterator[Figure]:
    text, habits = passage.text, passage.habits
    dated: set[int] | None = None
    for amount in amounts(text, habits.mark, in_cells=habits.in_cells):
        before, length = text[max(amount.start - 500, 0) : amount.start], amount.end - amount.start
        is_name = bool(_IN_A_NAME.search(before[-2:]))
        if length == 1 and _ON_LETTERS.search(before[-1:]) and not WORD.match(text, amount.end):
            continue
        if length < 3:
            if dated is None:
                worded = (day for day in moments.dates(text, None) if WORD.search(day.of(text)))
                spans = (found[:2] for found in moments.stated_times(text))
                dated = {at for span in (*((day.start, day.end) for day in worded), *spans) for at in range(*span)}
            if amount.start in dated:
                continue
        column = sum(map(before.rpartition("\n")[2].count, ",|;\t" if habits.in_cells else "|;\t"))
        yield (figure := _figure(text, amount, is_name, column=column))
        yield from figure.halves if habits.mark != "," else ()


def compounds(figures: Sequence[Figure], text: str) -> Iterator[tuple[Figure, list[Figure]]]:
    """Numbers that together are one, as in 1 h 23 min: that one, in the last of its units, and its parts."""
    whole, parts = None, []
    for figure in figures:
        if whole and (joined := _joined(whole, figure, text)):
            whole, parts = joined, [*parts, figure]
            yield whole, parts
        else:
            whole, parts = figure, [figure]


def _joined(first: Figure, second: Figure, text: str) -> Figure | None:
    is_next = first.word and first.end <= second.start and _JOINED.fullmatch(text, first.end, second.start)
    for large in sorted(first.units) if is_next else ():
        smaller = [unit.size for unit in second.units if unit.kind == large.kind and unit.size < large.size]
        if not smaller and large.kind == SCALE and re.match(f"[{UNSPACED}]", first.word):
            smaller = [Decimal(1)]
        if smaller and large.kind in (DURATION, SCALE):
            value = first.values[0] * (large.size // max(smaller)) + second.values[0]
            written = text[first.start : second.start] + second.written
            return replace(first, written=written, values=(value,), word=second.word, end=second.end)
    return None


def _figure(text: str, amount: Amount, is_name: bool, **more: Any) -> Figure:
    written, after = text[amount.start : amount.end], _AFTER.match(text, amount.end)
    before = _BEFORE.match(text[max(amount.start - 24, 0) : amount.start][::-1])
    assert after
    return Figure(
        written=written,
        values=amount.readings,
        word=(after[1] or "").casefold(),
        label=before[1][::-1].casefold() if before else "",
        is_name=is_name or bool(_YEAR.fullmatch(written)),
        start=amount.start,
        end=after.end(),
        **more,
    )
