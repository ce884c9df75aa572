"""A doubt at a terminal: how it is shown, and what a typed line means."""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import TextIO

from sklo import jsontext
from sklo.cli.output import say, warn
from sklo.client import reviews
from sklo.client.runs import Runs
from sklo.errors import SkloError
from sklo.history.review import ByQuery, Doubt, InFile, Reviewed, Source
from sklo.text import one_line
from sklo.trace.reader import RunReader

PROMPT = "  A candidate's letter or the right value: "


def print_doubt(doubt: Doubt, to: TextIO | None = None) -> None:
    say(f"  {doubt.address.removesuffix('#')} is in doubt: {one_line(doubt.reason, 1000)}", "warn", to)
    if doubt.sha256:
        say("    a) let the file stand as it is", to=to)
    for letter, candidate in zip(ascii_lowercase, doubt.candidates, strict=False):
        say(f"    {letter}) {one_line(jsontext.compact(candidate.value), 2000)}", to=to)
        say(f"       {describe_source(candidate.source)}", "dim", to)


def describe_source(source: Source | None) -> str:
    match source:
        case InFile():
            within = f" (page {source.page})" if source.page else f" ({source.cell})" if source.cell else ""
            return f"{source.path}:{source.line}{within}: {one_line(source.quote, 200)}"
        case ByQuery():
            return one_line(source.query, 400)
    return "no source"


async def answer_line(runs: Runs, reader: RunReader, doubt: Doubt, line: str) -> bool:
    """False if it was refused, and the doubt is still open. A value that is one letter is typed in quotes."""
    letters = dict(
        zip(ascii_lowercase, [None] if doubt.sha256 else [one.value for one in doubt.candidates], strict=False)
    )
    is_letter = (text := line.strip()) in letters
    try:
        given = {doubt.address: letters[text] if is_letter else text}
        await reviews.answer(runs, reader, given, typed=not is_letter, corrects=False)
    except SkloError as error:
        warn(str(error))
        return doubt not in reviews.in_review(reader.trace, runs.store).doubts
    return True


def say_taken(run_id: str, answers: Sequence[Reviewed]) -> None:
    for answer in answers:
        given = "stands as it is" if answer.sha256 else f"= {one_line(jsontext.compact(answer.value), 200)}"
        say(f"{run_id}: {answer.address.removesuffix('#')} {given}", "good")
