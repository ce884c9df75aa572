"""`sklo batch`."""

import sys
from typing import Annotated

from cyclopts import Parameter, validators

from sklo.batches import batches
from sklo.batches.audit import Audit
from sklo.batches.batches import Batch, BatchReport, ItemStatus
from sklo.cli import flags
from sklo.cli.flags import ModelFlags, RunFile, TaskFlags
from sklo.cli.notices import TerminalNotices
from sklo.cli.output import Json, Tone, duration, print_json, say, table, warn
from sklo.cli.sweeping import reports, say_deleted
from sklo.client import launch
from sklo.client.runs import Runs
from sklo.errors import SkloError
from sklo.history.events import IN_REVIEW
from sklo.text import count, one_line

_EARLIER = Parameter(group="An earlier batch")
_TONES: dict[str, Tone] = {"completed": "good", "failed": "bad", "cancelled": "warn", "waiting": "warn"}
_MOST_LISTED = 20


async def batch(
    run_file: RunFile = None,
    /,
    *,
    each: str | None = None,
    collect: str | None = None,
    parallel: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=100))] = None,
    audit: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=1000))] = 0,
    task: TaskFlags | None = None,
    model_flags: ModelFlags | None = None,
    batch_id: Annotated[str | None, Parameter(name="--id")] = None,
    retry: Annotated[str | None, _EARLIER] = None,
    show: Annotated[str | None, _EARLIER] = None,
    cancel: Annotated[str | None, _EARLIER] = None,
    delete: Annotated[str | None, _EARLIER] = None,
    list_all: Annotated[bool, Parameter(name="--list"), _EARLIER] = False,
    detach: bool = False,
    timeout: float | None = None,
    exit_on_wait: bool = False,
    as_json: Json = False,
) -> int:
    """Give each of many files a run of its own, and gather what passes into one table. Ctrl-C detaches.

    Parameters
    ----------
    each
        A pattern or folder in work_dir, in quotes. Each file is one run's input, and fills in {item} and {stem}.
    collect
        A .csv, .xlsx or .jsonl file, from work_dir, for the artifacts that passed.
    parallel
        How many runs go at once. Default: 1.
    audit
        Send this many random items that passed unseen to review, and state the error of the rest.
    batch_id
        The new batch's id.
    retry
        Run again the items that have not completed: as they were, or under a RUN_FILE if one is given.
    show
        Follow a batch again, or print how it ended: an id, a unique prefix of it, or `last`.
    cancel
        Stop a batch, and keep its results so far.
    delete
        Delete an ended batch and its runs. Its work_dir stays.
    list_all
        List the batches.
    detach
        Return at once.
    timeout
        Stop waiting after this many seconds and exit 3. The batch goes on.
    exit_on_wait
        Exit 4 once all that is left waits for a person. The batch goes on.
    """
    earlier = [name for name in (retry, show, cancel, delete) if name is not None]
    if len(earlier) + list_all > 1 or (each is None and not earlier and not list_all):
        raise SkloError("Give --each 'PATTERN', or one of --retry, --show, --cancel or --delete BATCH, and --list.")
    if audit and earlier:
        raise SkloError("--audit is given when a batch starts, and a retry keeps it.")
    if each is not None and retry is None and (earlier or list_all):
        raise SkloError("--each starts a new batch. Leave it out to act on an earlier one.")
    notices, given = TerminalNotices(), (task or TaskFlags()).layer()
    if list_all:
        return await _list(as_json)
    if delete is not None:
        found = await batches.open_batch(await Runs.connect(), delete)
        return say_deleted(found.id, *await found.delete(), as_json=as_json)
    if not earlier:
        config = flags.resolve(run_file, model_flags, given)
        found, warnings = await batches.start(
            config, each or "", notices, collect=collect, parallel=parallel or 1, audit=audit, batch_id=batch_id
        )
        for warning in warnings:
            warn(warning)
    else:
        found = await batches.open_batch(await launch.connect_with_worker(None, notices), earlier[0])
        if retry is not None:
            if each not in (None, (await found.plan()).each):
                raise SkloError("A retry keeps the batch's items. Leave --each out, or start a new batch.")
            if not run_file and "goal" not in given and flags.given_settings(model_flags, given):
                raise SkloError("To retry with other settings, name the run file too.")
            changed = flags.resolve(run_file, model_flags, given) if run_file or given else None
            await found.retry(notices, changed, collect, parallel)
        elif cancel is not None:
            await found.cancel()
        elif (await found.report()).is_open:
            await launch.bring_back((await found.plan()).config, notices)
    report = await found.report()
    if show is None and cancel is None:
        sizes = count(report.total - len((await found.plan()).kept), "item")
        say(f"Batch {found.id}: {sizes} to run. `sklo batch --show {found.id}` follows it again.", "dim", sys.stderr)
    if not detach and report.is_open:
        report = await _follow(found, report, timeout, exit_on_wait)
    if as_json:
        print_json(report.model_dump(mode="json"))
    elif detach and show is None:
        say(report.id)
    else:
        _print_report(report)
    if detach or report.status == ("completed" if cancel is None else "cancelled"):
        return 0
    return 4 if _is_left_waiting(report, exit_on_wait) else 3 if report.is_open else 1


