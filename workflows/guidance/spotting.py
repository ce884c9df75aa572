"""Which few lines a goal is about. A small model reads one line well, but can't find it among lines that look alike,
and can't compare numbers. So the runtime does both, where the goal's words say how."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from workflows.guidance import counting, goal_files, questions, records, rules
from workflows.guidance.evidence import Evidence, Line, number, terms, words
from workflows.guidance.job import Job

_MOST_CHARS = 250_000
"""Temporal gives a workflow two seconds to think, and a search may still have to follow."""
_SCALES = {
    ("high|great|full|busi|maxim", "low|few|minim"): "",
    ("dear|costli|expensive", "cheap"): "price cost total amount fee eur usd gbp",
    ("long|slow", "short|fast|quick"): "duration time latency elapsed took ms seconds minutes hours days",
    ("larg|bigg", "small"): "size bytes kb mb gb",
    ("heavi", "light"): "weight kg",
    ("hott|warm", "cold|cool"): "temperature",
}
"""The stems for each end of a scale, and the names of the columns that measure it."""
_HIGH, _LOW = ("|".join(stems[end] for stems in _SCALES) for end in (0, 1))
_EXTREME = re.compile(
    rf"\b(?:(?P<high>(?:{_HIGH})(?:est|er than|um)|(?<!at )most(?! recent))"
    rf"|(?P<low>(?:{_LOW})(?:est|er than|um)|(?<!at )least))\b"
)
_OF_SEVERAL = re.compile(
    r"\b(?:summar|overview|timeline)|\b(?:top|first|last) (?:\d+|two|three|five|ten)\b"
    r"|\b(?:\d+|two|three|five|ten|second|third)[ -](?:\w+est|most|least|last)\b"
)
_RULE = re.compile(r"\b(?:must|should|may|ha(?:s|ve) to|not)\b")
_BOUND = re.compile(r"\b(?:than|above|below|over|under|exceed\w*|at (?:least|most)|or (?:more|less|\w+er))\b")
_ORDER = re.compile(
    r"\b(?:(?P<first>first|earliest)|(?P<last>last|latest|newest|most recent))\b(?! name| night| week| month| year)"
)
_RELATION = re.compile(r"\b(?:before|after|next|previous|not|never|except|without|each|every|all|total|average|sum)\b")
_OF_ANY_GOAL = terms("answer check describe details file find give line look read record report save this which write")


@dataclass(frozen=True)
class Spot:
    evidence: Evidence
    reason: str


def spot(job: Job, fields: questions.Fields) -> Spot | None:
    goal = goal_files.without_names(job.goal).casefold()
    if job.evidence.size > _MOST_CHARS or _is_about_many(job, fields, goal):
        return None
    if breach := rules.only_breach(goal, job.evidence):
        return Spot(breach, "compared the settings with the rules, and found one that breaks its rule")
    if not (rows := records.rows(job.evidence)):
        return None
    named = _named(rows, goal)
    if _EXTREME.search(goal) or (_BOUND.search(goal) and records.NUMBER.search(goal)):
        rows = named if len(named) > 1 else rows
        columns, query = records.amounts(job.evidence, rows), questions.query(job, fields)
        found = _past_a_bound(goal, columns, query) or _at_an_end(goal, columns, query)
        return found and Spot(job.evidence.only([rows[found[0]]]), found[1])
    if not named or _RELATION.search(goal):
        return None
    if (order := _ORDER.search(goal)) and len(named) > 1 and records.are_in_order(named):
        end = named[0 if order["first"] else -1]
        return Spot(job.evidence.only([end]), f"took the {order.lastgroup} record that has the goal's words")
    return Spot(job.evidence.only(named), f"kept the {len(named)} of {len(rows)} records that have the goal's words")


def _is_about_many(job: Job, fields: questions.Fields, goal: str) -> bool:
    only_counts = bool(fields) and all(counting.is_count(job, field) for field in fields.values())
    return (
        only_counts or any(field.get("type") == "array" for field in fields.values()) or bool(_OF_SEVERAL.search(goal))
    )


def _named(rows: Sequence[Line], goal: str) -> list[Line]:
    """The records with the most of the goal's words, unless that is all of them."""
    wanted = terms(records.NUMBER.sub("", goal) if _BOUND.search(goal) else goal) - _OF_ANY_GOAL
    scores = [len(terms(row.text) & wanted) for row in rows]
    best, worst = max(scores), min(scores)
    return [row for row, score in zip(rows, scores, strict=True) if score == best > worst]


def _past_a_bound(goal: str, columns: records.Columns, query: str) -> tuple[int, str] | None:
    """The one record that a number in the goal sets apart from all the others."""
    columns = _likeliest(columns, goal, query)
    alone = [
        (side[0], f"compared {name or 'the amounts'} with {bound:g}, and found one record on its far side")
        for bound in map(number, records.NUMBER.findall(goal) if _BOUND.search(goal) else ())
        for name, values in columns.items()
        for sign in (1, -1)
        if len(side := [index for index, value in enumerate(values) if (value - bound) * sign > 0]) == 1
    ]
    return alone[0] if len(alone) == 1 else None


def _at_an_end(goal: str, columns: records.Columns, query: str) -> tuple[int, str] | None:
    """The record with the highest or the lowest amount, if the goal leaves no doubt which, and of which column."""
    ends = list(_EXTREME.finditer(goal))
    if len({found.lastgroup for found in ends}) != 1 or (_RULE.search(goal) and _BOUND.search(goal)):
        return None
    end = ends[0]
    phrase = " ".join(goal[end.start() :].split()[:2])
    scale = " ".join(names for stems, names in _SCALES.items() if re.search(rf"\b(?:{'|'.join(stems)})", phrase))
    is_tally = end[0] in ("most", "least", "fewest")  # As in "the most errors", unless a column has them.
    columns = _called(columns, f"{phrase} {scale}" if is_tally or scale else query)
    if len(columns := _likeliest(columns, phrase, goal, query)) != 1:
        return None
    [(name, values)] = columns.items()
    if values.count(amount := max(values) if end["high"] else min(values)) > 1:
        return None
    return values.index(amount), f"compared {name or 'the amounts'}, and took the record with the {end.lastgroup}est"


def _likeliest(columns: records.Columns, *texts: str) -> records.Columns:
    for text in texts:
        columns = _called(columns, text) or columns
    return columns


def _called(columns: records.Columns, text: str) -> records.Columns:
    wanted = terms(text) | set(words(text))
    return {name: values for name, values in columns.items() if wanted & (terms(name) | set(words(name)))}
