"""A document: the model writes statements on its notes, and the runtime checks them and renders the Markdown."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from activities.evidence.statements import sentences
from activities.inquiries.drafting import citing
from activities.inquiries.drafting import document_questions as questions
from activities.inquiries.drafting import notes as walking
from activities.inquiries.drafting.job import Job
from activities.inquiries.drafting.links import Links
from activities.inquiries.drafting.notes import Note
from activities.inquiries.excerpts import words
from activities.inquiries.inquiry import Answer
from activities.inquiries.judging.statements import THEN
from sklo.text import one_line

UNSUPPORTED = "The evidence supports no statement here."
_STATEMENT_CHARS = 600
_MOST_CHAINS = 2
_ALIKE = 0.8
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
        if _lists_files(answer, notes):
            return _references(notes)
        if kept := _founded(job, answer, notes, refused):
            break
    fresh = {text: cited for text, cited in kept.items() if not any(_is_alike(text, other) for other in told)}
    kept = fresh or dict(list(kept.items())[:1])
    kept |= _chains(job, notes, kept, told)
    for reason in refused:
        job.note(f"left out of {name or job.path}: {reason}")
    return [_cited(job, text, cited, notes) for text, cited in kept.items()]


def _founded(job: Job, answer: Answer, notes: Sequence[Note], refused: list[str]) -> Founded:
    kept: Founded = {}
    for text in _statements(answer):
        if any(_is_alike(text, other) for other in kept):
            continue
        cited = citing.sources(job, text, notes)
        if not cited or (wrong := citing.lacking(job, text, cited)):
            refused.append(f'"{text}": its notes don\'t hold {wrong if cited else "it"}')
        else:
            kept[text] = cited
    return kept


def _chains(job: Job, notes: Sequence[Note], kept: Founded, told: Sequence[str]) -> Founded:
    """What led to a section's events and what came of them, as pairs of notes in order of time.

    A small model answers from one file, and can't tell which line of another belongs to its answer. A pair that has
    been told is told again only for a section's first statement, which is its answer.
    """
    by_line = {note.line: note for note in notes if not note.line.is_heading}
    links, found = Links(list(by_line), job.goal), Founded()
    for at, cited in enumerate(kept.values()):
        for pair in ([by_line[line] for line in chain] for note in cited for chain in links.chains(note.line)):
            text = THEN.join(note.told.removesuffix(".") for note in pair)
            is_said = any(set(pair) <= set(own) for own in kept.values())
            if not is_said and not (at and any(text in other for other in told)):
                found[text] = pair
    return dict(list(found.items())[:_MOST_CHAINS])


def _lists_files(answer: Answer, notes: Sequence[Note]) -> bool:
    """Whether it is a list of sources: most of its rows are only the names of files."""
    files, rows = {PurePosixPath(note.line.path).name for note in notes}, _statements(answer)
    named = {PurePosixPath(row.strip("`*.")).name for row in rows} & files
    return len(named) > 1 and 2 * len(named) >= len(rows)


def _references(notes: Iterable[Note]) -> list[str]:
    lines = defaultdict(list)
    for note in notes:
        lines[note.line.path].append(note.line.number)
    return [f"{path}:{min(numbers)}-{max(numbers)}" for path, numbers in sorted(lines.items())]


def _statements(answer: Answer) -> list[str]:
    """Each whole sentence alone, so that a wrong one takes no true one with it."""
    rows = (_LIST_MARK.sub("", row.strip()) for row in answer.text.splitlines())
    found = [one_line(sentence, _STATEMENT_CHARS) for row in rows for sentence in sentences(row)]
    return [text for text in (found[:-1] if answer.cut else found) if text and not text.endswith(":")]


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
