"""Counts the lines of a text. The model says which lines count, in two ways, and the runtime counts them."""

import re
from collections import Counter
from collections.abc import Sequence

from activities.inquiries.drafting import questions
from activities.inquiries.drafting.choosing import Poll, agreed, occurs
from activities.inquiries.drafting.job import Choice, Doubt, Job
from activities.inquiries.drafting.lines import explains, having, marks, varied
from activities.inquiries.drafting.questions import Field
from activities.inquiries.excerpts import Excerpt, Line
from sklo.text import one_line

_FEWEST_LINES = 4
_ONE_BY_ONE = 40
_SAMPLES = 12


def is_tally(job: Job, name: str, field: Field) -> bool:
    """Whether the model says that a value comes from counting lines. A text with no contract may hold either sort."""
    is_number = field.get("type") in ("integer", "number")
    if (is_number or not name) and job.ask(questions.is_counted(job, name, field)).yes:
        return True
    return not is_number and job.ask(questions.is_most_frequent(job, name, field)).yes is True


def sample(job: Job, everything: Excerpt) -> Excerpt:
    lines = [line for line in everything.lines if line.text.strip()]
    return everything.only(lines if len(lines) <= _ONE_BY_ONE else varied(lines, _SAMPLES, job.brief))


def count(job: Job, name: str, field: Field, poll: Poll, everything: Excerpt) -> Choice | Doubt | None:
    """None if the value is no count of lines."""
    lines = [line for line in everything.lines if line.text.strip()]
    is_stated = poll.is_unanimous and occurs(poll.first, job.excerpt.text)
    if field.get("type") not in ("integer", "number") or "enum" in field or len(lines) < _FEWEST_LINES:
        return None
    no_counts = [one for one in poll.answers if occurs(one, job.excerpt.text) and one not in range(len(lines) + 1)]
    if not isinstance(poll.first, int) or 1 < len(no_counts) == len(poll.answers):
        return None
    if not is_tally(job, name, field):
        return None
    what = questions.description(name, field)
    if not (found := _lines_that_count(job, name, what, everything, by_eye=agreed(poll.answers))):
        return None
    if isinstance(found, Doubt):
        return None if is_stated else found
    total = len(having(lines, found))
    if is_stated and poll.first != total:
        stated = next((line.text for line in lines if occurs(poll.first, line.text)), "")
        if job.ask(questions.line_states(job, name, field, stated, poll.first)).yes is not False:
            return None
    job.computed.append(questions.pointer(name))
    return Choice(total, f"the runtime counted the lines {_with(found)}, and a second way of asking agrees")


def most_frequent(job: Job, name: str, field: Field, poll: Poll, everything: Excerpt) -> Choice | Doubt | None:
    """None if the value is not the commonest of its sort. What the model saw by eye shows the sort."""
    lines = [line for line in everything.lines if line.text.strip()]
    example = poll.first
    if not isinstance(example, str) or len(example.split()) != 1 or not (sort := _sort_of(example, lines)):
        return None
    seen = _tally(sort, lines)
    if not 1 < len(seen) <= seen.total() // 2 or job.ask(questions.is_most_frequent(job, name, field)).yes is not True:
        return None
    what = one_line(job.ask(questions.what_is_tallied(job, name, field)).text)
    if not isinstance(found := _lines_that_count(job, name, what, everything, sort), list):
        return found or Doubt("the model didn't say which lines to count")
    ranked = _tally(sort, having(lines, found)).most_common(2)
    if not ranked or (len(ranked) > 1 and ranked[0][1] == ranked[1][1]):
        return Doubt(f"no one value is the most frequent in the lines {_with(found)}")
    job.computed.append(questions.pointer(name))
    how = f"the runtime counted it {ranked[0][1]} times in the lines {_with(found)}, more than any other"
    return Choice(ranked[0][0], how)


def _sort_of(example: str, lines: Sequence[Line]) -> re.Pattern[str] | None:
    """Finds values like the example: by their form if it has digits, else by the word that stands before them."""
    if any(map(str.isdigit, example)) and not example.isdigit():
        return re.compile(r"(?<![\w.])(" + r"\d+".join(map(re.escape, re.split(r"\d+", example))) + r")(?!\w)")
    before = re.compile(rf"\b([^\W\d_]{{1,40}}\W{{1,3}}){re.escape(example)}(?!\w)")
    anchors = Counter(found[1] for line in lines if (found := before.search(line.text)))
    return re.compile(rf"\b{re.escape(anchors.most_common(1)[0][0])}([\w./@-]*\w)") if anchors else None


def _tally(sort: re.Pattern[str], lines: Sequence[Line]) -> Counter[str]:
    return Counter(found[1] for line in lines if (found := sort.search(line.text)))


def _lines_that_count(
    job: Job,
    name: str,
    what: str,
    everything: Excerpt,
    apart_from: re.Pattern[str] | None = None,
    by_eye: object = None,
) -> list[str] | Doubt | None:
    """The marks that the model chooses, if they fit the lines that it picks one by one. None if it chooses none.

    Where the picks fit nothing, its own count may still bear the marks out. It never speaks against them.
    """
    lines, shown = [line for line in everything.lines if line.text.strip()], sample(job, everything)
    settled = [one.chosen.strip('"') for one in job.decisions if one.chosen and one.chosen.startswith('"')]
    own = [
        mark
        for mark in marks(shown.lines, lines, f"{job.brief} {what}")
        if not (apart_from and apart_from.search(mark))
    ]
    choices = list(dict.fromkeys([*(value for value in settled if having(lines, [value])), *own]))

    def choose(picked: Sequence[Line]) -> list[str]:
        given = job.ask(questions.words_to_count(job, name, what, shown, choices, picked)).fields.get("has")
        return list(dict.fromkeys(filter(str.strip, map(str, given)))) if isinstance(given, list) else []

    if not choices or not (chosen := choose(())):
        return None
    asked = list(dict.fromkeys([*shown.lines, *having(lines, chosen)[:2]]))
    picked = [line for line in asked if job.ask(questions.line_counts(job, name, what, line.text)).yes]
    if explains(chosen, choices, asked, picked):
        return chosen
    if (again := choose(picked[:_SAMPLES])) and explains(again, choices, asked, picked):
        return again
    if by_eye == len(having(lines, chosen)):
        return chosen
    return Doubt(f"the model says to count the lines {_with(chosen)}, but one by one it picks others")


def _with(chosen: Sequence[str]) -> str:
    return "with " + " and ".join(map(repr, chosen))
