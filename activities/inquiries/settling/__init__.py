"""The one way to settle a value, under both drafting and judging.

readers  the ways to ask a model for a value, each of which gives candidates
spans    the places in the input that a value can be, from which a model picks

Nothing here goes by a language's words: what a field or a line means is the model's to say.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import JsonValue

from sklo.history.review import CAUTIOUS, Candidate, Reader

if TYPE_CHECKING:
    from activities.inquiries.settling.spans import Span

_UNKNOWN = 0.6
"""What an answer counts for if the server gives no probability: two that agree pass, but not against a third."""
_CAUTION = 0.5
"""The weight of all that no reader thought of."""
_WRITTEN = (-0.6, 0.8)
_WEIGHTS: dict[Reader, tuple[float, float]] = {"pick": (-0.4, 1), "words": (0.3, 0.8), "query": (0.7, 1)}
"""At a probability of 0 and of 1. An answer near chance is worth nothing, and a written one never much: a model that
writes is sure of each next token, right or wrong. In a query, a schema often forces a token that it finds unlikely."""
_AGAINST: dict[Reader, float] = {"whole": 0.2, "pick": 0.1, "eye": 0}
"""A first answer that is borne out is hardly luck. One that the model drops when it is asked closely says little."""


@dataclass(frozen=True)
class Reading:
    """A candidate, and what the hard rules say of it."""

    candidate: Candidate
    flaw: str | None = None
    """Why it can't be sure, however many readers agree."""
    is_allowed: bool = True
    """False if the contract forbids it, as it may forbid "none". It then only counts against the others."""
    span: "Span | None" = None


@dataclass(frozen=True)
class Settled:
    candidates: tuple[Candidate, ...]
    """One for each value, the likeliest first."""
    confidence: float
    doubt: str | None
    """None if the first candidate is sure."""


def settle(readings: Sequence[Reading], threshold: float = CAUTIOUS) -> Settled:
    groups: dict[str, list[Reading]] = {}
    for reading in readings:
        if reading.is_allowed:
            groups.setdefault(key(reading.candidate.value), []).append(reading)
    if not groups:
        return Settled((), 0, "the model gave no value that the contract allows")
    ranked = sorted(groups.values(), key=_rank)
    leading, candidates = ranked[0], tuple(_best(group).candidate for group in ranked)
    support = sum(map(_weight, leading))
    against = sum(_weight(one) * _AGAINST.get(one.candidate.reader, 1) for one in readings if one not in leading)
    confidence = round(support / (support + against + _CAUTION) * _firmness(leading), 3)
    if flaw := _best(leading).flaw or _cut_short(candidates[0], readings):
        return Settled(candidates, 0, flaw)
    if len(leading) > 1 and confidence >= threshold:
        return Settled(candidates, confidence, None)
    reason = "only one way of asking gave it" if len(leading) == 1 else "the model is unsure of it"
    return Settled(candidates, confidence, "the model's answers differ" if against else reason)


def key(value: JsonValue) -> str:
    """The same for two spellings of one value."""
    match value:
        case list():
            return repr(sorted(map(key, value)))
        case dict():
            return repr(sorted((name, key(item)) for name, item in value.items()))
        case str():
            return repr(" ".join(value.casefold().split()))
        case float() if value.is_integer():
            return repr(int(value))
    return repr(value)


def _cut_short(best: Candidate, readings: Sequence[Reading]) -> str | None:
    """A name whose parts stand apart in the input is no option, so a pick can point only at a part of it."""
    first = next((one.candidate.value for one in readings if one.candidate.reader == "whole"), None)
    if not (isinstance(first, str) and isinstance(best.value, str)) or any(map(str.isdigit, best.value)):
        return None
    is_a_part = best.reader != "query" and set(best.value.casefold().split()) < set(first.casefold().split())
    return f"it is only a part of the model's first answer, {first}" if is_a_part else None


def _firmness(group: Sequence[Reading]) -> float:
    """A model that hesitates at first bears itself out all the same, so later answers don't make up for that."""
    readers = {one.candidate.reader: one.candidate.probability for one in group}
    first = None if "query" in readers else readers.get("whole", readers.get("words"))
    return 1 if first is None else first


def _rank(group: Sequence[Reading]) -> tuple[bool, bool, float]:
    support = sum(map(_weight, group))
    return not support, bool(_best(group).flaw), -support


def _weight(reading: Reading) -> float:
    reader, probability = reading.candidate.reader, reading.candidate.probability
    least, most = _WEIGHTS.get(reader, _WRITTEN)
    return _UNKNOWN if probability is None else max(least + (most - least) * probability, 0)


def _best(group: Sequence[Reading]) -> Reading:
    """Of readings of one value, the one that says most of where it came from."""
    return min(group, key=lambda one: (bool(one.flaw), one.candidate.reader != "query", not one.candidate.source))
