"""The ways to ask a model for one value, and the order in which they are tried.

Every request begins with the same bytes, the task and the text, so a server reads those once.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from string import ascii_uppercase

from pydantic import JsonValue

from activities.evidence.amounts import amounts
from activities.evidence.literals import Passage, missing
from activities.inquiries.excerpts import terms
from activities.inquiries.inquiry import ASSISTANT, Answer, Asker, ShortPrompt
from activities.inquiries.settling import Reading, key, settle
from activities.inquiries.settling.spans import Span, Spans, is_free_text
from activities.tools.workspace import Workspace
from sklo import jsontext
from sklo.contracts.wanted import Wanted
from sklo.history.review import CAUTIOUS, ByQuery, Candidate, Reader, Value
from sklo.text import one_line, paragraphs

REFUSED = "the validator says no to it"
_MOST_OPTIONS = 10
_MOST_TEXTS = 6
_MOST_CHOICES = 19
"""Servers give the probabilities of twenty tokens."""
_WORTH_SHOWING = 0.1
"""The probability from which an option that wasn't picked is a candidate too."""
_SAME_WORDS = 0.6
_HESITANT = 2 / 3
_LETTER = re.compile(r"\W*([A-Z])(?:$|[.):\n*\"])")


@dataclass(frozen=True)
class Option:
    written: str
    value: JsonValue
    span: Span | None = None


