"""Looks for literals and numbers in a stretch of evidence."""

import re
from collections.abc import Collection, Iterator
from itertools import islice

from activities.evidence.arithmetic import Pool
from activities.evidence.figures import Figure
from activities.evidence.literals import Literal, Passage

Wanted = Literal | Figure

_PLACES_TRIED, _AROUND = 20, 40


def held(wanted: Collection[Wanted], passage: Passage, *, only_copies: bool = False) -> Iterator[Wanted]:
    pool = Pool([passage])
    for one in wanted:
        if isinstance(one, Literal):
            if passage.holds(one):
                yield one
        elif pool.has(one) or (not only_copies and not one.only_copied and pool.rounded(one)):
            yield one


def skimmed(wanted: Collection[Wanted], passage: Passage) -> Iterator[Wanted]:
    """Like `held`, but a number is found only as it is written or in plain digits, which is many times quicker."""
    yield from held([one for one in wanted if isinstance(one, Literal)], passage)
    for one in (one for one in wanted if isinstance(one, Figure)):
        text, spellings = passage.text, "|".join(map(re.escape, {one.written, *map(str, one.values)}))
        hits = islice(re.finditer(spellings, text), _PLACES_TRIED)
        if around := [text[max(hit.start() - _AROUND, 0) : hit.end() + _AROUND] for hit in hits]:
            yield from held([one], Passage("\n".join(around), passage.habits))
