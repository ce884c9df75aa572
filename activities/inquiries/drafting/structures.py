"""A structured file: the model writes the whole once, and then each value is settled by itself."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from jsonpointer import set_pointer
from pydantic import JsonValue

from activities.inquiries.drafting import questions
from activities.inquiries.drafting.fitting import narrowed
from activities.inquiries.drafting.job import Job
from activities.inquiries.drafting.queries import Queries
from activities.inquiries.inquiry import Answer
from activities.inquiries.settling import Reading, Settled, key, settle
from activities.inquiries.settling.readers import REFUSED, Readers, Unjudged, is_read
from activities.inquiries.settling.spans import Span
from sklo import jsontext
from sklo.contracts.wanted import Wanted
from sklo.history.inquiries import Decided
from sklo.history.review import Author, Candidate, Doubt, Value
from sklo.history.schemas import array_of, object_of
from sklo.text import clip

_PART_CHARS = 3000
"""As much text as a small model lists to its end."""
_MOST_PARTS = 200


@dataclass(frozen=True)
class Slot:
    """One value, or one list's entries, and what became of it."""

    wanted: Wanted
    settled: Settled
    readers: Readers
    by: Author = "worker"
    validated: bool = False

    @property
    def value(self) -> JsonValue:
        return self.settled.candidates[0].value if self.settled.candidates else None

    @property
    def recorded(self) -> Value:
        best = self.settled.candidates[0]
        found = {"value": best.value, "source": best.source, "confidence": self.settled.confidence}
        return Value.model_validate(
            {"pointer": self.wanted.pointer, "by": self.by, "validated": self.validated} | found
        )

    @property
    def decided(self) -> Decided:
        settled = self.settled
        answers = tuple(clip(jsontext.compact(one.value), 300) for one in settled.candidates)
        how = settled.doubt or f"the {self.by}'s readers agree, with a confidence of {settled.confidence:g}"
        return Decided(
            pointer=self.wanted.pointer, answers=answers, chosen=None if settled.doubt else answers[0], how=how
        )

    def doubt(self, path: str) -> Doubt:
        reason, candidates, confidence = self.settled.doubt or "", self.settled.candidates, self.settled.confidence
        return Doubt(
            artifact=path, pointer=self.wanted.pointer, reason=reason, candidates=candidates, confidence=confidence
        )

    def doubted(self, reason: str, others: Sequence[Candidate]) -> "Slot":
        known = {key(one.value) for one in self.settled.candidates}
        more = (one for one in others if key(one.value) not in known)
        return replace(self, settled=Settled((*self.settled.candidates, *more), 0, reason))


@dataclass(frozen=True)
class Read:
    value: JsonValue
    slots: Sequence[Slot]

    @property
    def is_sure(self) -> bool:
        return not any(slot.settled.doubt for slot in self.slots)


def read(job: Job, root: Wanted, only: Collection[str] = (), first: JsonValue = None) -> Read:
    """The chain: the worker's readers, the validator on what they agree on, and the expert on the rest.

    With `only`, just those fields of an object. With `first`, the model has already written the whole.
    """
    names = list(only or (first if isinstance(first, dict) else root.properties))
    units = [root.inside(name) for name in names] or [root]
    found = _Extraction(job, root, units).read(first)
    if job.validator:
        found = {at: replace(one, slots=[_validated(job, slot) for slot in one.slots]) for at, one in found.items()}
    if job.expert and (open_ := [unit for unit in units if not found[unit.pointer].is_sure]):
        for at, second in _Extraction(replace(job, ask=job.expert), root, open_).read(None).items():
            found[at] = _with_expert(found[at], second)
    slots = [slot for one in found.values() for slot in one.slots]
    return Read(_object(units, list(found.values())) if names else found[""].value, slots)


def _validated(job: Job, slot: Slot) -> Slot:
    """A list's values are not put to it one by one."""
    if slot.settled.doubt or slot.wanted.entry or not job.validator or not is_read(slot.recorded):
        return slot
    with suppress(Unjudged):  # The verdict on the written file will say so.
        others = replace(slot.readers, ask=job.validator).objection(slot.wanted, slot.value)
        if others is None:
            return replace(slot, validated=True)
        return slot.doubted(REFUSED, [one.candidate for one in others])
    return slot


