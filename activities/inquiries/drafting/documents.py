"""A document: the model writes statements on its notes, and the runtime checks them and renders the Markdown."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath

from activities.evidence.literals import Passage, literals
from activities.evidence.statements import sentences
from activities.evidence.support import unfounded
from activities.inquiries.drafting import document_questions as questions
from activities.inquiries.drafting import notes as walking
from activities.inquiries.drafting.job import Job
from activities.inquiries.drafting.links import Links, names
from activities.inquiries.drafting.notes import Note
from activities.inquiries.excerpts import terms, words
from activities.inquiries.inquiry import Answer
from sklo.text import one_line

UNSUPPORTED = "The evidence supports no statement here."
_STATEMENT_CHARS = 600
_MOST_LINKED, _MOST_RIVALS = 6, 8
_ALIKE = 0.8
_MOST_SOURCES, _LEAST_SHARE = 3, 0.15
_RETOLD = 0.5
"""What a word counts for that only the model's note has, and not the line itself."""
_terms = partial(terms, stem=5)
_LIST_MARK = re.compile(r"^(?:[-*]|\d+[.)]) +")

Founded = dict[str, list[Note]]
"""Statements, each with the notes that it rests on."""


def write(job: Job) -> str | None:
    """None if the model gives no statements, so that the file has to be asked for whole."""
    notes, sections = walking.take(job), job.artifact.sections or ("",)
    events = [_cited(job, note.told, [note], notes) for note in notes if note.when]
    for_events = _section_for_events(job, sections) if events else None
    written = [name for name in sections if name != for_events or len(sections) == 1]
    asked = {name: _question(job, name) for name in written}  # First, so that a server reads the notes only once.
    told: list[str] = []
    parts = [f"# {PurePosixPath(job.path).stem.replace('_', ' ').capitalize()}"]
    for name in sections:
        statements = _answer(job, notes, name, asked[name], told) if name in asked else []
        if statements is None:
            return None
        told += statements
        if not (rows := [*statements, *(events if name == for_events else ())]):
            job.note(f"nothing that the model said for {name or job.path} stands in the evidence")
        parts += [*([f"## {name}"] if name else []), bullets(rows or [UNSUPPORTED])]
    return with_footnotes("\n\n".join(parts), notes) if told or events else None


def section(job: Job, notes: Sequence[Note], name: str) -> list[str] | None:
    return _answer(job, notes, name, _question(job, name), ())


def with_footnotes(text: str, notes: Sequence[Note]) -> str:
    """With the query of each count that the text refers to and doesn't yet define."""
    queries = {_footnote(note, notes): note.tally.query for note in notes if note.tally}
    lacking = [f"{mark}: `{query}`" for mark, query in queries.items() if mark in text and f"{mark}:" not in text]
    return "\n\n".join([text.rstrip(), *lacking])


def _question(job: Job, name: str) -> str:
    text = one_line(job.ask(questions.question_behind(job, name)).text) if name else ""
    return text if text.endswith(("?", "\N{FULLWIDTH QUESTION MARK}")) else ""


def _answer(job: Job, notes: Sequence[Note], name: str, question: str, told: Sequence[str]) -> list[str] | None:
    """Statements whose literals and numbers stand in the lines that they rest on, and that repeat none already told."""
    refused: list[str] = []
    for _ in range(2):
        answer = job.ask(questions.section(job, numbered(notes), name, question, refused))
        if answer.fields or answer.text.lstrip().startswith(("#", "```")):
            return None
        if kept := _founded(job, answer, notes, refused):
            break
    fresh = {text: cited for text, cited in kept.items() if not any(_is_alike(text, other) for other in told)}
    kept = fresh or dict(list(kept.items())[:1])
    kept |= _followed(job, notes, name, question, kept, refused)
    for reason in refused:
        job.note(f"left out of {name or job.path}: {reason}")
    return [_cited(job, text, cited, notes) for text, cited in kept.items()]


def _founded(job: Job, answer: Answer, notes: Sequence[Note], refused: list[str]) -> Founded:
    kept: Founded = {}
    for text in _statements(answer):
        if any(_is_alike(text, other) for other in kept):
            continue
        cited = _with_pick(job, text, _best_sources(text, notes, job.goal), notes)
        lines = (f"{note.line.path} {note.line.text} | {note.tally.times if note.tally else ''}" for note in cited)
        if not cited or (wrong := unfounded(text, [Passage(job.brief), *map(Passage, lines)])):
            refused.append(f'"{text}": its notes don\'t hold {wrong if cited else "it"}')
        else:
            kept[text] = cited
    return kept


