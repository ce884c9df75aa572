"""Which of a model's answers for one value to believe, if any."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from activities.evidence.literals import Passage, literals, missing
from activities.inquiries.drafting.job import Choice, Doubt

_FREE_TEXT_WORDS = 4
_NUMBERS: tuple[tuple[re.Pattern[str], dict[int, int | None]], ...] = (
    (re.compile(r"(?<![\d.])\d+(?:,\d{3})*(?:\.\d+)?"), {ord(","): None}),
    (
        re.compile(r"(?<![\d.,])\d+(?:[. \u00a0\u202f']\d{3}(?!\d))*(?:,\d+)?"),
        str.maketrans(",", ".", ". \u00a0\u202f'"),
    ),
    (re.compile(r"(?:^|(?<=,))\d+(?:\.\d+)?(?=,\S|$)", re.M), {}),
)
"""With a decimal point, with a decimal comma, and as a cell of CSV, where what looks like one number may be two."""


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


def choose(poll: Poll, source: str, event: str = "") -> Choice | Doubt:
    """`event` is the lines of a log in which the object's other values stand together."""
    answers = poll.answers
    if len(answers) == 1:
        return Choice(poll.first, "the only usable answer")
    beside = [answer for answer in answers if occurs(answer, event)]
    if 0 < len(beside) < len(answers) and all(same(answer, beside[0]) for answer in beside):
        return Choice(beside[0], "the only answer that stands in one event with the object's other values")
    if poll.is_split(source):
        if poll.run_off is None:
            return Doubt("the model changed its mind between two values of the inputs")
        return Choice(poll.run_off, "of two values, the one that the model names when it sees only their lines")
    if (value := agreed(answers)) is not None:
        return _objection(value, poll, source) or Choice(value, "two answers agree")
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


def agreed(answers: Sequence[JsonValue]) -> JsonValue:
    """The first answer that was given twice."""
    given = [answer for answer in answers if answer is not None]
    return next((one for at, one in enumerate(given) if any(same(one, later) for later in given[at + 1 :])), None)


def _objection(value: JsonValue, poll: Poll, source: str) -> Doubt | None:
    """Why two answers that agree are not enough."""
    if isinstance(value, str) and any(found.kind in ("code", "address") for found in missing(value, [Passage(source)])):
        return Doubt("it can only be copied, and the inputs don't hold it")
    if isinstance(value, int | float) and not occurs(value, source) and not poll.is_unanimous:
        return Doubt("a value that doesn't stand in the inputs needs all answers to agree")
    return None


def same(one: JsonValue, other: JsonValue) -> bool:
    def plain(value: JsonValue) -> object:
        if isinstance(value, list):
            return sorted(str(plain(item)) for item in value)
        return value.strip().casefold() if isinstance(value, str) else value

    return plain(one) == plain(other)


def is_free_text(value: JsonValue) -> bool:
    return isinstance(value, str) and len(value.split()) >= _FREE_TEXT_WORDS


def occurs(value: object, text: str) -> bool:
    """Whether a JSON value stands in a text: as whole words, or as a number, time or date in any spelling."""
    match value:
        case bool() | None:
            return False
        case int() | float():
            spelled = (found.translate(table) for pattern, table in _NUMBERS for found in pattern.findall(text))
            return abs(value) in map(float, spelled)
        case list():
            return bool(value) and all(occurs(item, text) for item in value)
    if not (wanted := str(value).strip()):
        return False
    if len(found := literals(wanted)) == 1 and found[0].written == wanted:
        return Passage(text).holds(found[0])
    return bool(re.search(rf"(?<![^\W_]){re.escape(wanted.casefold())}(?![^\W_])", text.casefold()))
