"""Counts the lines of a text. The model says which lines count, in two ways, and the runtime counts them."""

import re
from collections import Counter
from collections.abc import Sequence

from activities.guidance import questions
from activities.guidance.choosing import Poll, occurs
from activities.guidance.excerpts import Excerpt, Line
from activities.guidance.job import Choice, Doubt, Job
from activities.guidance.questions import Field

_FEWEST_LINES = 4
_ONE_BY_ONE = 40
_SAMPLES = 12


def count(job: Job, name: str, field: Field, poll: Poll, everything: Excerpt) -> Choice | Doubt | None:
    """None if the value is no count of lines."""
    lines = [line for line in everything.lines if line.text.strip()]
    is_stated = poll.is_unanimous and occurs(poll.first, job.excerpt.text)
    if field.get("type") not in ("integer", "number") or "enum" in field or len(lines) < _FEWEST_LINES:
        return None
    if not isinstance(poll.first, int) or (is_stated and not 0 <= poll.first <= len(lines)):
        return None
    if job.ask(questions.is_counted(job, name, field)).yes is not True:
        return None
    shown = everything if len(lines) <= _ONE_BY_ONE else everything.only(varied(lines, _SAMPLES))
    if (first := _by_words(job, name, field, shown, lines, ())) is None:
        return None
    kept, how = first
    if len(lines) <= _ONE_BY_ONE:
        check = [line for line in lines if job.ask(questions.line_counts(job, name, field, line.text)).yes]
    else:
        check = (_by_words(job, name, field, shown, lines, varied(kept, 4)) or ([], ""))[0]
    if len(check) != len(kept) and (again := _by_words(job, name, field, shown, lines, check[:_SAMPLES])):
        kept, how = again
    if len(check) != len(kept):
        return None if is_stated else Doubt(f"two ways of counting give {len(kept)} and {len(check)}")
    if is_stated and poll.first != len(kept):
        stated = next((line.text for line in lines if occurs(poll.first, line.text)), "")
        if job.ask(questions.line_states(job, name, field, stated, poll.first)).yes is not False:
            return None
    job.computed.append(questions.pointer(name))
    return Choice(len(kept), f"the runtime counted the lines {how}, and a second way of asking gave as many")


def most_frequent(job: Job, name: str, field: Field, poll: Poll, everything: Excerpt) -> Choice | Doubt | None:
    """None if the value is not the commonest of its sort. What the model saw by eye shows the sort."""
    lines = [line for line in everything.lines if line.text.strip()]
    example = poll.first
    if not isinstance(example, str) or len(example.split()) != 1 or not (sort := _sort_of(example, lines)):
        return None
    seen = _tally(sort, lines)
    if not 1 < len(seen) <= seen.total() // 2 or job.ask(questions.is_most_frequent(job, name, field)).yes is not True:
        return None
    shown, winners = everything.only(varied(lines, _SAMPLES)), list[str]()
    kept: Sequence[Line] = ()
    for _ in range(2):
        kept, how = _by_words(job, name, field, shown, lines, varied(kept, 4), apart_from=sort) or ([], "")
        if not (ranked := _tally(sort, kept).most_common(2)) or (len(ranked) > 1 and ranked[0][1] == ranked[1][1]):
            return Doubt(f"no one value is the most frequent in the lines {how}")
        winners.append(ranked[0][0])
    if winners[0] != winners[1]:
        return Doubt(f"two ways of counting give {winners[0]} and {winners[1]}")
    job.computed.append(questions.pointer(name))
    return Choice(winners[0], f"the runtime counted it {ranked[0][1]} times in the lines {how}, more than any other")


def _sort_of(example: str, lines: Sequence[Line]) -> re.Pattern[str] | None:
    """Finds values like the example: by their form if it has digits, else by the word that stands before them."""
    if any(map(str.isdigit, example)) and not example.isdigit():
        return re.compile(r"(?<![\w.])(" + r"\d+".join(map(re.escape, re.split(r"\d+", example))) + r")(?!\w)")
    before = re.compile(rf"\b([^\W\d_]{{1,40}}\W{{1,3}}){re.escape(example)}(?!\w)")
    anchors = Counter(found[1] for line in lines if (found := before.search(line.text)))
    return re.compile(rf"\b{re.escape(anchors.most_common(1)[0][0])}([\w./@-]*\w)") if anchors else None


def _tally(sort: re.Pattern[str], lines: Sequence[Line]) -> Counter[str]:
    return Counter(found[1] for line in lines if (found := sort.search(line.text)))


def _by_words(
    job: Job,
    name: str,
    field: Field,
    shown: Excerpt,
    lines: Sequence[Line],
    picked: Sequence[Line],
    apart_from: re.Pattern[str] | None = None,
) -> tuple[list[Line], str] | None:
    given = job.ask(questions.words_to_count(job, name, field, shown, [line.text for line in picked])).fields.get("has")
    texts = [str(text) for text in given] if isinstance(given, list) else []
    if apart_from:
        texts = [text[: found.start(1)] if (found := apart_from.search(text)) else text for text in texts]
    if not (wanted := [text.casefold() for text in texts if text.strip()]):
        return None
    kept = [line for line in lines if all(text in line.text.casefold() for text in wanted)]
    return kept, "with " + " and ".join(map(repr, wanted))


def varied(lines: Sequence[Line], most: int) -> list[Line]:
    """One line for each of the commonest forms, a form being a line's words without those that hold a digit."""
    forms = [" ".join(word for word in line.text.split() if not any(map(str.isdigit, word))) for line in lines]
    first = dict(zip(reversed(forms), reversed(lines), strict=True))
    return [first[form] for form, _ in Counter(forms).most_common(most)]
