"""What a random sample of the items that passed unseen shows of the rest."""

import math
from collections.abc import Collection, Mapping

from sklo.batches.records import ItemResult
from sklo.record import Record

_CONFIDENCE = 0.95


class Audit(Record):
    drawn: int
    checked: int
    """Of those, the items that a person has gone through."""
    wrong: int
    """Of those, the ones in which a person changed a value."""
    rest: int
    """The items that passed unseen and weren't drawn."""
    error: float | None = None
    bound: float | None = None
    """With 95% confidence, the share of such items that are wrong is no higher."""


def audit_of(drawn: Collection[int], results: Mapping[int, ItemResult]) -> Audit:
    found = [changed for item in drawn if item in results and (changed := results[item].changed) is not None]
    rest = sum(result.passed_unseen for item, result in results.items() if item not in drawn)
    checked, wrong = len(found), sum(map(bool, found))
    figures = {"error": round(wrong / checked, 4), "bound": upper_bound(wrong, checked)} if checked else {}
    return Audit(drawn=len(drawn), checked=checked, wrong=wrong, rest=rest, **figures)


def upper_bound(wrong: int, of: int) -> float:
    """Clopper and Pearson's exact bound, one-sided: the error at which so few wrong ones would be a 5% chance."""

    def chance_of_so_few(error: float) -> float:
        logs = (
            math.log(math.comb(of, n)) + n * math.log(error) + (of - n) * math.log1p(-error) for n in range(wrong + 1)
        )
        return sum(map(math.exp, logs))

    low, high = 0.0, 1.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if chance_of_so_few(middle) > 1 - _CONFIDENCE else (low, middle)
    return math.ceil(high * 10_000) / 10_000
