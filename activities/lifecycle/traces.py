"""A run's trace, for an activity that reports on it."""

import asyncio
from datetime import UTC, datetime

from temporalio import activity
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from sklo.history.events import RunFinished, SignalReceived
from sklo.trace.projection import Trace
from sklo.trace.reader import RunReader


async def read_trace(client: Client, run: str) -> Trace:
    """Outlasts a restart of the server."""
    reader = RunReader(client, run)
    while True:
        try:
            return await reader.refresh()
        except RPCError as error:
            if error.status == RPCStatusCode.NOT_FOUND:
                raise
        await asyncio.sleep(1)


async def with_ending(ending: RunFinished | None) -> Trace:
    """The activity's own run with the end that it is about to record, or else at its wait, even if that is answered."""
    trace = await read_trace(activity.client(), activity.info().workflow_id or "")
    if ending:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        trace.events.append(ending.model_copy(update={"seq": len(trace.events), "time": now}))
    while isinstance(trace.events[-1], SignalReceived):
        trace.events.pop()
    return trace
