"""Items a second for one worker and two, and a batch in which each part dies: `python -m benchmarks.workers`.

The model is scripted. The script fails if an item is lost, or missing from the table or in it twice.
"""

import argparse
import asyncio
import csv
import time
from collections.abc import Sequence
from contextlib import suppress

from temporalio.service import RPCError

from benchmarks.batch import clerk, start_batch
from benchmarks.measuring import fresh_server, print_machine, print_table
from sklo.testing import ScriptedModel
from tests.harness import Stack, until


async def start_worker(stack: Stack, name: str) -> None:
    stack.start_worker(name)
    await until(lambda: "worker.started" in stack.log(name))


async def restart(stack: Stack, name: str) -> None:
    stack.kill(name)
    await asyncio.to_thread(stack.start_server if name == "server" else lambda: stack.start_worker(name))


async def measure(stack: Stack, name: str, files: int, parallel: int, kills: Sequence[str] = ()) -> list[object]:
    """The kills are spread evenly over the batch."""
    work, left = stack.folder / name, list(kills)
    with ScriptedModel(worker=clerk) as model:
        batch, began = await start_batch(work, model, files, parallel), time.monotonic()
        while True:
            with suppress(RPCError):  # Just after the server's restart.
                if not (report := await batch.report()).is_open:
                    break
                if left and report.done >= files * (len(kills) - len(left) + 1) / (len(kills) + 2):
                    await restart(stack, left.pop(0))
            await asyncio.sleep(0.5)
    seconds = time.monotonic() - began
    with (work / "all.csv").open(encoding="utf-8-sig") as table:
        orders = [int(row["order"]) for row in csv.DictReader(table)]
    assert (report.status, orders) == ("completed", list(range(files))), report
    assert not left, f"The batch ended before {left[0]} was killed. Give it more --files."
    return [name, len(orders), f"{seconds:.1f}", f"{files / seconds:.2f}"]


async def measure_all(stack: Stack, files: int, parallel: int) -> None:
    await start_worker(stack, "first")
    await measure(stack, "warm-up", parallel, parallel)
    rows = [await measure(stack, "one worker", files, parallel)]
    await start_worker(stack, "second")
    await measure(stack, "second warm-up", parallel, parallel)
    rows.append(await measure(stack, "two workers", files, parallel))
    rows.append(await measure(stack, "two, each part killed once", files, parallel, ["first", "second", "server"]))
    print_table(["", "items", "s", "items a second"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.workers", description=__doc__)
    parser.add_argument("--files", type=int, default=100)
    parser.add_argument("--parallel", type=int, default=4)
    options = parser.parse_args()
    print_machine()
    with fresh_server() as stack:
        asyncio.run(measure_all(stack, options.files, options.parallel))


main()
