"""What `sklo eval` and `sklo batch` share."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

from temporalio.service import RPCError, RPCStatusCode

from sklo import temporal
from sklo.cli.output import print_json, say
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


def say_deleted(sweep_id: str, objects: int, size: int, *, as_json: bool) -> int:
    if as_json:
        print_json({"id": sweep_id, "objects": objects, "bytes": size})
    else:
        say(f"Deleted {sweep_id} with its runs, and freed {count(objects, 'object')} ({size:,} bytes).")
    return 0
