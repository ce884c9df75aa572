"""A document: the model writes statements on its notes, and the runtime checks them and renders the Markdown."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath

from activities.evidence.literals import Passage, literals, missing
from activities.evidence.statements import sentences
from activities.inquiries.drafting import notes as walking
from activities.inquiries.drafting import questions
from activities.inquiries.drafting.job import Job
from activities.inquiries.drafting.notes import Note
from activities.inquiries.excerpts import terms, words
from activities.inquiries.inquiry import Answer
from sklo.text import one_line

_STATEMENT_CHARS = 600
_ALIKE = 0.8
_MOST_SOURCES, _LEAST_SHARE = 3, 0.15
_RETOLD = 0.5
"""What a word counts for that only the model's note has, and not the line itself."""
_terms = partial(terms, stem=5)
_LIST_MARK = re.compile(r"^(?:[-*]|\d+[.)]) +")


def write(job: Job) -> str | None:
    """None if the model gives no statements, so that the file has to be asked for whole."""
    notes, sections = walking.take(job), job.artifact.sections or ("",)
    events = [_cited(job, note.told, [note]) for note in notes if note.when]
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
        rows = [*statements, *(events if name == for_events else ())]
        parts += [*([f"## {name}"] if name else []), bullets(rows)]
    return "\n\n".join(filter(None, parts))


def section(job: Job, notes: Sequence[Note], name: str) -> list[str] | None:
    return _answer(job, notes, name, _question(job, name), ())


def _question(job: Job, name: str) -> str:
    text = one_line(job.ask(questions.question_behind(job, name)).text) if name else ""
    return text if text.endswith(("?", "\N{FULLWIDTH QUESTION MARK}")) else ""


def _answer(job: Job, notes: Sequence[Note], name: str, question: str, told: Sequence[str]) -> list[str] | None:
    """Statements whose literals stand in the lines that they rest on, and that repeat none already told."""
    refused: list[str] = []
    for _ in range(2):
        answer = job.ask(questions.section(job, numbered(notes), name, question, refused))
        if answer.fields or answer.text.lstrip().startswith(("#", "```")):
            return None
        kept: list[str] = []
        for text in _statements(answer):
            cited = _best_sources(text, notes, job.goal)
            wrong = missing(text, [Passage(job.brief), *(Passage(f"{n.line.path} {n.line.text}") for n in cited)])
            if wrong or not cited:
                refused.append(f'"{text}": its notes don\'t hold {wrong[0].written if wrong else "it"}')
            elif not any(_is_alike(text, other) for other in kept):
                kept.append(_cited(job, text, cited))
        if kept:
            break
    for reason in refused:
        job.note(f"left out of {name or job.path}: {reason}")
    return [text for text in kept if not any(_is_alike(text, other) for other in told)] or kept[:1]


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


def _cited(job: Job, text: str, notes: Sequence[Note]) -> str:
    citations = ", ".join(dict.fromkeys(f"{note.line.path}:{note.line.number}" for note in notes))
    return f"{text.removesuffix('.')} ({citations})." if job.artifact.cites_evidence else text


def _is_alike(text: str, other: str) -> bool:
    own = set(words(text))
    return len(own.intersection(words(other))) > _ALIKE * len(own)
