"""Which lines of evidence belong together, by structure alone: a name that few lines share, or nearness in time."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from heapq import heappop, heappush
from itertools import pairwise
from typing import NamedTuple

from activities.evidence import moments
from activities.evidence.literals import literals
from activities.evidence.moments import DAY_SECONDS
from activities.inquiries.excerpts import Line

NEAR_SECONDS = 300
_PAUSE_SECONDS = 1800
"""A longer one ends an episode."""
_NAME = re.compile(r"(?<![\w-])[^\W\d]\w*(?:-[^\W\d]\w*)+(?![\w-])|(?<![\w.,=-])\d{5,}(?![\w.,-])")
"""Besides literals: a name such as east-gate, and a long number such as a port."""
_NEARNESS = 1.5
_FARTHEST = 6


class Link(NamedTuple):
    line: Line
    by: str
    """The name that it shares with the line before it on the way, or nothing if it is only near that in time."""


class Links:
    def __init__(self, lines: Sequence[Line], goal: str) -> None:
        """The goal's own names tie nothing together, since all that matters has them."""
        self.lines = lines
        self._names = {line: names(line.text) for line in lines}
        self._holders: dict[str, list[Line]] = defaultdict(list)
        for line in lines:
            for name in sorted(self._names[line]):
                self._holders[name].append(line)
        self._goal_names = {name for name in self._holders if name.casefold() in goal.casefold()}
        self.times = {line: at for line in lines if (at := _time(line)) is not None}

    def around(self, seeds: Collection[Line], most: int) -> list[Link]:
        """The nearest lines of other files, and of each file only one from before the seeds and one from after.

        A step by a name is the longer the more lines have that name.
        """
        start = min((self.times[seed] for seed in seeds if seed in self.times), default=0)
        order = {line: at for at, line in enumerate(self.lines)}
        queue = sorted((0.0, order[seed], "") for seed in seeds)
        reached: set[Line] = set()
        found: dict[tuple[str, bool], Link] = {}
        while queue and len(found) < most:
            distance, at, by = heappop(queue)
            if (line := self.lines[at]) in reached or distance > _FARTHEST:
                continue
            reached.add(line)
            if all(line.path != seed.path for seed in seeds):
                found.setdefault((line.path, self.times.get(line, 0) > start), Link(line, by))
            for other, name, length in self._steps(line):
                heappush(queue, (distance + length, order[other], name))
        return sorted(found.values(), key=lambda link: order[link.line])

    def strays(self) -> list[Line]:
        """Events that have names, none of them the goal's or another line's, and with no other event near in time."""
        if not self._goal_names:
            return []
        alone = (line for line in self.times if self._names[line] and not self._steps(line))
        return [line for line in alone if self._names[line].isdisjoint(self._goal_names)]

    def episode(self) -> list[Line]:
        """The longest run of events with no long pause between them."""
        runs = [ordered[:1]] if (ordered := sorted(self.times, key=self.times.__getitem__)) else [[]]
        for before, line in pairwise(ordered):
            if self.times[line] - self.times[before] > _PAUSE_SECONDS:
                runs.append([])
            runs[-1].append(line)
        return max(runs, key=len)

    def own_names(self, line: Line) -> set[str]:
        """Those that no other line has."""
        return {name for name in self._names[line] if len(self._holders[name]) == 1 and not name.isdecimal()}

    def _steps(self, line: Line) -> list[tuple[Line, str, float]]:
        steps = [
            (other, name, len(holders) ** 0.5)
            for name in sorted(self._names[line] - self._goal_names)
            for holders in [self._holders[name]]
            for other in holders
            if other != line
        ]
        for other, at in self.times.items() if line in self.times else ():
            if other != line and (apart := abs(at - self.times[line])) <= NEAR_SECONDS:
                steps.append((other, "", _NEARNESS * (1 + apart / NEAR_SECONDS)))
        return steps


def names(text: str) -> set[str]:
    rest = moments.leading(text)[1][:2000]
    return {found.written for found in literals(rest) if found.kind in ("code", "address")} | set(_NAME.findall(rest))


def _time(line: Line) -> float | None:
    """In seconds, for a line that begins with a time of day."""
    for day, seconds in moments.instants(moments.leading(line.text)[0], None)[:1]:
        if seconds is not None:
            return (day.toordinal() if day else 0) * DAY_SECONDS + seconds
    return None
