"""Time an item and memory through one batch, on a scripted model: `python -m benchmarks.batch`."""

import argparse
import asyncio
import json
import re
import time
from itertools import pairwise
from pathlib import Path

import psutil

from benchmarks.measuring import folder_bytes, fresh_server, print_machine, print_table
from sklo import settings
from sklo.batches import batches
from sklo.services.notices import Notices
from sklo.testing import ScriptedModel, call, turn, write
from sklo.testing.replies import Reply, Request
from tests.harness import Stack


def clerk(request: Request) -> Reply:
    name = re.findall(r"mail/(\d+)\.txt", request.prompt)[0]
    script = [call("read_file", path=f"mail/{name}.txt"), write(f"out/{name}.json", json.dumps({"order": name}))]
    return [*script, turn("complete")][min(len(request.tool_results), 2)]


async def start_batch(work: Path, model: ScriptedModel, files: int, parallel: int) -> batches.Batch:
    (work / "mail").mkdir(parents=True)
    for number in range(files):
        (work / f"mail/{number:05}.txt").write_text(f"Please send order {number:05}.\n")
    task = {"goal": "Record {item}.", "work_dir": str(work), "artifacts": ["out/{stem}.json"], "validation": "off"}
    config = settings.resolve(task, model.settings(), user={})
    return (await batches.start(config, "mail/*.txt", Notices(), collect="all.csv", parallel=parallel))[0]


async def measure(stack: Stack, files: int, parallel: int, seconds: float) -> None:
    worker = psutil.Process(stack.processes["worker"].pid)
    with ScriptedModel(worker=clerk) as model:
        batch = await start_batch(stack.folder / "work", model, files, parallel)
        began = time.monotonic()
        marks = [(0, began, 0)]
        while (report := await batch.report()).is_open and time.monotonic() < began + seconds:
            if report.done >= len(marks) * files / 5:
                marks.append((report.done, time.monotonic(), worker.memory_info().rss))
            await asyncio.sleep(1)
        marks.append((report.done, time.monotonic(), worker.memory_info().rss))
    spans = [(after, 1000 * (after[1] - before[1]) / max(after[0] - before[0], 1)) for before, after in pairwise(marks)]
    print_table(
        ["items", *(f"to {done:,}" for (done, _, _), _ in spans)],
        [
            ["ms an item", *(f"{milliseconds:.0f}" for _, milliseconds in spans)],
            ["the worker's memory, MB", *(f"{memory / 1e6:.0f}" for (_, _, memory), _ in spans)],
        ],
    )
    store = f"{folder_bytes(batch.runs.store.root) / 1e6:.1f}"
    print_table(
        ["status", "completed", "rows collected", "s in all", "store, MB"],
        [[report.status, report.done - report.failed, report.rows, f"{report.seconds:.0f}", store]],
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.batch", description=__doc__)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--parallel", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="report what is done by then")
    options = parser.parse_args()
    print_machine()
    with fresh_server() as stack:
        stack.start_worker()
        asyncio.run(measure(stack, options.files, options.parallel, options.seconds))


if __name__ == "__main__":
    main()
