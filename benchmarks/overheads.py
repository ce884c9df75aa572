"""How much of each prompt a server can reuse, and how long `sklo status` takes: `python -m benchmarks.overheads`."""

import asyncio
import subprocess
import sys
import time
from itertools import pairwise
from statistics import median

from benchmarks.measuring import fresh_server, print_machine, print_table
from sklo.client.runs import Runs
from sklo.store.requests import shared_prefix
from sklo.testing import incident

_REPEATS = 15


def seconds_of(*arguments: str) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


async def main() -> None:
    print_machine()
    with fresh_server() as stack, incident.scripted_model() as model:
        stack.start_worker()
        runs, config = await Runs.connect(), incident.config(model, stack.folder / "incident")
        handle = runs.client.get_workflow_handle(await runs.start(config))
        await handle.signal(config.required_signals[0])
        await handle.result()
        commands = (("-m", "sklo", "status", handle.id), ("-c", "import temporalio.client"))
        in_turns = [[seconds_of(*command) for command in commands] for _ in range(_REPEATS)]
    status, floor = map(median, zip(*in_turns, strict=True))
    print_table(
        ["`sklo status`, s", "importing `temporalio.client`, s", "ratio"],
        [[f"{figure:.2f}" for figure in (status, floor, status / floor)]],
    )
    bodies = [request.raw.decode("latin-1") for request in model.requests["worker"]]  # A character for each byte.
    repeated, sent = sum(shared_prefix(*pair) for pair in pairwise(bodies)), sum(map(len, bodies))
    print_table(
        ["the worker's requests", "bytes", "of them a prefix of the request before"],
        [[len(bodies), f"{sent:,}", f"{repeated / sent:.1%}"]],
    )


asyncio.run(main())
