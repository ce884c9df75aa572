"""Which lines of evidence belong together, by structure alone: a name that few lines share, or nearness in time."""

import re
from collections import defaultdict
from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import pairwise

from activities.evidence import moments
from activities.evidence.literals import literals
from activities.evidence.moments import DAY_SECONDS
from activities.inquiries.excerpts import Line

NEAR_SECONDS = 300
_PAUSE_SECONDS = 1800
"""A longer one ends an episode."""
_NAME = re.compile(r"(?<![\w-])[^\W\d]\w*(?:-[^\W\d]\w*)+(?![\w-])|(?<![\w.,=-])\d{5,}(?![\w.,-])")
"""Besides literals: a name such as east-gate, and a long number such as a port."""
_FARTHEST = 6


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

    def chains(self, seed: Line) -> list[tuple[Line, Line]]:
        """An event with the one that came before it, and with the one that followed it. Both are of other files."""
        if seed not in self.times:
            return []
        return [*((line, seed) for line in self._earlier(seed)), *((seed, line) for line in self._following(seed))]

    def _earlier(self, seed: Line) -> list[Line]:
        """The nearest by names, if it is from before a long pause. A name is the weaker the more lines have it."""
        order = {line: at for at, line in enumerate(self.lines)}
        queue, reached, files = [(0.0, order[seed])], set[Line](), {seed.path}
        while queue:
            distance, at = heappop(queue)
            if (line := self.lines[at]) in reached or distance > _FARTHEST:
                continue
            reached.add(line)
            if line in self.times and line.path not in files:
                if self.times[seed] - self.times[line] > _PAUSE_SECONDS:
                    return [line]
                files.add(line.path)
            for other, holders in self._sharing(line):
                heappush(queue, (distance + holders**0.5, order[other]))
        return []

    def _following(self, seed: Line) -> list[Line]:
        """The first that comes soon after and names something new."""
        soon = (line for line in self._near(seed) if line.path != seed.path and self.times[line] >= self.times[seed])
        return sorted(filter(self.own_names, soon), key=self.times.__getitem__)[:1]

    def strays(self) -> list[Line]:
        """Events that have names, none of them the goal's or another line's, and with no other event near in time."""
        if not self._goal_names:
            return []
        alone = (line for line in self.times if self._names[line] and not (self._sharing(line) or self._near(line)))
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

    def _sharing(self, line: Line) -> list[tuple[Line, int]]:
        """The lines that have one of its names, each with the number of lines that have that name."""
        holders = (self._holders[name] for name in sorted(self._names[line] - self._goal_names))
        return [(other, len(each)) for each in holders for other in each if other != line]

    def _near(self, line: Line) -> list[Line]:
        return [
            other for other, at in self.times.items() if other != line and abs(at - self.times[line]) <= NEAR_SECONDS
        ]


def names(text: str) -> set[str]:
    rest = moments.leading(text)[1][:2000]
    return {found.written for found in literals(rest) if found.kind in ("code", "address")} | set(_NAME.findall(rest))


def _time(line: Line) -> float | None:
    """In seconds, for a line that begins with a time of day."""
    for day, seconds in moments.instants(moments.leading(line.text)[0], None)[:1]:
        if seconds is not None:
            return (day.toordinal() if day else 0) * DAY_SECONDS + seconds
    return None
