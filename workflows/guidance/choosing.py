"""Which of a model's answers for one field to believe, if any."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from workflows.guidance.evidence import Evidence, occurs
from workflows.guidance.job import Doubt

_FREE_TEXT_WORDS = 4
_CODE = re.compile(r"\S*\d\S*")


@dataclass(frozen=True)
class Choice:
    value: JsonValue
    reason: str


def choose(answers: Sequence[JsonValue], others: Sequence[JsonValue], evidence: Evidence, task: str) -> Choice | Doubt:
    """`others` are the values of the fields on which the model agrees with itself."""
    source = f"{task}\n{evidence.text}"
    if len(answers) == 1:
        return Choice(answers[0], "the only usable answer")
    for index, answer in enumerate(answers):
        if any(same(answer, later) for later in answers[index + 1 :]):
            if _is_miscopied(answer, source):
                return Doubt("the inputs hold values of that form, but not that one")
            return Choice(answer, "two answers agree")
    lines = [line.text for line in evidence.lines if others and all(occurs(value, line.text) for value in others)]
    if len(lines) == 1 and len(beside := [answer for answer in answers if occurs(answer, lines[0])]) == 1:
        return Choice(beside[0], "the only answer that stands on one line with the other values")
    if len(grounded := [answer for answer in answers if occurs(answer, source)]) == 1:
        return Choice(grounded[0], "the only answer that stands in the inputs")
    phrases = [answer for answer in grounded if _is_free_text(answer)]
    if len(values := [answer for answer in grounded if answer not in phrases]) == 1 and all(
        occurs(values[0], str(phrase)) for phrase in phrases
    ):
        return Choice(values[0], "another answer quotes the words around it")
    if all(map(_is_free_text, answers)):
        return Choice(answers[0], "free text, which can't be compared")
    return Doubt("the model's answers differ, and the inputs don't decide between them")


def same(one: JsonValue, other: JsonValue) -> bool:
    def plain(value: JsonValue) -> object:
        if isinstance(value, list):
            return sorted(str(plain(item)) for item in value)
        return value.strip().casefold() if isinstance(value, str) else value

    return plain(one) == plain(other)


def _is_free_text(value: JsonValue) -> bool:
    return isinstance(value, str) and len(value.split()) >= _FREE_TEXT_WORDS


def _is_miscopied(value: JsonValue, source: str) -> bool:
    """Whether a code, a time or an address differs from those in the source, but only in its digits."""
    if not isinstance(value, str) or not _CODE.fullmatch(value) or value.isdecimal() or occurs(value, source):
        return False
    return occurs(re.sub(r"\d", "0", value), re.sub(r"\d", "0", source))
