"""95% confidence intervals. Runs of one task resemble each other, so samples come grouped by task."""

import math
import random
from collections.abc import Sequence
from statistics import NormalDist, fmean

from sklo.record import Record

_Z = NormalDist().inv_cdf(0.975)
_RESAMPLES = 1000


class Rate(Record):
    count: int
    of: int
    rate: float | None = None
    low: float | None = None
    high: float | None = None


class Mean(Record):
    mean: float | None = None
    low: float | None = None
    high: float | None = None


def rate(groups: Sequence[tuple[int, int]]) -> Rate:
    """Wilson's interval, from each task's (count, of)."""
    groups = [group for group in groups if group[1]]
    count, of = sum(count for count, _ in groups), sum(of for _, of in groups)
    if not of:
        return Rate(count=0, of=0)
    share, size = count / of, _effective_size(groups, count / of, of)
    centre = (share + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    reach = _Z * math.sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2)) / (1 + _Z**2 / size)
    low, high = round(abs(centre - reach), 4), round(centre + reach, 4)
    return Rate(count=count, of=of, rate=round(share, 4), low=low, high=high)


def _effective_size(groups: Sequence[tuple[int, int]], share: float, of: int) -> float:
    """How many independent samples these are worth: from one a task, if its runs always agree, to all of them."""
    if len(groups) == 1:
        return of
    if share in (0, 1):
        return len(groups)
    variance = sum((count - share * size) ** 2 for count, size in groups) / of**2
    return min(max(share * (1 - share) / variance, len(groups)), of) if variance else of


def mean(groups: Sequence[Sequence[float]]) -> Mean:
    """A bootstrap interval, from resampling the tasks; or the runs, if there is one task."""
    values = [value for group in groups for value in group]
    if len(values) < 2:
        return Mean(mean=values[0] if values else None)
    sums = [(sum(group), len(group)) for group in groups if group]
    sums = sums if len(sums) > 1 else [(value, 1) for value in values]
    draw = random.Random(0)
    resamples = (draw.choices(sums, k=len(sums)) for _ in range(_RESAMPLES))
    means = sorted(sum(total for total, _ in drawn) / sum(size for _, size in drawn) for drawn in resamples)
    tail = _RESAMPLES // 40
    return Mean(mean=round(fmean(values), 2), low=round(means[tail], 2), high=round(means[-tail - 1], 2))
