"""What tells one kind of line from another, so that a model can choose the lines to count from a list."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement

from activities.inquiries.excerpts import Line, terms

_TOKEN = re.compile(r"[^\s,;|{}]+")
_LONGEST_MARK, _MARK_CHARS, _MOST_MARKS = 3, 60, 20
_LINES_TRIED = 1000
_EVERYWHERE = 0.75
"""A word that this share of the lines has tells none from another."""


def having(lines: Sequence[Line], chosen: Sequence[str]) -> list[Line]:
    """The lines with all these marks as whole words, so that "paid" is not in "unpaid"."""
    patterns = [re.compile(rf"(?<![^\W_]){re.escape(mark)}(?![^\W_])", re.IGNORECASE) for mark in chosen]
    return [line for line in lines if all(pattern.search(line.text) for pattern in patterns)]


def explains(chosen: Sequence[str], choices: Sequence[str], lines: Sequence[Line], picked: Sequence[Line]) -> bool:
    """Whether these marks fit most of the picked lines, and no others fit better. A small model misses a few picks."""

    def fit(tried: Sequence[str]) -> float:
        held = set(having(lines, tried))
        return len(held.intersection(picked)) / len(either) if (either := held.union(picked)) else 1

    rivals = combinations_with_replacement(choices, 2) if picked else ()
    return fit(chosen) > 0.5 and all(fit(rival) <= fit(chosen) for rival in rivals)


def marks(shown: Sequence[Line], lines: Sequence[Line], task: str) -> list[str]:
    """Short stretches of the shown lines that recur or are a word of the task, one for each set of lines.

    One that only does what two others do together is left out.
    """
    tried = dict.fromkeys([*shown, *lines[:: len(lines) // _LINES_TRIED + 1]])
    spread = Counter(term for line in shown for term in terms(line.text))
    wanted = {term for term in terms(task) if spread[term] < _EVERYWHERE * len(shown)}
    holders: dict[str, set[Line]] = {mark: set() for line in shown for mark in _stretches(line)}
    for line in tried:
        for mark in holders.keys() & _stretches(line):
            holders[mark].add(line)

    def worth(mark: str) -> tuple[bool, int, int, int]:
        return len(holders[mark]) > 1, len(terms(mark) & wanted), len(holders[mark]), len(mark)

    best: dict[frozenset[Line], str] = {}
    for mark in sorted(holders, key=worth, reverse=True):
        if len(holders[mark]) > 1 or (terms(mark) & wanted and _TOKEN.fullmatch(mark)):
            best.setdefault(frozenset(holders[mark]), mark)
    kept = list(best)[: 5 * _MOST_MARKS]
    both = {one & other for one, other in combinations(kept, 2) if not (one <= other or other <= one)}
    return [best[held] for held in kept if held not in both][:_MOST_MARKS]


def _stretches(line: Line) -> Iterator[str]:
    tokens = list(_TOKEN.finditer(line.text[:1000]))
    for at, first in enumerate(tokens):
        for last in tokens[at : at + _LONGEST_MARK]:
            if last.end() - first.start() <= _MARK_CHARS:
                yield line.text[first.start() : last.end()]


def varied(lines: Sequence[Line], most: int, task: str = "") -> list[Line]:
    """One line for each form, a form being a line's words without those that hold a digit.

    The commonest forms make one half, and those with most words of the task the other.
    """
    forms = [" ".join(word for word in line.text.split() if not any(map(str.isdigit, word))) for line in lines]
    first, wanted = dict(zip(reversed(forms), reversed(lines), strict=True)), terms(task)
    common = [form for form, _ in Counter(forms).most_common()]
    named = sorted(common[most // 2 :], key=lambda form: -len(terms(form) & wanted))
    return [first[form] for form in (*common[: most // 2], *named)[:most]]
