"""Small models can't count. Where a field is a count of lines, the model names words and the runtime counts."""

import re
from collections.abc import Mapping

from pydantic import JsonValue

from sklo.text import count as plural
from workflows.guidance import questions, records
from workflows.guidance.choosing import Choice
from workflows.guidance.evidence import Evidence, occurs, terms, words
from workflows.guidance.job import Job

_COUNTING = re.compile(r"\b(?:count|how many|number of|tally)\b", re.I)
_NOT_BY_WORDS = re.compile(
    r"\b(?:distinct|unique|different|sum|no|without|except|or|than|over|under|above|below|least|most|between"
    r"|before|after)\b",
    re.I,
)
_NOT = re.compile(r"\bnot\b|n't\b", re.I)
_BOXES = {"[x]": " ticked checked done completed ", "[ ]": " unticked unchecked "}
"""The words that people have for a checklist's boxes."""
_MOST_CHOICES = 30


def is_count(job: Job, field: Mapping[str, JsonValue]) -> bool:
    return field.get("type") == "integer" and bool(_COUNTING.search(job.goal))


async def count(
    job: Job, name: str, field: Mapping[str, JsonValue], guess: JsonValue, evidence: Evidence
) -> Choice | None:
    """None unless the field is plainly a count that words in the lines decide."""
    described = questions.description(name, field)
    asked = f"{name.replace('_', ' ')}: {described}"
    if not is_count(job, field) or _NOT_BY_WORDS.search(asked):
        return None
    if not _COUNTING.search(asked) and occurs(guess, evidence.text):
        return None
    rows = [_words(line.text) for line in records.items(evidence)]
    condition, *denied = _NOT.split(described)
    in_some = {word for row in rows for word in row} - set.intersection(*rows or [set()])

    def named_in(text: str) -> list[str]:
        wanted = terms(text)
        return sorted(in_some.intersection(words(text)) or (word for word in in_some if terms(word) & wanted))

    choices = named_in(denied[0] if denied else asked)
    if not 0 < len(choices) <= _MOST_CHOICES or (denied and (len(denied) > 1 or named_in(condition))):
        return None
    picked: JsonValue = list(choices)
    if len(choices) > 1:
        picked = (await job.ask(questions.words_to_count(job, name, field, choices))).fields.get("words")
    needed = {word for word in choices if isinstance(picked, list) and word in picked}
    if not needed or not (having := sum(needed <= row for row in rows)):
        return None
    lines, shown = len(rows) - having if denied else having, " and ".join(map(repr, sorted(needed)))
    return Choice(lines, f"the runtime counted {plural(lines, 'line')} {'without' if denied else 'with'} {shown}")


def _words(text: str) -> set[str]:
    text = text.casefold()
    for box, meaning in _BOXES.items():
        text = text.replace(box, meaning)
    return set(words(text))
