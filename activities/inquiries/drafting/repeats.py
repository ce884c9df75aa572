"""Lines of a log that differ only in their time and their amounts, and the query that counts them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from activities.evidence import moments
from activities.inquiries.excerpts import Line
from activities.tools import tables

_AMOUNT = re.compile(r"(?<![\w.-])\d+(?:\.\d+)?(?![\d.-])")
_LONGEST_COUNTED = 300


class Tally(NamedTuple):
    times: int
    query: str


def unrepeated(lines: Sequence[Line]) -> list[Line]:
    """Of those that repeat each other, the first and the last."""
    first: dict[tuple[str, ...], Line] = {}
    last: dict[tuple[str, ...], Line] = {}
    for line in lines:
        last[form := _form(line)] = line
        first.setdefault(form, line)
    kept = {*first.values(), *last.values()}
    return [line for line in lines if line in kept]


def tallies(kept: Sequence[Line], everything: Sequence[Line]) -> dict[Line, Tally]:
    """For the first of each kind of line that was repeated more often than it is kept. The checks run its query."""
    found: dict[Line, Tally] = {}
    forms = [(line.path, _form(line)) for line in kept]
    for at, line in enumerate(kept):
        if forms.index(forms[at]) == at and len(line.text) <= _LONGEST_COUNTED and "`" not in line.text:
            pieces = forms[at][1]
            pattern = "[0-9.]+".join(re.sub(r"[][\\.*+?(){}|^$]", r"\\\g<0>", piece) for piece in pieces) + "$"
            same = (other for other in everything if other.path == line.path and pieces[0] in other.text)
            if (times := sum(bool(re.search(pattern, other.text)) for other in same)) > max(forms.count(forms[at]), 2):
                where = f"regexp_matches(text, {tables.literal(pattern)})"
                found[line] = Tally(times, f"select count(*) from {tables.literal(line.path)} where {where}")
    return found


def _form(line: Line) -> tuple[str, ...]:
    return tuple(_AMOUNT.split(moments.leading(line.text)[1]))
