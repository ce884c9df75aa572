"""`sklo review`."""

import sys
from collections.abc import Sequence
from typing import Annotated

from cyclopts import Parameter

from sklo.batches.batches import NoSuchBatch, open_batch
from sklo.cli.doubts import PROMPT, answer_line, print_doubt, say_taken
from sklo.cli.notices import TerminalNotices
from sklo.cli.output import Json, print_json, say, warn
from sklo.client import launch, reviews, sweeps
from sklo.client.reviews import InReview
from sklo.client.runs import Runs
from sklo.errors import SkloError
from sklo.text import count, one_line
from sklo.trace.reader import RunReader
from sklo.trace.report import NO_WORKER


async def review(
    run: str | None = None,
    /,
    *,
    values: Annotated[list[str] | None, Parameter(name="--set", json_list=False)] = None,
    accept: bool = False,
    as_json: Json = False,
) -> None:
    """List what runs are in doubt about, and answer it. At a terminal, go through the doubts one by one.

    Parameters
    ----------
    run
        A run or a batch. Default: all runs.
    values
        /POINTER=VALUE answers a doubt or corrects a value, and L12=TEXT a statement. Put out.json# before either if
        the run has several artifacts. The value is JSON, or else text.
    accept
        Take the first candidate of each doubt that is left.
    """
    runs = await launch.connect_with_worker(None, TerminalNotices())
    reader, batch = await _named(runs, run) if run is not None else (None, None)
    if values and not reader:
        raise SkloError("--set answers one run. Name it; `sklo review` lists those that have doubts.")
    if accept and run is None:
        raise SkloError("Name the run or the batch whose doubts --accept is to accept.")
    if reader and (values or accept):
        await _answer(runs, reader, values or (), accept, as_json)
        return
    waiting = [reviews.in_review(reader.trace, runs.store)] if reader else await reviews.queue(runs, batch)
    waiting = [found for found in waiting if found.doubts]
    if accept:
        taken = [(one.run, await reviews.answer(runs, await runs.open(one.run), {}, accept=True)) for one in waiting]
        for run_id, answers in () if as_json else taken:
            say_taken(run_id, answers)
        waiting = []
    if as_json:
        rows = ((found, doubt) for found in waiting for doubt in found.doubts)
        print_json([{"run": found.run, "batch": found.batch, **doubt.model_dump(mode="json")} for found, doubt in rows])
    elif not waiting:
        say("Nothing is in doubt.")
    else:
        await _go_through(runs, waiting, asks=sys.stdin.isatty() and sys.stdout.isatty())


async def _named(runs: Runs, name: str) -> tuple[RunReader | None, str | None]:
    """A batch's id begins those of its runs, so it is looked for first."""
    if name != "last" and await sweeps.type_of(runs, name) and not await runs.read(name):
        return None, (await open_batch(runs, name)).id
    try:
        return await runs.open(name), None
    except SkloError as error:
        try:
            return None, (await open_batch(runs, name)).id
        except NoSuchBatch:
            raise error from None


async def _answer(runs: Runs, reader: RunReader, pairs: Sequence[str], accept: bool, as_json: bool) -> None:
    if bare := next((pair for pair in pairs if "=" not in pair), None):
        raise SkloError(f"--set takes /POINTER=VALUE, such as /total=120.5, and {one_line(bare, 100)!r} has no value.")
    if prepared := reader.trace.prepared:
        await launch.bring_back(prepared.config, TerminalNotices())
    given = {address: text for address, _, text in (pair.partition("=") for pair in pairs)}
    taken = await reviews.answer(runs, reader, given, accept=accept, typed=True)
    await reader.refresh()
    if as_json:
        print_json(runs.report(reader).model_dump(mode="json"))
    else:
        say_taken(reader.trace.id, taken)
        left = len(reviews.in_review(reader.trace, runs.store).doubts)
        say(f"{count(left, 'doubt')} left." if left else f"`sklo wait {reader.trace.id}` shows how it ends.", "dim")
    if not await runs.workers(reader.task_queue):
        warn(NO_WORKER)


async def _go_through(runs: Runs, waiting: Sequence[InReview], *, asks: bool) -> None:
    for found in waiting:
        say(f"{found.run}: {one_line(found.goal, 200)}", "bold")
        for doubt in found.doubts:
            print_doubt(doubt)
            while asks:
                print(PROMPT.replace(": ", ", or Enter to skip: "), end="", flush=True)
                if not (line := sys.stdin.readline()):
                    return
                if not line.strip() or await answer_line(runs, await runs.open(found.run), doubt, line):
                    break
    if not asks:
        doubts = count(sum(len(found.doubts) for found in waiting), "doubt")
        cure = "Answer with `sklo review RUN --set /POINTER=VALUE`, or take the first candidates with --accept."
        say(f"{doubts} in {count(len(waiting), 'run')}. {cure}", "dim")
