"""Small models can't count. Where a field is a count of lines, the model names words and the runtime counts."""

import re
from collections.abc import Mapping

from pydantic import JsonValue

from sklo.text import count as plural
from workflows.guidance import questions
from workflows.guidance.choosing import Choice
from workflows.guidance.evidence import Evidence, occurs, terms, words
from workflows.guidance.job import Job

_COUNTING = re.compile(r"\b(?:count|how many|tally)\b", re.I)
_NOT_BY_WORDS = re.compile(
    r"\b(?:distinct|unique|different|sum|not|no|without|except|or|than|over|under|above|below|least|most|between"
    r"|before|after)\b",
    re.I,
)
_MOST_CHOICES = 30


async def count(
    job: Job, name: str, field: Mapping[str, JsonValue], guess: JsonValue, evidence: Evidence
) -> Choice | None:
    """None unless the field is plainly a count that words in the lines decide."""
    asked = f"{name.replace('_', ' ')}: {questions.description(name, field)}"
    if field.get("type") != "integer" or not _COUNTING.search(job.goal) or _NOT_BY_WORDS.search(asked):
        return None
    if not _COUNTING.search(asked) and "number of" not in asked and occurs(guess, evidence.text):
        return None
    rows = [set(words(line.text)) for line in evidence.lines if line.text.strip() and not line.is_header]
    wanted = terms(asked)
    in_some = {word for row in rows for word in row} - set.intersection(*rows or [set()])
    choices = sorted(word for word in in_some if terms(word) & wanted)
    if not 0 < len(choices) <= _MOST_CHOICES:
        return None
    picked: JsonValue = list(choices)
    if len(choices) > 1:
        picked = (await job.ask(questions.words_to_count(job, name, field, choices))).fields.get("words")
    needed = {word for word in choices if isinstance(picked, list) and word in picked}
    if not needed or not (lines := sum(needed <= row for row in rows)):
        return None
    return Choice(lines, f"the runtime counted {plural(lines, 'line')} with {' and '.join(map(repr, sorted(needed)))}")