def _with_expert(own: Read, expert: Read) -> Read:
    if expert.is_sure:
        kept = {(slot.wanted.pointer, key(slot.value)): slot for slot in own.slots if not slot.settled.doubt}
        slots = [kept.get((slot.wanted.pointer, key(slot.value)), replace(slot, by="expert")) for slot in expert.slots]
        return Read(expert.value, slots)
    more = {slot.wanted.pointer: slot.settled.candidates for slot in expert.slots if not slot.wanted.entry}
    return replace(
        own,
        slots=[
            slot.doubted(f"{reason}, and the expert can't tell", more.get(slot.wanted.pointer, ()))
            if (reason := slot.settled.doubt)
            else slot
            for slot in own.slots
        ],
    )


def _object(fields: Sequence[Wanted], found: Sequence[Read]) -> JsonValue:
    pairs = zip(fields, found, strict=True)
    return {
        field.name: one.value
        for field, one in pairs
        if one.value is not None or not field.may_lack or Wanted(field.schema).allows(None)
    }


class _Extraction:
    """One model's reading of some fields, or of a root that is no object."""

    def __init__(self, job: Job, root: Wanted, units: Sequence[Wanted]) -> None:
        self.job, self.root, self.units = job, root, units
        self.queries = Queries.of(job, [unit for unit in units if not unit.properties])
        self.answer = Answer()

    @cached_property
    def readers(self) -> Readers:
        words = " ".join([self.job.brief, *(unit.label for unit in self.units)])
        return self.job.readers(self.queries.shown() or narrowed(self.job, words).excerpt)

    def read(self, first: JsonValue) -> dict[str, Read]:
        """By pointer. A list from a long input is left out of the whole, and read part by part."""
        asked = [unit for unit in self.units if not (self.job.is_long and unit.types == {"array"})]
        if first is None and asked:
            self.answer = self.job.ask(questions.whole(self.readers, self.job.path, self.root, asked))
            first = (
                self.answer.value if asked[0].name or "array" in self.root.types else self.answer.fields.get("answer")
            )
        given = first if isinstance(first, dict) else {}
        return {unit.pointer: self._any(unit, given.get(unit.name) if unit.name else first) for unit in self.units}

    def _any(self, wanted: Wanted, first: JsonValue) -> Read:
        if len(wanted.choices) == 1 and not wanted.allows(None):
            return Read(wanted.choices[0], [])
        if wanted.properties or (isinstance(first, dict) and wanted.allows(first)):
            given, is_absent = first if isinstance(first, dict) else {}, first is None and wanted.allows(None)
            fields = [wanted.inside(name) for name in wanted.properties or given]
            fields = [replace(field, may_lack=True) for field in fields] if is_absent else fields
            found = [self._any(field, given.get(field.name)) for field in fields]
            value = _object(fields, found)
            return Read(
                None if is_absent and all(one.value is None for one in found) else value,
                [slot for one in found for slot in one.slots],
            )
        if slot := self._queried(wanted, first):
            return Read(slot.value, [slot])
        if wanted.types == {"array"} or (isinstance(first, list) and wanted.allows(first)):
            return self._list(wanted, first)
        slot = self._slot(wanted, self.readers.read(wanted, [self._whole(self.readers, wanted, first)]), self.readers)
        return Read(slot.value, [slot])

    def _whole(self, readers: Readers, wanted: Wanted, value: JsonValue, span: Span | None = None) -> Reading:
        text = self.answer.text
        entry = max(text.find(wanted.entry), 0) if wanted.entry != str(value) else 0
        after = max(text.find(f'"{wanted.name}"', entry), 0) + len(wanted.name)
        return readers.written(wanted, value, self.answer, after, span)

    def _slot(self, wanted: Wanted, readings: Sequence[Reading], readers: Readers) -> Slot:
        return Slot(wanted, settle(readings, readers.threshold), readers)

    def _queried(self, wanted: Wanted, first: JsonValue) -> Slot | None:
        if not self.queries.covers(wanted):
            return None
        has_seen_all = self.readers.spans.excerpt.is_whole and first is not None
        by_eye = self._whole(self.readers, wanted, first) if has_seen_all else None
        readings = self.queries.readings(self.readers, wanted, first, by_eye)
        if readings is None:
            return None
        slot = self._slot(wanted, readings, self.readers)
        return slot if readings else slot.doubted("the model wrote no query for it, and the input is too long", ())

    def _list(self, wanted: Wanted, first: JsonValue) -> Read:
        """A list covers its whole input, or is in doubt."""
        job, entries, slots, flaw = self.job, list[JsonValue](), list[Slot](), None
        parts = list(job.excerpt.parts(min(job.room, _PART_CHARS))) if job.is_long else [job.excerpt]
        if not job.excerpt.is_whole or len(parts) > _MOST_PARTS:
            parts, flaw = [], "the input is too long to be read through for a list"
        for part in parts:
            readers, listed = job.readers(part), first if isinstance(first, list) else None
            if job.is_long or (listed is None and not wanted.allows(None)):
                name = wanted.name or "items"
                alone = Wanted(object_of(**{name: {**array_of(wanted.inside(0).schema), "title": wanted.subject}}))
                self.answer = job.ask(questions.whole(readers, job.path, alone, [alone.inside(name)]))
                listed = given if isinstance(given := self.answer.fields.get(name), list) else None
                flaw = flaw or (None if listed is not None else "the model gave no list for a part of the input")
            own, lack = self._entries(readers, wanted, listed or [], len(entries))
            entries, slots, flaw = [*entries, *(listed or [])], [*slots, *own], flaw or lack
        for slot in slots:
            set_pointer(entries, slot.wanted.pointer.removeprefix(wanted.pointer), slot.value)
        if not entries and first is None and wanted.allows(None) and not flaw:
            return Read(None, [])
        if flaw or not (wanted.allows(entries) or any(slot.settled.doubt for slot in slots)):
            whole = Settled((Candidate(value=entries, reader="whole"),), 0, flaw or "the contract refuses the list")
            return Read(entries, [Slot(wanted, whole, self.readers)])
        return Read(entries, slots)

    def _entries(
        self, readers: Readers, wanted: Wanted, listed: Sequence[JsonValue], before: int
    ) -> tuple[list[Slot], str | None]:
        """Their values, and what speaks against the list itself. The model lists them again in words, and is then
        shown the places that look like an entry's and have none."""
        rows = [list(wanted.inside(at).leaves(entry)) for at, entry in enumerate(listed, before)]
        rows = [row for row in rows if row]
        words = readers.ask(questions.listed(readers, wanted, len(jsontext.compact(listed)))).text if rows else ""
        slots: list[Slot] = []
        taken: list[Span] = []
        names = []
        for row in rows:
            copied = (leaf for leaf in row if isinstance(leaf[1], str) and readers.spans.of(leaf[1], leaf[0]))
            naming, name = next(copied, row[0])
            place = readers.spans.of(name, naming, apart_from=taken) or readers.spans.of(name, naming)
            said = "\n".join(line for line in words.split("\n") if readers.mentions(line, name))
            if not said:
                return [], f"asked again, the model leaves out {name}"
            names.append((naming, name))
            for leaf, value in row:
                leaf, span = replace(leaf, entry=str(name)), readers.spans.of(value, leaf, place)
                readings = [self._whole(readers, leaf, value, span)]
                if readers.mentions(said, value):
                    readings.append(readers.reading(leaf, value, "words", None, span))
                is_name = leaf.pointer == naming.pointer
                slots.append(self._slot(leaf, readings if is_name else readers.read(leaf, readings, place), readers))
                taken += filter(None, [span])
        naming, example = names[0] if names else (Wanted({}), None)
        if not (rivals := readers.unlisted(naming, example, taken)):
            return slots, None
        picked = readers.pick(Wanted({}, wanted.pointer), rivals, questions.unlisted(wanted, [n for _, n in names]))
        if picked and picked[0].candidate.value is None:
            return slots, None
        return slots, f"it may lack {picked[0].candidate.value if picked else rivals[0].written}"