@dataclass(frozen=True)
class Readers:
    """One model, and the text that it is shown."""

    ask: Asker
    workspace: Workspace
    goal: str
    spans: Spans
    remarks: Sequence[str] = ()
    threshold: float = CAUTIOUS

    def prompt(self, kind: str, about: str, request: str, schema: object = None, tokens: int = 300) -> ShortPrompt:
        """The goal goes first. Between the text and the question it distracts."""
        text = paragraphs(f"My task: {self.goal}", self.spans.excerpt.plain(), "\n".join([*self.remarks, request]))
        return ShortPrompt(one_line(about, 80), text, schema, tokens, ASSISTANT, kind=kind, weighed=True)

    def read(self, wanted: Wanted, readings: Sequence[Reading], beside: Span | None = None) -> list[Reading]:
        """The readings so far, and as many more as it takes to be sure, or to know that the model isn't."""
        if not settle(readings, self.threshold).doubt:
            return list(readings)
        options = self.options(wanted, readings[0].candidate.value, beside)
        picked = self.pick(wanted, options)
        if not settle(found := _at_one_place(readings, picked), self.threshold).doubt:
            return found
        said = self.in_words(wanted, options, [one for one in found if one.is_allowed])
        if not (said and said[0].span) or (said[0].span in [one.span for one in options] and _is_decided(picked)):
            return _at_one_place([*readings, *said], picked)
        # The pick lacked the right option, or had too many. It is made again, between the two other answers.
        spans = sorted({one.span for one in (*readings, *said) if one.span}, key=lambda span: span.start)
        return _at_one_place([*readings, *said], self.pick(wanted, self._options(spans)))

    def reading(
        self, wanted: Wanted, value: JsonValue, reader: Reader, probability: float | None, span: Span | None = None
    ) -> Reading:
        """A value under the hard rules: the contract holds, and what can only be copied stands in the input."""
        candidate = Candidate(value=value, reader=reader, probability=probability and round(probability, 3))
        if not wanted.allows(value) or isinstance(value, dict | list):
            return Reading(candidate, is_allowed=False)
        if span := span or self.spans.of(value, wanted):
            source, may_be_misread = self.spans.source(span, self.workspace)
            flaw = "its line may have been misread from the picture" if may_be_misread else None
            flaw = f"nothing shows how {source.written} is to be read" if len(span.values) > 1 else flaw
            if isinstance(value, str) and (code := self.spans.code_in(span)) and wanted.allows(code.values[0]):
                flaw = f"it may be {code.values[0]} alone, without the words before it"
            return Reading(candidate.model_copy(update={"source": source}), flaw, span=span)
        if value is None and not (wanted.entry or self.spans.are_all):
            return Reading(candidate, "the model saw only a part of the input, and the rest may have it")
        if value is None or wanted.choices or self._told.of(value, wanted):
            return Reading(candidate)
        if isinstance(value, str) and is_free_text(value):
            return Reading(candidate, (invented := self.invented(value)) and f"the inputs don't hold {invented}")
        return Reading(candidate, "the inputs don't hold it")

    def written(
        self, wanted: Wanted, value: JsonValue, answer: Answer, after: int = 0, span: Span | None = None
    ) -> Reading:
        """A value of the first answer. Its probability is that of its least likely token, up to the one that tells it
        from its last rival. Any other hesitation is over its spelling, or how much to copy."""
        own, text = self.reading(wanted, value, "whole", None, span), jsontext.compact(value).strip('"')
        if (start := answer.text.find(text.removesuffix(".0"), after)) < 0 or not answer.odds:
            return own
        length = len(text)
        if own.span and not wanted.entry:
            rivals = [one for one in self.options(wanted, value) if not (one.span and one.span.overlaps(own.span))]
            if not rivals and not wanted.allows(None):
                return own
            length = 1 + max((_shared(value, one.value) for one in rivals), default=0)
        probability = answer.probability(start, start + length)
        weighed = own.candidate.model_copy(update={"probability": probability and round(probability, 3)})
        return replace(own, candidate=weighed)

    def invented(self, text: str) -> str | None:
        """A code, date or number of a free text that is in neither the input nor the task."""
        if lacking := missing(text, [Passage(self._told.text), Passage(self.spans.text)]):
            return lacking[0].written
        digits = set(re.findall(r"\d+", f"{self._told.text}\n{self.spans.text}"))
        for found in amounts(text):
            written, values = text[found.start : found.end], map(float, found.readings)
            if written not in digits and not any(self.spans.of(value, Wanted({})) for value in values):
                return written
        return None

    def options(
        self, wanted: Wanted, example: JsonValue, beside: Span | None = None, also: Sequence[Reading] = ()
    ) -> list[Option]:
        if wanted.choices:
            words = {"True": "yes", "False": "no"} if wanted.types == {"boolean"} else {}
            ranked = sorted(wanted.choices, key=lambda one: key(one) != key(example) and not self.spans.of(one, wanted))
            kept = [one for one in wanted.choices if one in ranked[:_MOST_CHOICES]]
            return [Option(words.get(str(one), str(one)), one) for one in kept]
        if not self.spans.of(example, wanted) and (is_free_text(example) or self._told.of(example, wanted)):
            own = [Option(str(example), example)]
            if is_free_text(example):
                return own
        else:
            own = []
        most = _MOST_TEXTS if isinstance(example, str) else _MOST_OPTIONS
        found = [*self._options(self.spans.like(example, wanted, most, beside)), *own]
        more = {key(one.candidate.value): Option(str(one.candidate.value), one.candidate.value) for one in also}
        return [*found, *(option for value, option in more.items() if value not in {key(one.value) for one in found})]

    def unlisted(self, wanted: Wanted, example: JsonValue, taken: Sequence[Span]) -> list[Option]:
        """The places that look like a list's entries and have none. Of many, some from each end."""
        spans = self.spans.others(example, wanted, taken)
        return self._options([*spans[: _MOST_OPTIONS // 2], *spans[_MOST_OPTIONS // 2 :][-_MOST_OPTIONS // 2 :]])

    def _options(self, spans: Sequence[Span]) -> list[Option]:
        return [Option(one_line(self.spans.written(span), 200), span.values[0], span) for span in spans]

    def pick(self, wanted: Wanted, options: Sequence[Option], question: str = "") -> list[Reading]:
        """The model points at an option by its letter, or at none. That is one token, with a probability."""
        if len(options) == 1 and not options[0].span and is_free_text(options[0].value):
            return []
        none = "None of these" if options else "The text doesn't say"
        listed = dict(zip(ascii_uppercase, [*options, Option(none, None)], strict=False))
        if wanted.choices and not wanted.allows(None):
            listed.popitem()
        request = "\n".join(
            [
                f"Question: {question or f'Which of these is {wanted.subject}?'}",
                *(f"{letter}. {option.written}" for letter, option in listed.items()),
                "Reply with just the letter of the right option, and nothing else.",
            ]
        )
        answer = self.ask(self.prompt("pick", f"{wanted.pointer}: a pick", request, tokens=2))
        shares: dict[str, float | None] = dict(answer.shares(listed))
        if not shares and (letter := _LETTER.match(answer.text)) and letter[1] in listed:
            shares = {letter[1]: None}
        if not shares:
            return self._named(wanted, options, answer, "pick")
        return [
            reading
            for letter, share in shares.items()
            if share is None or share >= _WORTH_SHOWING
            for reading in self._readings(wanted, listed[letter], "pick", share)
        ]

    def in_words(self, wanted: Wanted, options: Sequence[Option], rivals: Sequence[Reading]) -> list[Reading]:
        """A small model is right most often when it may answer a plain question in words. Of several values in its
        sentence, it means the one that another reader gave."""
        request = f"According to the text, what is {wanted.subject}? Answer in one short sentence."
        answer = self.ask(self.prompt("words", f"{wanted.pointer}: in words", request, tokens=60))
        anywhere = [] if wanted.choices else self._options(self.spans.every(wanted))
        anywhere = [one for one in anywhere if one.written.casefold() not in self.goal.casefold()]
        given = self._options([one.span for one in rivals if one.span])
        return next(filter(None, (self._named(wanted, one, answer, "words") for one in (options, given, anywhere))), [])

    def confirms(self, wanted: Wanted, value: JsonValue) -> bool | None:
        """A small model can't say yes to a no, so it answers such a field itself. If it refuses another value by a
        hair, it is asked for that in words."""
        if isinstance(value, bool) and wanted.choices:
            picked = self.pick(wanted, self.options(wanted, value))
            return picked[0].candidate.value == value if picked else None
        shown = "the text doesn't say" if value is None else value
        request = (
            f"Question: What is {wanted.subject}?\nProposed answer: {shown}\n"
            "According to the text, is that right? Reply with just yes or no."
        )
        answer = self.ask(self.prompt("confirm", f"{wanted.pointer}: is it", request, tokens=2))
        if answer.yes is False and (answer.probability(0, 1) or 1) < _HESITANT:
            said = self.in_words(wanted, self.options(wanted, value), [self.reading(wanted, value, "file", None)])
            return [key(one.candidate.value) for one in said] == [key(value)]
        return answer.yes

    def objection(self, wanted: Wanted, value: JsonValue) -> list[Reading] | None:
        """As the validator. None if it says yes to the value, and otherwise what it picks in its place."""
        if (agrees := self.confirms(wanted, value)) is None:
            raise Unjudged
        if agrees:
            return None
        picked = self.pick(wanted, self.options(wanted, value))
        others = (one for one in picked if one.is_allowed and key(one.candidate.value) != key(value))
        return [replace(one, candidate=one.candidate.model_copy(update={"reader": "validator"})) for one in others]

    def _named(self, wanted: Wanted, options: Sequence[Option], answer: Answer, reader: Reader) -> list[Reading]:
        """The one option that an answer in words names."""
        distinct = {option.written.casefold(): option for option in options[::-1]}.values()
        text = str(answer.fields.get(wanted.name, answer.text))
        named = [option for option in distinct if self.mentions(text, option.value, option.written)]
        asked = [option for option in named if self.mentions(wanted.subject, option.value, option.written)]
        named = [option for option in named if option not in asked] or named
        named = [one for one in named if not any(one.written in other.written for other in named if other is not one)]
        if len(named) != 1:
            return []
        start = answer.text.find(named[0].written) if reader == "words" else -1
        probability = answer.probability(start, start + len(named[0].written)) if start >= 0 else None
        return self._readings(wanted, named[0], reader, probability)

    def mentions(self, text: str, value: JsonValue, written: str = "") -> bool:
        spans = Spans.in_text(text)
        if isinstance(value, int | float) and not isinstance(value, bool) and any(amounts(written)):
            return any(float(one) == float(value) for found in amounts(text) for one in found.readings)
        if spans.of(value, Wanted({})) or (written and spans.of(written, Wanted({}))):
            return True
        own = terms(str(value)) if is_free_text(value) and not self.spans.of(value, Wanted({})) else set()
        return bool(own) and len(own & terms(text)) >= _SAME_WORDS * len(own)

    def _readings(self, wanted: Wanted, option: Option, reader: Reader, probability: float | None) -> list[Reading]:
        values = option.span.values if option.span else [option.value]
        share = probability and probability / len(values)
        return [self.reading(wanted, value, reader, share, option.span) for value in values]

    @cached_property
    def _told(self) -> Spans:
        """The goal, and what people have said, from which a value may be copied too."""
        return Spans.in_text("\n".join([self.goal, *self.remarks]))


def _shared(*values: JsonValue) -> int:
    """How many characters they begin with alike. 10 counts as 10.0, since it may yet go on to 10.45."""
    texts = (f"{value}.0" if isinstance(value, int) else str(value).casefold() for value in values)
    return len(list(takewhile(lambda chars: len(set(chars)) == 1, zip(*texts, strict=False))))


def _is_decided(picked: Sequence[Reading]) -> bool:
    return bool(picked) and (picked[0].candidate.probability or 1) >= 0.5


def _at_one_place(earlier: Sequence[Reading], picked: Sequence[Reading]) -> list[Reading]:
    """Texts that differ only in how much they take of one place agree on the place, and the pick may take less."""
    if not (picked and (place := (top := picked[0]).span) and isinstance(top.candidate.value, str)) or top.flaw:
        return [*earlier, *picked]

    own, written = earlier[0].candidate.value, top.candidate.value
    if isinstance(own, str) and not earlier[0].flaw and own in written and key(own) != key(written):
        return [*earlier, *picked]
    if isinstance(own, str) and not earlier[0].flaw and _is_respelt(own, written):
        top = replace(top, candidate=top.candidate.model_copy(update={"value": own}))

    def is_there(one: Reading) -> bool:
        return bool(one.span and one.span.overlaps(place))

    def moved(one: Reading, probability: float | None) -> Reading:
        return replace(
            top, candidate=top.candidate.model_copy(update={"reader": one.candidate.reader, "probability": probability})
        )

    share = top.candidate.probability and round(
        sum(one.candidate.probability or 0 for one in picked if is_there(one)), 3
    )
    before = [moved(one, one.candidate.probability) if is_there(one) else one for one in earlier]
    return [*before, moved(top, share), *(one for one in picked if not is_there(one))]


def _is_respelt(own: str, written: str) -> bool:
    """As 07:45 is 7:45. The first answer then stands, since the task may have asked for that spelling."""
    return own.casefold() not in written.casefold() and bool(Spans.in_text(written).of(own, Wanted({})))


def is_read(value: Value) -> bool:
    """Whether a look at the text can confirm it. Nobody confirms a query by eye, or a model's own words."""
    return not isinstance(value.source, ByQuery) and bool(value.source or not is_free_text(value.value))


class Unjudged(Exception):
    """Small questions don't cover the work, or the validator answers neither yes nor no."""
