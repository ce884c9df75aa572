"""Commands that block until a run ends."""

from sklo.cli.flags import Timeout
from sklo.cli.following import ExitOnWait, Follower, conclude, exit_code
from sklo.cli.output import Json, Run
from sklo.client.runs import Runs


async def wait(run: Run, /, *, timeout: Timeout = None, exit_on_wait: ExitOnWait = False, as_json: Json = False) -> int:
    """Wait for a run to end, and print its report."""
    runs = await Runs.connect()
    report = await Follower(runs, await runs.open(run), "quiet").follow(timeout, exit_on_wait=exit_on_wait)
    return conclude(report, as_json=as_json, exit_on_wait=exit_on_wait)


async def watch(run: Run, /, *, timeout: Timeout = None, as_json: Json = False) -> int:
    """Follow a run from its start. With --json, print each event as it happens."""
    runs = await Runs.connect()
    report = await Follower(runs, await runs.open(run), "events" if as_json else "progress").follow(timeout)
    return exit_code(report) if as_json else conclude(report, as_json=False)
