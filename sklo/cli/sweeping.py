"""What `sklo eval` and `sklo batch` share."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

from temporalio.service import RPCError, RPCStatusCode

from sklo import temporal
from sklo.batches.records import BATCH_WORKFLOW
from sklo.cli.output import print_json, say
from sklo.client import sweeps
from sklo.client.runs import Runs
from sklo.evals.records import EVAL_WORKFLOW
from sklo.text import count

T = TypeVar("T")
_POLL_SECONDS = 0.5


async def reports(read: Callable[[], Awaitable[T]], timeout: float | None) -> AsyncIterator[T]:
    """A fresh report again and again until the time is up, also across a restart of the server."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    report, answered, took = await read(), time.monotonic(), 0.0
    while True:
        yield report
        if time.monotonic() >= deadline:
            return
        await asyncio.sleep(max(_POLL_SECONDS, min(10 * took, 5)))  # A local model needs the processor more.
        try:
            began = time.monotonic()
            report, answered = await read(), time.monotonic()
            took = answered - began
        except RPCError as error:
            if error.status == RPCStatusCode.NOT_FOUND or time.monotonic() > answered + temporal.OUTAGE_SECONDS:
                raise


async def delete_if_sweep(runs: Runs, workflow_id: str, *, as_json: bool) -> bool:
    """Deletes the batch or the eval of exactly this id, if there is one."""
    kind = await sweeps.type_of(runs, workflow_id)
    if kind not in (BATCH_WORKFLOW, EVAL_WORKFLOW):
        return False
    from sklo.batches.batches import open_batch
    from sklo.evals.evals import open_eval

    found = await open_batch(runs, workflow_id) if kind == BATCH_WORKFLOW else await open_eval(runs, workflow_id)
    say_deleted(workflow_id, *await found.delete(), as_json=as_json)
    return True


def say_deleted(sweep_id: str, objects: int, size: int, *, as_json: bool) -> int:
    if as_json:
        print_json({"id": sweep_id, "objects": objects, "bytes": size})
    else:
        say(f"Deleted {sweep_id} with its runs, and freed {count(objects, 'object')} ({size:,} bytes).")
    return 0
