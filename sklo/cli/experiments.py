"""`sklo fork` and `sklo compare`."""

import sys
from pathlib import Path

from sklo import jsontext
from sklo.board.address import compare_link, run_link
from sklo.cli.flags import Detach, Id, ModelFlags, Timeout, given_settings
from sklo.cli.notices import TerminalNotices
from sklo.cli.output import Json, Run, duration, figure, indented, print_json, say, table, warn
from sklo.cli.starting import see_through
from sklo.cli.summary import diff_tone
from sklo.client import launch
from sklo.client.runs import Runs
from sklo.errors import SkloError
from sklo.experiments import compare as comparing
from sklo.experiments import fork as forking
from sklo.experiments.compare import Comparison, Move
from sklo.text import clip, count, one_line
from sklo.trace.metrics import Counters
from sklo.trace.report import Report

_DIFF_LINES = 200
_FILES = {
    "same": "the same",
    "differs": "differs",
    "only_a": "only in A",
    "only_b": "only in B",
    "neither": "in neither",
}


async def fork(
    run: Run,
    /,
    *,
    turn: int | None = None,
    model_flags: ModelFlags | None = None,
    run_id: Id = None,
    detach: Detach = False,
    timeout: Timeout = None,
    as_json: Json = False,
) -> int:
    """Start a new run from the end of another's turn, in a new --work-dir, with any role's config changed.

    Parameters
    ----------
    turn
        The worker turn to go on from. 0 is the start. Default: the last that ended.
    """
    changes, notices = given_settings(model_flags), TerminalNotices()
    if not (work_dir := changes.get("work_dir")):
        raise SkloError("A fork needs a folder of its own. Name a new or an empty one with --work-dir.")
    runs = await launch.connect_with_worker(None, notices)
    original = (await runs.open(run)).trace
    forked = await forking.fork(runs, original, turn, Path(work_dir), changes, notices, run_id)
    for warning in forked.warnings:
        warn(warning)
    say(f"Run {forked.id}, a fork of {original.id}: {run_link(forked.id)}", "dim", sys.stderr)
    return await see_through(runs, await runs.open(forked.id), detach=detach, timeout=timeout, as_json=as_json)


async def compare(a: Run, b: Run, /, *, as_json: Json = False) -> int:
    """Show how two runs differ: config, the round at which they part, outcome, files and metrics."""
    runs = await Runs.connect()
    comparison = await comparing.compare(runs, await runs.open(a), await runs.open(b))
    if as_json:
        print_json(comparison.model_dump(mode="json"))
        return 0
    _print_outcome("A", comparison.a)
    _print_outcome("B", comparison.b)
    _print_config(comparison)
    _print_parting(comparison)
    _print_files(comparison)
    _print_metrics(comparison.a, comparison.b)
    say(f"\nSide by side: {compare_link(comparison.a.id, comparison.b.id)}", "dim")
    return 0


def _print_outcome(letter: str, report: Report) -> None:
    origin = report.forked_from
    notes = [
        *(["SCRIPTED model"] if report.scripted else []),
        *([f"forked from {origin.run} after turn {origin.turn}"] if origin else []),
    ]
    outcome = report.status + (f" ({report.error.code})" if report.error else "")
    say(f"{letter}  {report.id}: {'; '.join([outcome, *notes])}", "bold")
    if detail := report.error.message if report.error else report.assurance:
        say(f"   {one_line(detail, 300)}", "dim")


def _print_config(comparison: Comparison) -> None:
    say("\nConfig" if comparison.config else "\nThe configs are the same.", "bold")
    for setting in comparison.config:
        say(f"  {setting.key}")
        _print_pair(jsontext.compact(setting.a), jsontext.compact(setting.b))


def _print_pair(a: str, b: str, room: int = 300) -> None:
    """Long texts are shown from just before their first difference."""
    alike = next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    skip = alike - room // 4 if alike > room // 2 else 0
    for letter, text in (("A", a), ("B", b)):
        say(f"    {letter}  {indented(clip('…' + text[skip:] if skip else text, room), 7).lstrip()}")


def _print_parting(comparison: Comparison) -> None:
    shared = count(comparison.shared_rounds, "round")
    if not (parting := comparison.parting):
        say(f"\nThe runs don't part: their {shared} went alike.", "bold")
        return

    def describe(move: Move | None) -> str:
        return (f"{move.role}: " if move.kind == "reply" else "result of ") + move.text if move else "(no more)"

    first = parting.a or parting.b
    assert first
    say(f"\nThey part at turn {first.turn}, round {first.round}, after {shared} in common", "bold")
    _print_pair(describe(parting.a), describe(parting.b), 600)


def _print_files(comparison: Comparison) -> None:
    say("\nFiles" if comparison.artifacts else "\nNeither run wrote a file.", "bold")
    for file in comparison.artifacts:
        say(f"  {file.path}: {_FILES[file.status]}")
        lines = (file.diff or "").splitlines()
        for line in lines[:_DIFF_LINES]:
            say(f"    {clip(line, 500)}", diff_tone(line))
        if len(lines) > _DIFF_LINES:
            say(f"    … and {len(lines) - _DIFF_LINES:,} more lines, which --json has.", "dim")


def _print_metrics(a: Report, b: Report) -> None:
    say("\nMetrics, of a fork only since it began" if a.forked_from or b.forked_from else "\nMetrics", "bold")
    rows = [
        [f"  {name.replace('_', ' ')}", *(figure(getattr(report.metrics, name)) for report in (a, b))]
        for name in Counters.model_fields
    ]
    table(["", "A", "B"], [*rows, ["  time", duration(a.seconds), duration(b.seconds)]])
