"""Which of a model's answers for one field to believe, if any."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from workflows.guidance.evidence import Evidence, Line, occurs
from workflows.guidance.job import Doubt

_FREE_TEXT_WORDS = 4
_CODE = re.compile(r"\S*\d\S*")


@dataclass(frozen=True)
class Choice:
    value: JsonValue
    reason: str


@dataclass(frozen=True)
class Poll:
    """A model's answers for one field. None is one that wasn't asked for or can't be used."""

    first: JsonValue
    """Given with all the other fields."""
    said: JsonValue = None
    """Given in a sentence, which is the way in which a small model is most often right."""
    alone: JsonValue = None
    run_off: JsonValue = None
    """Which of two values the model names when it sees only their lines."""

    @property
    def answers(self) -> list[JsonValue]:
        return [answer for answer in (self.first, self.said, self.alone) if answer is not None]

    @property
    def is_unanimous(self) -> bool:
        return len(self.answers) > 1 and all(same(answer, self.first) for answer in self.answers)

    def is_split(self, source: str) -> bool:
        """Whether the model went from one value of the inputs to another. Its later two answers are to one question,
        so they are hardly more than one vote."""
        overlap = (
            same(self.first, self.said) or occurs(self.first, str(self.said)) or occurs(self.said, str(self.first))
        )
        return self.said is not None and same(self.said, self.alone) and occurs(self.first, source) and not overlap


def choose(poll: Poll, evidence: Evidence, task: str) -> Choice | Doubt:
    answers, source = poll.answers, f"{task}\n{evidence.text}"
    if len(answers) == 1:
        return Choice(poll.first, "the only usable answer")
    if poll.is_split(source):
        if poll.run_off is None:
            return Doubt("the model changed its mind between two values of the inputs")
        return Choice(poll.run_off, "of two values, the one that the model names when it sees only their lines")
    for index, answer in enumerate(answers):
        if any(same(answer, later) for later in answers[index + 1 :]):
            return _objection(answer, poll, source) or Choice(answer, "two answers agree")
    grounded = [answer for answer in answers if occurs(answer, source)]
    if len(grounded) == 1:
        return Choice(grounded[0], "the only answer that stands in the inputs")
    phrases = [answer for answer in grounded if is_free_text(answer)]
    if len(values := [answer for answer in grounded if answer not in phrases]) == 1 and all(
        occurs(values[0], str(phrase)) for phrase in phrases
    ):
        return Choice(values[0], "another answer quotes the words around it")
    if all(map(is_free_text, answers)):
        return Choice(poll.first, "free text, which can't be compared")
    return Doubt("the model's answers differ, and the inputs don't decide between them")


def _objection(agreed: JsonValue, poll: Poll, source: str) -> Doubt | None:
    """Why two answers that agree are not enough."""
    if _is_miscopied(agreed, source):
        return Doubt("the inputs hold values of that form, but not that one")
    if isinstance(agreed, int | float) and not occurs(agreed, source) and not poll.is_unanimous:
        return Doubt("a value that doesn't stand in the inputs needs all answers to agree")
    return None


def by_record(polls: Mapping[str, Poll], rows: Sequence[Line]) -> dict[str, Choice] | Doubt:
    """For fields that tell of one row of a table: the row that has most of all the answers, and one for each field."""

    def held(row: Line) -> list[list[JsonValue]]:
        return [[answer for answer in poll.answers if occurs(answer, row.text)] for poll in polls.values()]

    best = max(map(held, rows), key=lambda answers: sum(map(len, answers)))
    if not all(best) or sum(map(len, best)) * 2 <= sum(len(poll.answers) for poll in polls.values()):
        return Doubt("the model's answers are spread over several records")
    reason = "it stands in the record that most answers point to"
    return {name: Choice(answers[0], reason) for name, answers in zip(polls, best, strict=True)}


def same(one: JsonValue, other: JsonValue) -> bool:
    def plain(value: JsonValue) -> object:
        if isinstance(value, list):
            return sorted(str(plain(item)) for item in value)
        return value.strip().casefold() if isinstance(value, str) else value

    return plain(one) == plain(other)


def is_free_text(value: JsonValue) -> bool:
    return isinstance(value, str) and len(value.split()) >= _FREE_TEXT_WORDS


def _is_miscopied(value: JsonValue, source: str) -> bool:
    """Whether a code, a time or an address differs from those in the source, but only in its digits."""
    if not isinstance(value, str) or not _CODE.fullmatch(value) or value.isdecimal() or occurs(value, source):
        return False
    return occurs(re.sub(r"\d", "0", value), re.sub(r"\d", "0", source))
