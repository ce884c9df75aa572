"""Commands for runs that start by the clock."""

from typing import Annotated
from zoneinfo import ZoneInfo

from cyclopts import App, Parameter

from sklo.cli import flags
from sklo.cli.flags import ModelFlags, RunFile, TaskFlags
from sklo.cli.notices import TerminalNotices
from sklo.cli.output import Json, print_json, say, table, warn
from sklo.client import launch, schedules
from sklo.client.runs import Runs
from sklo.client.schedules import Scheduled, Timing
from sklo.text import one_line

app = App(name="schedule", help="Start runs by the clock.")
Name = Annotated[str, Parameter(help="The schedule's name, with which the ids of its runs begin.")]


@app.command
async def add(
    name: Name,
    run_file: RunFile = None,
    /,
    *,
    cron: str,
    timezone: str = "UTC",
    task: TaskFlags | None = None,
    model_flags: ModelFlags | None = None,
    as_json: Json = False,
) -> None:
    """Start a run at the given times, from the config as it is now.

    Parameters
    ----------
    cron
        Minute, hour, day, month and weekday, or a word such as @daily.
    timezone
        The zone of those times, such as Europe/Bratislava.
    """
    config = flags.resolve(run_file, model_flags, (task or TaskFlags()).layer())
    timing = Timing(cron=cron, timezone=timezone)
    schedules.check(name, timing, config)
    launch.check(config.model_copy(update={"inputs": ()}))  # They needn't exist before the run is due.
    ready = await launch.get_ready(config, TerminalNotices())
    added = await schedules.add(ready.runs.client, name, timing, ready.config)
    for warning in ready.warnings:
        warn(warning)
    if as_json:
        print_json(added.model_dump(mode="json"))
    else:
        say(f"Added {name}. Its first run starts at {_next(added)}.")


@app.command(name="list")
async def list_schedules(*, as_json: Json = False) -> None:
    """List the schedules, with the next time and the last run of each."""
    found = await schedules.every((await Runs.connect()).client)
    if as_json:
        print_json([schedule.model_dump(mode="json") for schedule in found])
    elif found:
        rows = [[s.name, s.cron, _next(s), s.last_run, one_line(s.goal, 50), s.skipped] for s in found]
        table(["NAME", "CRON", "NEXT", "LAST RUN", "GOAL", "SKIPPED"], rows, text_columns=5)
    else:
        say("There are no schedules. `sklo schedule add` makes one.")


@app.command
async def remove(name: Name, /, *, as_json: Json = False) -> None:
    """Remove a schedule. Its runs stay, and one that is open goes on."""
    await schedules.remove((await Runs.connect()).client, name)
    if as_json:
        print_json({"removed": name})
    else:
        say(f"Removed {name}.")


def _next(schedule: Scheduled) -> str:
    return f"{schedule.next.astimezone(ZoneInfo(schedule.timezone)):%Y-%m-%d %H:%M %Z}" if schedule.next else "never"