def _is_left_waiting(report: BatchReport, exit_on_wait: bool) -> bool:
    """A script never hangs on a doubt."""
    are_doubts = all(item.waiting_for == IN_REVIEW for item in report.items if item.status == "waiting")
    return report.status == "waiting" and (exit_on_wait or are_doubts)


async def _follow(found: Batch, report: BatchReport, timeout: float | None, exit_on_wait: bool) -> BatchReport:
    """Prints a line as each item ends or begins to wait."""
    shown = {item.item: _news(item) for item in report.items if item.status == "completed"}
    done = len(shown)
    async for report in reports(found.report, timeout):
        for item in report.items:
            if item.status in _TONES and shown.get(item.item) != (news := _news(item)):
                shown[item.item] = news
                done += item.status != "waiting"
                say(f"[{done:{len(str(report.total))}}/{report.total}] {news}", _TONES[item.status], sys.stderr)
        is_collected = not report.collect or report.rows is not None
        if not report.is_open or (_is_left_waiting(report, exit_on_wait) and is_collected):
            break
    return report


def _news(item: ItemStatus) -> str:
    line = f"{item.status:9} {one_line(item.item, 200)}"
    if item.status == "waiting":
        return (
            f"{line} for {item.waiting_for}: `sklo {'review' if item.waiting_for == IN_REVIEW else 'watch'} {item.run}`"
        )
    if item.status == "completed":
        return f"{line} ({duration(item.seconds or 0)})"
    return f"{line} ({item.run}): {one_line(item.message or 'It was stopped.', 300)}"


def _print_report(report: BatchReport) -> None:
    others = {
        "failed": report.failed,
        "waiting": report.waiting,
        "not done": report.total - report.done - report.waiting,
    }
    counts = [f"{report.done - report.failed} of {count(report.total, 'item')} completed"]
    counts += [f"{number} {words}" for words, number in others.items() if number]
    say(f"\nBatch {report.id}, {report.status} after {duration(report.seconds)}: {', '.join(counts)}.", "bold")
    if report.scripted:
        say("It ran on a SCRIPTED model.", "warn")
    if report.error:
        say(report.error, "bad")
    troubled = [item for item in report.items if item.status in _TONES and item.status != "completed"]
    for item in troubled[:_MOST_LISTED]:
        say(f"  {_news(item)}", _TONES[item.status])
    if len(troubled) > _MOST_LISTED:
        say(f"  and {len(troubled) - _MOST_LISTED:,} more, which --json lists")
    if report.warning:
        say(report.warning, "warn")
    if report.rows or (report.rows == 0 and not report.warning):
        say(f"Collected {count(report.rows, 'row')} in {report.collect}.")
    if report.unseen:
        say(f"{count(report.unseen, 'value')} passed with no person's look.")
    if report.audit:
        say(_audited(report.audit))
    if any(item.waiting_for == IN_REVIEW for item in report.items):
        say(f"`sklo review {report.id}` goes through the doubts, and the table follows the answers.", "dim")
    if not report.is_open and report.done - report.failed < report.total:
        say(f"`sklo batch --retry {report.id}` runs again only what has not completed.", "dim")


def _audited(audit: Audit) -> str:
    told = f"Audit: {audit.checked} of {count(audit.drawn, 'drawn item')} checked, {audit.wrong} wrong."
    if audit.bound is None:
        return told
    rest = f"Among items that pass unseen, such as the other {audit.rest:,}, the error is about {audit.error:.0%}"
    return f"{told} {rest}, and with 95% confidence at most {audit.bound:.1%}."


async def _list(as_json: bool) -> int:
    listings = await batches.list_batches(await Runs.connect())
    if as_json:
        print_json([listing.model_dump(mode="json") for listing in listings])
    elif listings:
        rows = [[b.id, b.status, b.each, f"{b.done}/{b.total}", b.failed, duration(b.seconds)] for b in listings]
        table(["id", "status", "each", "done", "failed", "time"], rows, text_columns=3)
    else:
        say("There are no batches yet. Start one with `sklo batch RUN_FILE --each 'PATTERN'`.")
    return 0
