"""Commands that start a run."""

import sys
from pathlib import Path

from sklo.board.address import run_link
from sklo.cli import flags
from sklo.cli.flags import Detach, Id, ModelFlags, RunFile, TaskFlags, Timeout
from sklo.cli.following import ExitOnWait, Follower, conclude
from sklo.cli.notices import TerminalNotices
from sklo.cli.output import Json, Run, say, warn
from sklo.client import launch
from sklo.client.runs import Runs
from sklo.config import RunConfig
from sklo.history.setup import Resume
from sklo.settings import Layer
from sklo.trace.reader import RunReader


async def run(
    run_file: RunFile = None,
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
    """Start a run and follow it. Ctrl-C detaches."""
    config = flags.resolve(run_file, model_flags, (task or TaskFlags()).layer())
    runs, reader = await start(config, run_id)
    return await see_through(runs, reader, detach=detach, timeout=timeout, exit_on_wait=exit_on_wait, as_json=as_json)


async def ask(
    prompt: str,
    /,
    *,
    model_flags: ModelFlags | None = None,
    run_id: Id = None,
    timeout: Timeout = None,
    as_json: Json = False,
) -> int:
    """Give the model one turn with tools in this folder, and print its unchecked answer."""
    nothing_declared: Layer = {key: [] for key in ("inputs", "artifacts", "steps", "checks")}
    one_turn = {"goal": prompt, "ask": True, "planning": False, "validation": "off", "guidance": "off"}
    runs, reader = await start(flags.resolve(None, model_flags, one_turn | nothing_declared), run_id)
    report = await Follower(runs, reader, "quiet" if as_json else "progress", to=sys.stderr).follow(timeout)
    if as_json or report.status != "completed":
        return conclude(report, as_json=as_json)
    say(report.summary)
    say(report.assurance or "", "dim", sys.stderr)
    return 0


async def demo(*, work_dir: Path | None = None, yes: bool = False, run_id: Id = None, as_json: Json = False) -> int:
    """Watch the incident example on a scripted model that commits every known sin.

    Parameters
    ----------
    work_dir
        An empty folder for the copy of the example. Default: a new temporary one.
    yes
        Grant the signal instead of asking for it, as happens anyway without a terminal.
    """
    from sklo.testing import incident

    with incident.scripted_model(seconds=0.25) as model:
        config = incident.config(model, work_dir)
        say("This run uses a SCRIPTED model: its replies are fixed. The checks are real.", "warn", sys.stderr)
        runs, reader = await start(config, run_id)
        follower = Follower(runs, reader, "quiet" if as_json else "progress", grant=yes or not sys.stdin.isatty())
        return conclude(await follower.follow(), as_json=as_json)


async def retry(
    run: Run,
    /,
    *,
    detach: Detach = False,
    timeout: Timeout = None,
    exit_on_wait: ExitOnWait = False,
    as_json: Json = False,
) -> int:
    """Resume a failed or cancelled run after its last finished call, with a fresh budget."""
    notices = TerminalNotices()
    runs = await launch.connect_with_worker(None, notices)
    reader = await runs.open(run)
    if prepared := reader.trace.prepared:
        await launch.bring_back(prepared.config, notices)
    seen = len(reader.trace.events)
    await runs.retry(reader)
    await reader.refresh()
    return await see_through(
        runs, reader, detach=detach, timeout=timeout, exit_on_wait=exit_on_wait, as_json=as_json, seen=seen
    )


async def start(config: RunConfig, run_id: str | None, resume: Resume | None = None) -> tuple[Runs, RunReader]:
    ready, run_id = await launch.start(config, run_id, TerminalNotices(), resume)
    for warning in ready.warnings:
        warn(warning)
    say(f"Run {run_id}: {run_link(run_id)}", "dim", sys.stderr)
    return ready.runs, await ready.runs.open(run_id)


async def see_through(
    runs: Runs,
    reader: RunReader,
    *,
    detach: bool,
    timeout: float | None,
    as_json: bool,
    exit_on_wait: bool = False,
    seen: int = 0,
) -> int:
    if detach:
        if not as_json:
            say(reader.trace.id)
        return conclude(runs.report(reader), as_json=as_json, detached=True)
    follower = Follower(runs, reader, "quiet" if as_json else "progress", seen=seen)
    report = await follower.follow(timeout, exit_on_wait=exit_on_wait)
    return conclude(report, as_json=as_json, exit_on_wait=exit_on_wait)
