"""Whether a number is copied from some lines, or follows from them in one step.

The more numbers the lines hold, the more of their sums fit by chance. So a number with few digits must come from
few numbers, or from two of a kind.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import combinations, product
from weakref import WeakKeyDictionary

from activities.evidence import figures
from activities.evidence.amounts import in_words
from activities.evidence.figures import Figure
from activities.evidence.languages import UNSPACED
from activities.evidence.literals import Passage
from activities.evidence.units import SCALE, SHARE, SIZES, Unit, units

_ONE, _CENT = Decimal(1), Decimal("0.01")
_MOST_OPERANDS = {1: 4, 2: 8}
"""By the significant digits of a result, among how many numbers any two may make it."""
_OPERANDS_AT_ALL = 40
_TELLING_DIGITS = 3
"""Two numbers with so many don't make a short one exactly by chance."""
_PERIODS = (12, 52, 365)
"""What turns a rate for a year into one for a month, a week or a day."""
_ROUGHEST = Decimal("0.1")
"""How far off a number that ends in zeros may be."""
_IN_A_HEADER = [_ONE / size for size in (*SIZES[SCALE], *SIZES["digital"])]
"""The changes of unit that a table's header may name for its cells."""
_LARGE = (SHARE, "digital")
"""The kinds whose units are so far from one that no number fits them by chance."""
_MOST_IN_WORDS = 100
_OFTEN_IN_WORDS = frozenset(map(Decimal, range(2, 21)))
_read: WeakKeyDictionary[Passage, list[Figure]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Rounding:
    """What a written number may stand for."""

    value: Decimal
    low: Decimal
    high: Decimal
    digits: int

    @classmethod
    def of(cls, value: Decimal, *, is_exact: bool = False) -> "Rounding":
        size, exponent = abs(value), int(value.as_tuple().exponent)
        digits = "".join(map(str, size.as_tuple().digits))
        zeros = len(digits) - len(digits.rstrip("0")) if exponent >= 0 and size else 0
        half = Decimal(0) if is_exact and exponent >= 0 else Decimal(5).scaleb(exponent - 1)
        low, high = size - half, size + half
        if zeros and not is_exact:
            step = _ONE.scaleb(zeros)
            low, high = max(size - step / 2, size * (1 - _ROUGHEST)), min(size + step - half, size * (1 + _ROUGHEST))
        return cls(value, low, high, len(digits) - zeros)

    def covers(self, size: Decimal) -> bool:
        return self.low <= size <= self.high


def roundings(figure: Figure) -> list[Rounding]:
    return [Rounding.of(value, is_exact=figure.is_exact or figure.is_name) for value in figure.values]


class Pool:
    """The numbers of some passages, and of statements that are known to be right."""

    def __init__(self, passages: Sequence[Passage], known: Sequence[Figure] = ()) -> None:
        self.passages, self.known = passages, known

    def has(self, figure: Figure) -> bool:
        """Whether it stands here, in digits or in words, and in no other unit of the same kind."""
        for value in figure.values:
            for source in self._by_size.get(abs(value), ()):
                is_alike = not figure.word or source.word in ("", figure.word) or _ONE in _factors(figure, source)
                if is_alike and _has_sign(figure, value, source):
                    return True
        return False

    def has_in_words(self, figure: Figure) -> bool:
        if not self.passages or not figure.written.isdecimal() or int(figure.written) > _MOST_IN_WORDS:
            return False
        spellings = "|".join(map(_inflected, _in_words(int(figure.written), figure.may_be_day)))
        word = re.compile(rf"(?<![^\W{UNSPACED}])(?:{spellings})(?![^\W{UNSPACED}])", re.I)
        return any(word.search(passage.text) for passage in self.passages)

    def rounded(self, figure: Figure) -> Figure | None:
        """A number of which it is a rounding, in the same unit or in another."""
        if figure.is_name or not (sizes := self._sizes):
            return None
        for rounding in roundings(figure):
            for factor in _all_factors(figure.units):
                at = bisect_left(sizes, rounding.low / factor * Decimal("0.999999"))
                for size in sizes[at : at + 20]:
                    if size * factor > rounding.high + _CENT:
                        break
                    if found := next((s for s in self._by_size[size] if not s.is_name and _gives(s, figure)), None):
                        return found
        return None

    def combined(self, figure: Figure) -> str | None:
        """How two of the numbers, or all of one kind, make it."""
        digits = _digits(figure)
        operands = [one for one in self.figures if not one.is_name and one.values[0]]
        if not operands or (figure.is_name and not figure.is_year):
            return None
        is_few = len(operands) - len(self.known) <= _MOST_OPERANDS.get(digits, _OPERANDS_AT_ALL)
        for one in operands if is_few else ():
            for own, value in product(figure.values, one.values):
                others = {"*": own / value, "+": own - value, "-": value - own, "/": own and value / own}
                for sign, other in others.items():
                    if other in _OFTEN_IN_WORDS and self.has_in_words(Figure(str(int(other)), ())):
                        return f"{one.written} {sign} {int(other)}"
        for one in operands[:_OPERANDS_AT_ALL] if digits > 1 else ():
            for sign, times in product("*/", _PERIODS) if _digits(one) > 1 else ():
                made = tuple(value * times if sign == "*" else value / times for value in one.values)
                if _is_exactly(Figure("", made), figure):
                    return f"{one.written} {sign} {times}"
        for first, second in combinations(operands[:_OPERANDS_AT_ALL], 2):
            may_round = is_few or bool(_kinds(first) & _kinds(second)) or second in self.known
            if may_round or _are_telling(first, second):
                for how, result in _results(first, second, figure, digits, len(operands) < 4):
                    if _gives(result, figure, is_made=True) and (may_round or _is_exactly(result, figure)):
                        return how
        by_kind: dict[object, list[Figure]] = defaultdict(list, {None: [one for one in self.known if not one.is_name]})
        for one in operands[len(by_kind[None]) :]:
            for kind in _kinds(one):
                by_kind[kind].append(one)
        for group in (group for group in by_kind.values() if len(group) > 1):
            totals = tuple(sum((one.values[reading] for one in group), Decimal(0)) for reading in (0, -1))
            for how, count in (("sum", 1), ("mean", len(group)))[: 1 + (digits > 1)]:
                if _gives(replace(group[0], values=tuple(total / count for total in totals)), figure, is_made=True):
                    return f"the {how} of {len(group)} numbers"
        return None

    @cached_property
    def figures(self) -> list[Figure]:
        return [*self.known, *(figure for passage in self.passages for figure in _figures_of(passage))]

    @cached_property
    def _by_size(self) -> dict[Decimal, list[Figure]]:
        found = defaultdict(list)
        for figure in self.figures:
            for value in figure.values:
                found[abs(value)].append(figure)
        return found

    @cached_property
    def _sizes(self) -> list[Decimal]:
        return sorted(self._by_size)


def _digits(figure: Figure) -> int:
    return max(rounding.digits for rounding in roundings(figure))


def _are_telling(*operands: Figure) -> bool:
    return min(map(_digits, operands)) >= _TELLING_DIGITS


def _is_exactly(result: Figure, figure: Figure) -> bool:
    sizes = {_ONE, *(unit.size for unit in figure.units if unit.kind == SCALE)}
    return any(abs(value) == abs(own) * size for value, own, size in product(result.values, figure.values, sizes))


def _figures_of(passage: Passage) -> list[Figure]:
    if passage not in _read:
        found = list(figures.evident(passage))
        _read[passage] = [*found, *(whole for whole, _ in figures.compounds(found, passage.text))]
    return _read[passage]


def _in_words(number: int, or_ordinal: bool) -> list[str]:
    """Without the shortest, each of which is a common word somewhere."""
    spelt = in_words(number) | (in_words(number, as_ordinal=True) if or_ordinal else frozenset())
    return [word for word in spelt if len(word) > 2 or re.match(f"[{UNSPACED}]", word)]


def _inflected(word: str) -> str:
    """A pattern that also finds a long numeral in a Slavic case, as tridsiatich is of tridsať."""
    return re.escape(word) + (rf"|{re.escape(word[:-2])}\w{{1,5}}(?:ch|mi)" if len(word) > 6 else "")


def _has_sign(figure: Figure, value: Decimal, source: Figure) -> bool:
    """In a sentence a word may carry the sign, as in "a loss of 120"."""
    return any(value * each >= 0 for each in source.values) or (value > 0 and not figure.is_exact)


@lru_cache(maxsize=256)
def _all_factors(own: frozenset[Unit]) -> list[Decimal]:
    """All that `_factors` may give for a figure in these units."""
    scales = {*SIZES[SCALE], Decimal(10**4), Decimal(10**8)}
    changes = {size / unit.size for unit in own for size in (scales if unit.kind == SCALE else SIZES[unit.kind])}
    return [_ONE, *sorted({_CENT, *_IN_A_HEADER, *scales, *changes} - {_ONE})]


def _factors(figure: Figure, source: Figure) -> dict[Decimal, bool]:
    """By what the source may be multiplied to be in the figure's unit, and whether that is more than a guess."""
    own, other = figure.units, source.units
    if common := {theirs.size / ours.size: True for ours in own for theirs in other if ours.kind == theirs.kind}:
        return common
    named = units(source.label) if len(source.label) > 1 else ()  # As in took_ms=1200.
    is_bare = not source.word and not named
    factors = dict.fromkeys([] if own else [_CENT, *_IN_A_HEADER], False)
    factors |= {size / ours.size: False for ours in own if is_bare for size in SIZES[ours.kind] if size <= ours.size}
    factors |= {theirs.size / ours.size: True for ours in own for theirs in named if ours.kind == theirs.kind}
    factors |= {theirs.size: True for theirs in other if theirs.kind == SCALE}
    factors |= {_ONE / ours.size: True for ours in own if ours.kind == SCALE or (is_bare and ours.kind in _LARGE)}
    return factors | {_ONE: True}


def _gives(source: Figure, figure: Figure, *, is_made: bool = False) -> bool:
    """A change of unit that is only a guess must fit exactly, or to two digits. None is guessed for a result."""
    kinds = [{unit.kind for unit in one.units} for one in (source, figure)]
    if all(kinds) and kinds[0].isdisjoint(kinds[1]) and SCALE not in kinds[0] | kinds[1]:
        return False
    for factor, is_plain in _factors(figure, source).items():
        for rounding in roundings(figure):
            if (is_made and not is_plain) or not (is_made or _has_sign(figure, rounding.value, source)):
                continue
            for size in (abs(value) * factor for value in source.values):
                is_same = abs(size - abs(rounding.value)) < Decimal("1e-15")
                is_near = rounding.covers(size)
                if factor == _CENT and not is_plain:  # Only money is given in hundredths, and never rounded.
                    is_same, is_near = is_same and rounding.value.as_tuple().exponent in (0, -2), False
                if is_plain and (is_same or is_near):
                    return True
                if (is_same and figure.units) or (rounding.digits > 1 and (is_same or is_near)):
                    return True
    return False


def _kinds(figure: Figure) -> set[tuple[str, object]]:
    named = {"label": figure.label, "word": figure.word, "column": figure.column}
    return {(what, which) for what, which in named.items() if which}


def _results(
    first: Figure, second: Figure, wanted: Figure, digits: int, is_alone: bool
) -> Iterator[tuple[str, Figure]]:
    """Products and quotients lie everywhere, so they must fit several digits, or be exact and the only pair."""
    word, ratios = first.word or second.word, {_ONE}
    if first.word and second.word and first.word != second.word:
        ratios = {a.size / b.size for a in first.units for b in second.units if a.kind == b.kind} or ratios
        word = second.word
    is_converted = ratios != {_ONE}
    ours, theirs = ({unit.size for unit in one.units if unit.kind == SCALE} for one in (first, second))
    if bool(ours) != bool(theirs) and "m" not in (first.word, second.word):  # That is as often a metre or a minute.
        ratios, word = ours or {1 / size for size in theirs}, second.word
    is_alike = is_alone or bool(_kinds(first) & _kinds(second))
    is_share = any(unit.kind == SHARE for unit in wanted.units)
    if is_converted and digits > 2:  # The second word may name a rate, as in 8 hours at 14.50 an hour.
        yield (
            f"{first.written} * {second.written}",
            Figure("", tuple(a * b for a in first.values for b in second.values)),
        )
    for one, other in ((a * ratio, b) for a in first.values for b in second.values for ratio in ratios if a and b):
        named = {"+": one + other, "-": one - other}
        for sign, value in named.items():
            yield f"{first.written} {sign} {second.written}", Figure("", (value,), word, first.label)
        if is_share and "%" not in (first.word, second.word):
            shares = (one / other, other / one, 1 - one / other, 1 - other / one)
            yield f"{first.written} against {second.written}", Figure("", tuple(100 * s for s in shares), "%")
        elif digits > 1 or is_alone or wanted.word == "x" or _are_telling(first, second):
            times = one * other / (100 if "%" in (first.word, second.word) else 1)
            for sign, value in (("*", times), ("/", one / other), ("/", other / one)):
                may_round = digits > 2 or wanted.word == "x" or (digits == 2 and sign == "/" and is_alike)
                if (may_round and (sign == "*" or value > 1)) or _is_exactly(Figure("", (value,)), wanted):
                    yield f"{first.written} {sign} {second.written}", Figure("", (value,))
