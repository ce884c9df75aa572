"""Commands for the embedded services and for what runs leave behind."""

from dataclasses import asdict

from sklo import temporal
from sklo.board.address import link
from sklo.cli.notices import TerminalNotices
from sklo.cli.output import Json, Run, print_json, say
from sklo.cli.sweeping import delete_if_sweep
from sklo.client import upkeep
from sklo.client.runs import Runs
from sklo.errors import SkloError
from sklo.home import home
from sklo.services import embedded, ollama
from sklo.text import count


async def up(*, as_json: Json = False) -> None:
    """Start the embedded Temporal server, the worker and the Board, and Sklo's own Ollama if it has one."""
    if not temporal.is_embedded():
        raise SkloError(f"A cluster is named ({temporal.address()}), so Sklo starts nothing. Unset TEMPORAL_ADDRESS.")
    notices = TerminalNotices()
    if (home() / "models").is_dir():
        ollama.start_own(notices)
    await embedded.up(None, notices)
    await embedded.await_worker()
    places = {"temporal": temporal.address(), "web": temporal.web_url(), "board": link(), "logs": str(home() / "logs")}
    if as_json:
        print_json(places)
    else:
        say("Temporal: {temporal}\nTemporal Web: {web}\nBoard: {board}\nLogs: {logs}".format(**places))


def down(*, as_json: Json = False) -> None:
    """Stop the services that Sklo started. Open runs go on after `sklo up`."""
    stopped = embedded.down()
    if as_json:
        print_json({"stopped": stopped})
    else:
        say(f"Stopped: {', '.join(stopped)}" if stopped else "None of Sklo's services was running.")


async def verify(run: Run, /, *, as_json: Json = False) -> int:
    """Replay a run's history, and check every stored body against its hash."""
    runs = await Runs.connect()
    trace = (await runs.open(run)).trace
    found = await upkeep.verify(runs, trace)
    if as_json:
        print_json({"id": trace.id, "ok": not found.problems, **asdict(found)})
    elif found.problems:
        say("\n".join([f"{trace.id} differs from its record:", *(f"  {problem}" for problem in found.problems)]), "bad")
    else:
        replayed = count(found.executions - found.not_replayed, "execution")
        hashed = count(found.objects, "stored object")
        say(f"{trace.id} is whole: {replayed} replayed, and {hashed} checked against their hashes.", "good")
    if found.not_replayed and not as_json:
        say(f"Not replayed: {count(found.not_replayed, 'execution')} in the format of an older Sklo.")
    return int(bool(found.problems))


async def delete(run: Run, /, *, as_json: Json = False) -> None:
    """Delete an ended run's history, and whatever only it used in the store. Its work_dir stays.

    The whole id of a batch or an eval deletes that, with all its runs.
    """
    runs = await Runs.connect()
    if await delete_if_sweep(runs, run, as_json=as_json):
        return
    trace = (await runs.open(run)).trace
    objects, size = await upkeep.delete(runs, trace)
    if as_json:
        print_json({"id": trace.id, "objects": objects, "bytes": size})
    else:
        say(f"Deleted {trace.id}, and freed {count(objects, 'object')} ({size:,} bytes).")
