"""Walks the model through the evidence in small parts, so that none is skipped, and keeps what it finds by line."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from activities.evidence import moments
from activities.evidence.literals import Literal, Passage, literals
from activities.evidence.support import unfounded
from activities.inquiries.drafting import document_questions as questions
from activities.inquiries.drafting import repeats
from activities.inquiries.drafting.job import Job
from activities.inquiries.drafting.links import Links
from activities.inquiries.excerpts import Excerpt, Line, digit_form
from activities.tools import tables
from activities.tools.workspace import ToolError
from sklo.text import one_line

MOST_EVENTS = 40
_OTHER_LINES = 80
_PART_CHARS, _MOST_PARTS, _PICKS_A_PART = 3000, 200, 5
_LINE_CHARS = 500


@dataclass(frozen=True)
class Note:
    line: Line
    text: str
    when: str = ""
    """The moment with which its line begins, which makes it an event."""
    tally: repeats.Tally | None = None
    """If it stands for many lines."""

    @property
    def told(self) -> str:
        text = f"{self.text.removesuffix('.')} ({self.tally.times}\N{MULTIPLICATION SIGN})" if self.tally else self.text
        return f"{self.when}: {text}" if self.when else text


def take(job: Job) -> list[Note]:
    """The events in the model's words and in order of time, then the other lines as they are."""
    lines = [line for line in job.excerpt.lines if any(map(str.isalnum, line.text))]
    events = [line for line in lines if moments.leading(line.text)[0]]
    others = _sifted(job, [line for line in lines if not moments.leading(line.text)[0]], _OTHER_LINES, job.room // 2)
    is_long = len(events) > MOST_EVENTS
    events = _sifted(job, repeats.unrepeated(events) if is_long else events, MOST_EVENTS, job.room)
    events = _without_strays(job, events, others)
    links = _links(job, events)
    noted = [_note(job, line, [other for other in events if other.path == line.path], links) for line in events]
    countable = [line for line in events if is_long and not tables.is_table(job.workspace.root / line.path)]
    tallies = repeats.tallies(countable, job.excerpt.lines)
    noted = [replace(note, tally=tallies.get(note.line)) for note in noted]
    if len({digit_form(note.when) for note in noted}) == 1 and re.match(r"\d{4}|\d\d:", noted[0].when):
        noted.sort(key=lambda note: note.when)
    return [*noted, *(Note(line, one_line(line.text, _LINE_CHARS)) for line in others)]


def quoted(text: str) -> str:
    """A line as a statement that can't be wrong."""
    return "`" + one_line(text.replace("`", "'"), _LINE_CHARS).removesuffix("…").rstrip() + "`"


def _note(job: Job, line: Line, neighbours: Sequence[Line], links: Sequence[Literal]) -> Note:
    """A word with which every line of a file begins, such as its host, tells nothing and is mistaken for the actor."""
    when, rest = moments.leading(line.text)
    starts = {moments.leading(other.text)[1].partition(" ")[0] for other in neighbours}
    shown = rest.partition(" ")[2] if len(neighbours) > 3 and len(starts) == 1 else rest
    answer = job.ask(questions.note(job, line.path, one_line(shown, 2000)))
    text = one_line(answer.text, _LINE_CHARS)
    is_usable = text and not answer.cut and not answer.fields and not unfounded(text, [Passage(line.text)])
    loses_a_link = any(Passage(rest).holds(link) and not Passage(text).holds(link) for link in links)
    return Note(line, text if is_usable and not loses_a_link else quoted(rest), when)


def _links(job: Job, events: Sequence[Line]) -> list[Literal]:
    """The names and addresses that tie several events together, apart from the goal's own. No note may lose one."""
    seen = Counter(found for line in events for found in literals(moments.leading(line.text)[1]))
    goal = Passage(job.goal)
    return [
        found
        for found, lines in seen.items()
        if lines > 2 and found.kind in ("code", "address") and not goal.holds(found)
    ]


def _without_strays(job: Job, events: list[Line], others: Sequence[Line]) -> list[Line]:
    """An event that nothing ties to the rest is left out, if the model also says that it is about something else."""
    strays = Links([*events, *others], job.goal).strays()
    left_out = [line for line in strays if job.ask(questions.belongs(job, one_line(line.text, 500))).yes is False]
    for line in left_out:
        job.note(f"left out {line.path}:{line.number}, which is about something else: {one_line(line.text)}")
    return [line for line in events if line not in left_out]


def _sifted(job: Job, lines: list[Line], most: int, chars: int) -> list[Line]:
    while len(lines) > most or Excerpt(tuple(lines)).size > chars:
        kept = sift(job, Excerpt(tuple(lines)))
        job.note(f"read {len(lines):,} lines in parts, and kept the {len(kept):,} that the model picked")
        if len(kept) >= len(lines):
            return list(next(Excerpt(tuple(kept[:most])).parts(chars)).lines)
        lines = kept
    return lines


def sift(job: Job, excerpt: Excerpt) -> list[Line]:
    """The lines that the model picks when it is shown all of them, a part at a time."""
    parts = list(excerpt.parts(min(job.room, _PART_CHARS)))
    if len(parts) > _MOST_PARTS:
        raise ToolError(
            f"the inputs would take {len(parts):,} requests to read, and the limit is {_MOST_PARTS}. "
            "Name fewer or smaller inputs, or use a model that can call tools."
        )
    kept: dict[Line, None] = {}
    for number, part in enumerate(parts, 1):
        given = job.ask(questions.pick_lines(job, part, number, _PICKS_A_PART)).fields.get("lines")
        picked = given[:_PICKS_A_PART] if isinstance(given, list) else []
        kept |= dict.fromkeys(line for at, line in enumerate(part.lines, 1) if at in picked)
    return list(kept)
