"""`sklo diff`, `sklo undo` and `sklo continue`."""

import shlex
import sys
from collections.abc import Sequence

from sklo.board.address import run_link
from sklo.cli.flags import Detach, Id, ModelFlags, TaskFlags, Timeout, given_settings
from sklo.cli.following import ExitOnWait
from sklo.cli.notices import TerminalNotices
from sklo.cli.output import Json, Run, print_json, say, warn
from sklo.cli.starting import see_through
from sklo.cli.summary import diff_tone, print_changes
from sklo.client import changes, launch
from sklo.client.continuing import continue_run
from sklo.client.runs import Runs
from sklo.text import count

_NAMED = 20


async def diff(run: Run, /, *, turn: int | None = None, as_json: Json = False) -> int:
    """Show what a run changed in its folder. In a pipe or a file, it is a patch that `git apply` takes.

    Parameters
    ----------
    turn
        Only this turn's changes. The first is 1.
    """
    runs = await Runs.connect()
    trace = (await runs.open(run)).trace
    if sys.stdout.isatty() and not as_json:
        for file in changes.file_diffs(runs.store, trace, turn):
            say(f"{file.change} {file.path}", "bold")
            for line in file.diff.split("\n")[2:]:
                say(line, diff_tone(line))
        _warn_of(changes.warnings(trace, runs.store))
        return 0
    found = changes.diff(runs.store, trace, turn)
    if as_json:
        print_json(found.model_dump(mode="json"))
    else:
        sys.stdout.buffer.write(found.patch.encode())
    _warn_of(found.warnings)
    return 0


async def undo(run: Run, /, *, turn: int | None = None, force: bool = False, as_json: Json = False) -> int:
    """Put back the files that an ended run changed. What that replaces is kept.

    Parameters
    ----------
    turn
        Go back only to the end of this turn.
    force
        Go ahead even where someone else has changed a file since, or may have made the change.
    """
    runs = await Runs.connect()
    trace = (await runs.open(run)).trace
    done = await changes.undo(runs, trace, turn, force=force)
    _warn_of(done.warnings)
    if as_json:
        print_json(done.model_dump(mode="json"))
    elif not done.undone:
        who = f"its follow-up {done.follow_up}" if done.follow_up else "someone else"
        say(f"Nothing was undone: {who} has changed {count(len(done.conflicts), 'file')}.", "bad")
        _list(done.conflicts)
        if done.follow_up:
            say(f"Take that back first, with `sklo undo {shlex.quote(done.follow_up)}`.")
        again = f"sklo undo {shlex.quote(trace.id)}" + (f" --turn {turn}" if turn else "")
        say(f"`{again} --force` goes ahead, and keeps a copy of each.")
    else:
        say(f"Put back {count(len(done.changes), 'file')}." if done.changes else "No file needed putting back.", "good")
        print_changes(done.changes)
        if done.not_restored:
            say("These stay as they are:", "bad")
            _list([f"{path} ({why})" for path, why in done.not_restored.items()])
        if done.bring_back:
            say(f"What it replaced is kept. To get that back:\n  {done.bring_back}", "dim")
    return 0 if done.is_whole else 1


async def follow_up(
    run: Run,
    text: str,
    /,
    *,
    task: TaskFlags | None = None,
    model_flags: ModelFlags | None = None,
    run_id: Id = None,
    detach: Detach = False,
    timeout: Timeout = None,
    exit_on_wait: ExitOnWait = False,
    as_json: Json = False,
) -> int:
    """Start a new run in an ended one's folder, with its transcript and memory.

    Parameters
    ----------
    text
        The new goal.
    """
    given, notices = given_settings(model_flags, (task or TaskFlags()).layer()), TerminalNotices()
    runs = await launch.connect_with_worker(None, notices)
    earlier = (await runs.open(run)).trace
    started = await continue_run(runs, earlier, text, given, notices, run_id)
    _warn_of(started.warnings)
    say(f"Run {started.id}, which continues {earlier.id}: {run_link(started.id)}", "dim", sys.stderr)
    return await see_through(
        runs, await runs.open(started.id), detach=detach, timeout=timeout, exit_on_wait=exit_on_wait, as_json=as_json
    )


def _warn_of(warnings: Sequence[str]) -> None:
    for warning in warnings[:_NAMED]:
        warn(warning)


def _list(rows: Sequence[str]) -> None:
    for row in rows[:_NAMED]:
        say(f"  {row}")
    if len(rows) > _NAMED:
        say(f"  and {len(rows) - _NAMED:,} more, which --json lists", "dim")