def _with_pick(job: Job, text: str, cited: list[Note], notes: Sequence[Note]) -> list[Note]:
    """Where several events have all of a statement's names, only their meaning tells which one it is about."""
    own = {name for name in names(text) if name not in job.goal}
    rivals = [note for note in notes if own and note.when and own <= names(note.line.text)]
    if not cited or not 1 < len(rivals) <= _MOST_RIVALS or set(rivals) <= set(cited):
        return cited
    picked = job.ask(questions.which_note(job, text, [note.text for note in rivals])).fields.get("line")
    chosen = [note for number, note in enumerate(rivals, 1) if number == picked]
    return sorted({*cited, *chosen}, key=notes.index)


def _followed(job: Job, notes: Sequence[Note], name: str, question: str, kept: Founded, refused: list[str]) -> Founded:
    """What the model makes of the lines in other files that its answer's lines are linked to.

    Shown all notes at once, a small model answers from one file.
    """
    by_line = {note.line: note for note in notes if not note.line.is_heading}
    seeds = [note for cited in kept.values() for note in cited]
    events = [note.line for note in seeds if note.when] or [note.line for note in seeds]
    around = Links(list(by_line), job.goal).around(events, _MOST_LINKED)
    if not (links := [link for link in around if by_line[link.line] not in seeds]):
        return {}
    rows = [f"- {by_line[line].told} ({f'also has {by}' if by else 'at about that time'})" for line, by in links]
    answer = job.ask(questions.follow_links(job, name, question, list(kept), rows))
    if answer.fields or len(words(answer.text)) < 2:
        return {}
    linked = {by_line[link.line] for link in links}
    found = _founded(job, answer, [note for note in notes if note in linked or note in seeds], refused)
    adding = (text for text, cited in found.items() if not linked.isdisjoint(cited))
    return {text: found[text] for text in adding if not any(_is_alike(text, other) for other in kept)}


def _statements(answer: Answer) -> list[str]:
    """Each whole sentence alone, so that a wrong one takes no true one with it."""
    rows = (_LIST_MARK.sub("", row.strip()) for row in answer.text.splitlines())
    found = [one_line(sentence, _STATEMENT_CHARS) for row in rows for sentence in sentences(row)]
    return [text for text in (found[:-1] if answer.cut else found) if text and not text.endswith(":")]


def _best_sources(text: str, notes: Sequence[Note], goal: str) -> list[Note]:
    """The few notes that hold most of a statement's rarer words. Those of the goal tell no note from another.

    A small model knows what it has read, but miscounts where. The validator still judges the statement by these lines.
    """
    own = {note: _terms(f"{note.line.path} {note.line.text}") for note in notes if not note.line.is_heading}
    held = {note: found | _terms(note.text) for note, found in own.items()}
    frequency = Counter(term for found in held.values() for term in found)
    weight = {term: math.log(1 + len(notes) / times) for term, times in frequency.items()}
    weight |= {term: 3 * weight[term] for found in literals(text) for term in _terms(found.written) if term in weight}
    left, chosen = (_terms(text) - _terms(goal)) & weight.keys(), list[Note]()
    least = _LEAST_SHARE * sum(weight[term] for term in sorted(left))

    def gain(note: Note) -> float:
        return sum(weight[term] * (1 if term in own[note] else _RETOLD) for term in sorted(left & held[note]))

    while left and len(chosen) < _MOST_SOURCES and gain(best := max(held, key=gain)) > least:
        chosen.append(best)
        left -= held[best]
    return sorted(chosen, key=notes.index)


def numbered(notes: Sequence[Note]) -> str:
    rows, path = [], None
    for number, note in enumerate(notes, 1):
        heading = "Events" if note.when else note.line.path
        rows += [f"{heading}:"] if heading != path else []
        rows.append(f"[{number}] {note.told}")
        path = heading
    return "\n".join(rows)


def bullets(rows: Sequence[str]) -> str:
    return "\n".join(f"- {row}" for row in rows)


def _section_for_events(job: Job, sections: Sequence[str]) -> str:
    chosen = job.ask(questions.section_for_events(sections)).fields.get("section") if len(sections) > 1 else None
    return next((name for name in sections if name == chosen), sections[0])


def _cited(job: Job, text: str, cited: Sequence[Note], notes: Sequence[Note]) -> str:
    """A statement that gives the count of a note also cites its query."""
    citations = ", ".join(dict.fromkeys(f"{note.line.path}:{note.line.number}" for note in cited))
    counted = (note for note in cited if note.tally and str(note.tally.times) in text.replace(",", ""))
    marks = "".join(_footnote(note, notes) for note in counted)
    return f"{text.removesuffix('.')} ({citations}).{marks}" if job.artifact.cites_evidence else text + marks


def _footnote(note: Note, notes: Sequence[Note]) -> str:
    return f"[^{[other for other in notes if other.tally].index(note) + 1}]"


def _is_alike(text: str, other: str) -> bool:
    own = set(words(text))
    return len(own.intersection(words(other))) > _ALIKE * len(own)
