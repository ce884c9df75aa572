"""One long run, many waiting runs and many active ones, on a scripted model: `python -m benchmarks.scale`."""

import argparse
import asyncio
import json
import time
from itertools import pairwise

import psutil

from benchmarks.instant_model import InstantModel, write_pages
from benchmarks.measuring import folder_bytes, fresh_server, history_bytes, print_machine, print_table
from sklo import settings
from sklo.client.runs import Runs
from sklo.testing import ScriptedModel, turn
from tests.harness import Stack, cli

_CONTEXT_SIZE = 32_768
_IDLE_SECONDS = 15


async def long_run(stack: Stack, runs: Runs, rounds: int) -> None:
    worker, fifths = psutil.Process(stack.processes["worker"].pid), range(0, rounds + 1, rounds // 5)
    write_pages(pages := stack.folder / "pages", rounds)
    with InstantModel() as model:
        run_id = await runs.start(model.config(pages, rounds, _CONTEXT_SIZE))
        result, memory = asyncio.create_task(runs.client.get_workflow_handle(run_id).result()), []
        for last in fifths[1:]:
            while len(model.asked) <= last and not result.done():
                await asyncio.sleep(0.05)
            memory.append(f"{worker.memory_info().rss / 1e6:.0f}")
        await result
    spans = list(pairwise(fifths))
    milliseconds = [f"{1000 * (model.asked[last] - model.asked[first]) / (last - first):.0f}" for first, last in spans]
    header = ["rounds", *(f"to {last:,}" for _, last in spans)]
    print_table(header, [["ms a round", *milliseconds], ["the worker's memory, MB", *memory]])
    executions = len((await runs.open(run_id)).trace.executions)
    sizes = [f"{size / 1e6:.1f}" for size in (await history_bytes(runs.client, run_id), folder_bytes(runs.store.root))]
    print_table(
        ["executions", "history, MB", "store, MB", "`sklo status`, s"], [[executions, *sizes, timed("status", run_id)]]
    )


async def waiting_runs(stack: Stack, runs: Runs, count: int) -> None:
    with ScriptedModel(worker=[turn("wait", signal="GO")]) as model:
        (folder := stack.folder / "work").mkdir()
        layer = {"goal": "Wait.", "work_dir": str(folder), "validation": "off", "tools": "no-tools"}
        config = settings.resolve(layer, model.settings(), user={})
        for number in range(count):
            await runs.start(config)
            while number - len(model.requests["worker"]) > 20:
                await asyncio.sleep(0.05)
        while any(listing.status == "running" for listing in await runs.list()):
            await asyncio.sleep(1)
    await asyncio.sleep(_IDLE_SECONDS)  # Timers that the last tasks set have yet to fire.
    processes = [psutil.Process(stack.processes[name].pid) for name in ("worker", "server")]
    for process in processes:
        process.cpu_percent()
    await asyncio.sleep(_IDLE_SECONDS)
    idle = [f"{process.cpu_percent():.1f}" for process in processes]
    waiting = len(json.loads(cli("list", "--status", "waiting", "--json").stdout))
    print_table(
        ["waiting runs", "worker, % of a core", "server, % of a core", "the worker's memory, MB", "`sklo list`, s"],
        [[waiting, *idle, f"{processes[0].memory_info().rss / 1e6:.0f}", timed("list")]],
    )


async def active_runs(stack: Stack, runs: Runs, count: int, rounds: int = 20) -> None:
    """They all start at once, and halfway through their worker is killed."""
    write_pages(pages := stack.folder / "pages", rounds)
    with InstantModel() as model:
        config, began = model.config(pages, rounds, _CONTEXT_SIZE), time.monotonic()
        ids = await asyncio.gather(*(runs.start(config) for _ in range(count)))
        results = asyncio.gather(*(runs.client.get_workflow_handle(i).result() for i in ids), return_exceptions=True)
        while model.requests < count * rounds / 2 and not results.done():
            await asyncio.sleep(0.05)
        stack.kill("worker")
        stack.start_worker()
        completed = sum(not isinstance(result, BaseException) for result in await results)
    seconds = time.monotonic() - began
    print_table(
        ["active runs", "completed", "rounds each", "s in all", "rounds a second", "requests sent again"],
        [
            [
                count,
                completed,
                rounds,
                f"{seconds:.0f}",
                f"{count * rounds / seconds:.0f}",
                model.requests - count * (rounds + 1),
            ]
        ],
    )


def timed(*words: str) -> str:
    """The median seconds of a command as a whole process."""
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        cli(*words).check_returncode()
        seconds.append(time.perf_counter() - began)
    return f"{sorted(seconds)[1]:.2f}"


async def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5000, help="of the long run; 0 leaves a part out")
    parser.add_argument("--waiting", type=int, default=1000)
    parser.add_argument("--active", type=int, default=100)
    options = parser.parse_args()
    print_machine()
    for part, size in ((long_run, options.rounds), (waiting_runs, options.waiting), (active_runs, options.active)):
        if size:
            with fresh_server() as stack:
                stack.start_worker()
                await part(stack, await Runs.connect(), size)


asyncio.run(main())
