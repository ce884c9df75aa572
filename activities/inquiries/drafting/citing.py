"""The notes on which a statement rests. A small model knows what it has read, but miscounts where."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from activities.evidence.literals import Passage, literals
from activities.evidence.support import unfounded
from activities.inquiries.drafting import document_questions as questions
from activities.inquiries.drafting.job import Job
from activities.inquiries.drafting.links import names
from activities.inquiries.drafting.notes import Note
from activities.inquiries.excerpts import terms

_MOST_RIVALS = 8
_MOST_SOURCES, _LEAST_SHARE = 3, 0.15
_RETOLD = 0.5
"""What a word counts for that only the model's note has, and not the line itself."""
_COVERED = 0.3
"""And one that a note already cited has too."""
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")


def sources(job: Job, text: str, notes: Sequence[Note]) -> list[Note]:
    """The validator still judges the statement by these lines."""
    return _with_pick(job, text, _by_words(text, notes, job.goal), notes)


def lacking(job: Job, text: str, cited: Sequence[Note]) -> str | None:
    """A name or number of a statement that neither its notes nor the goal hold."""
    lines = (f"{note.line.path} {note.line.text} | {note.tally.times if note.tally else ''}" for note in cited)
    return unfounded(text, [Passage(job.brief), *map(Passage, lines)])


def _by_words(text: str, notes: Sequence[Note], goal: str) -> list[Note]:
    """The few notes that hold most of a statement's rarer words. Those of the goal tell no note from another."""
    own = {note: _terms(f"{note.line.path} {note.line.text}") for note in notes if not note.line.is_heading}
    held = {note: found | _terms(note.text) for note, found in own.items()}
    frequency = Counter(term for found in held.values() for term in found)
    weight = {term: math.log(1 + len(notes) / times) for term, times in frequency.items()}
    weight |= {term: 3 * weight[term] for found in literals(text) for term in _terms(found.written) if term in weight}

    def gain(note: Note, among: set[str]) -> float:
        return sum(weight[term] * (1 if term in own[note] else _RETOLD) for term in sorted(among & held[note]))

    chosen = list[Note]()
    left = wanted = (_terms(text) - _terms(goal)) & weight.keys()
    least = _LEAST_SHARE * sum(weight[term] for term in sorted(wanted))
    while len(chosen) < _MOST_SOURCES and (adding := [note for note in held if gain(note, left) > least]):
        chosen.append(best := max(adding, key=lambda note: gain(note, left) + _COVERED * gain(note, wanted)))
        left = left - held[best]
    return sorted(chosen, key=notes.index)


def _with_pick(job: Job, text: str, cited: list[Note], notes: Sequence[Note]) -> list[Note]:
    """Where several events have all of a statement's names and as many of its words, only meaning tells them apart."""
    own = {name for name in names(text) if name not in job.goal}
    rivals = [note for note in notes if own and note.when and own <= names(note.line.text)]
    stated = _terms(text)
    shared = {note: len(_terms(note.line.text) & stated) for note in rivals}
    most = max(shared.values(), default=0)
    rivals = [note for note in rivals if shared[note] == most or note in cited]
    if not 1 < len(rivals) <= _MOST_RIVALS or set(rivals) <= set(cited) or set(rivals).isdisjoint(cited):
        return cited
    picked = job.ask(questions.which_note(job, text, [note.text for note in rivals])).fields.get("line")
    chosen = [note for number, note in enumerate(rivals, 1) if number == picked]
    instead = sorted({*(note for note in cited if note not in rivals), *chosen}, key=notes.index)
    return instead if chosen and not lacking(job, text, instead) else cited


def _terms(text: str) -> set[str]:
    """A setting such as MaxLoad has the words that a sentence about it has."""
    return terms(_HUMP.sub(" ", text), stem=5)
