"""A text as a table that a typed query can count: which words tell its lines apart, and what recurs in them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from activities.inquiries.excerpts import Line as Line
from activities.inquiries.excerpts import terms
from activities.tools.tables import Column, Shape, literal

_TOKEN = re.compile(r"[^\s,;|{}]+")
_LONGEST_MARK, _MARK_CHARS, _MOST_MARKS = 3, 60, 20
_LINES_TRIED, _SAMPLES = 1000, 12
_EVERYWHERE = 0.75
"""A word that this share of the lines has tells none from another."""


def as_table(shape: Shape, lines: Sequence[Line], shown: Sequence[Line], task: str, example: object) -> Shape:
    """The values of `text` are the stretches by which a query may keep lines. With an example of a value that recurs,
    the column `value` has each line's value of that sort."""
    sort = _sort_of(example, lines) if isinstance(example, str) else None
    marks = [mark for mark in _marks(shown, lines, task) if not (sort and re.search(sort, mark))]
    columns = [Column("text", "text", "text", marks, has_more=False)]
    if sort:
        columns.append(Column("value", f"nullif(regexp_extract(text, {literal(sort)}, 1), '')", "text", [], False))
    return replace(shape, columns=columns)


def varied(lines: Sequence[Line], task: str) -> list[Line]:
    """One line for each form, a form being a line's words without those that hold a digit.

    The commonest forms make one half, and those with most words of the task the other.
    """
    forms = [" ".join(word for word in line.text.split() if not any(map(str.isdigit, word))) for line in lines]
    first, wanted = dict(zip(reversed(forms), reversed(lines), strict=True)), terms(task)
    common = [form for form, _ in Counter(forms).most_common()]
    named = sorted(common[_SAMPLES // 2 :], key=lambda form: -len(terms(form) & wanted))
    return [first[form] for form in (*common[: _SAMPLES // 2], *named)[:_SAMPLES]]


def _sort_of(example: str, lines: Sequence[Line]) -> str | None:
    """A pattern for values like the example: by their form if it has digits, else by the word before them."""
    if any(map(str.isdigit, example)) and not example.isdigit():
        return r"\b(" + r"\d+".join(map(re.escape, re.split(r"\d+", example))) + r")\b"
    before = re.compile(rf"\b([^\W\d_]{{1,40}}\W{{1,3}}){re.escape(example)}(?!\w)")
    anchors = Counter(found[1] for line in lines if (found := before.search(line.text)))
    return rf"{re.escape(anchors.most_common(1)[0][0])}([^\s,;]+)" if anchors else None


def _marks(shown: Sequence[Line], lines: Sequence[Line], task: str) -> list[str]:
    """Short stretches of the shown lines that recur or are a word of the task, one for each set of lines."""
    spread = Counter(term for line in shown for term in terms(line.text))
    wanted = {term for term in terms(task) if spread[term] < _EVERYWHERE * len(shown)}
    holders: dict[str, set[Line]] = {mark: set() for line in shown for mark in _stretches(line)}
    for line in dict.fromkeys([*shown, *lines[:: len(lines) // _LINES_TRIED + 1]]):
        for mark in holders.keys() & _stretches(line):
            holders[mark].add(line)

    def worth(mark: str) -> tuple[bool, int, int, int]:
        return len(holders[mark]) > 1, len(terms(mark) & wanted), len(holders[mark]), len(mark)

    best: dict[frozenset[Line], str] = {}
    for mark in sorted(holders, key=worth, reverse=True):
        if len(holders[mark]) > 1 or (terms(mark) & wanted and _TOKEN.fullmatch(mark)):
            best.setdefault(frozenset(holders[mark]), mark)
    return list(best.values())[:_MOST_MARKS]


def _stretches(line: Line) -> Iterator[str]:
    tokens = list(_TOKEN.finditer(line.text[:1000]))
    for at, first in enumerate(tokens):
        for last in tokens[at : at + _LONGEST_MARK]:
            if last.end() - first.start() <= _MARK_CHARS:
                yield line.text[first.start() : last.end()]
