"""Connections to MCP servers: one for each run and server, opened on first use and closed with the run."""

import asyncio
import os
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TextIO, cast

from temporalio import activity
from temporalio.client import WorkflowExecutionStatus
from temporalio.service import RPCError, RPCStatusCode

from activities.tools.mcp.logs import forward_logs
from activities.tools.mcp.session import START_SECONDS, Session, explain, opened
from sklo.config import RunConfig
from sklo.config.credentials import Credentials
from sklo.config.mcp_config import McpServer
from sklo.errors import RunError

_LOOK_SECONDS = 30
_STDERR_BYTES = 100_000


@dataclass
class _Connection:
    ready: "asyncio.Future[Session]"
    closing: asyncio.Event
    holder: "asyncio.Task[None]"


class McpConnections:
    def __init__(self) -> None:
        self._open: dict[tuple[str, str], _Connection] = {}

    async def session(self, name: str, server: McpServer, config: RunConfig) -> Session:
        """A connection that has just answered, so that a server which died between two calls costs neither."""
        key = (_run_id(), name)
        if (known := self._open.get(key)) and known.ready.done() and not await _answers(known):
            await self.close(name)
        if key not in self._open or self._open[key].holder.done():
            ready: asyncio.Future[Session] = asyncio.get_running_loop().create_future()
            closing = asyncio.Event()
            # The SDK's contexts must be entered and left by one task, and an activity's task is too short-lived.
            holder = asyncio.create_task(_hold(name, server, config, ready, closing, _run_has_ended()))
            self._open[key] = _Connection(ready, closing, holder)
            holder.add_done_callback(lambda _: self._forget(key, holder))
        return await asyncio.shield(self._open[key].ready)

    async def close(self, name: str | None = None) -> None:
        """Closes the current run's connection to one server, or to all."""
        await self._close([key for key in self._open if key[0] == _run_id() and name in (None, key[1])])

    async def close_all(self) -> None:
        await self._close(list(self._open))

    async def _close(self, keys: list[tuple[str, str]]) -> None:
        connections = [self._open.pop(key) for key in keys]
        for connection in connections:
            connection.closing.set()
            if not connection.ready.done():
                connection.holder.cancel()
        await asyncio.gather(*(connection.holder for connection in connections), return_exceptions=True)

    def _forget(self, key: tuple[str, str], holder: "asyncio.Task[None]") -> None:
        if key in self._open and self._open[key].holder is holder:
            del self._open[key]


async def _answers(connection: _Connection) -> bool:
    ready = connection.ready
    return not ready.cancelled() and not ready.exception() and await ready.result().answers()


def _run_id() -> str:
    return activity.info().workflow_id or ""


def _run_has_ended() -> Callable[[], Awaitable[bool]]:
    """A run may end on another worker, or be terminated, and so never tell this one."""
    handle = activity.client().get_workflow_handle(_run_id())

    async def has_ended() -> bool:
        try:
            return (await handle.describe()).status != WorkflowExecutionStatus.RUNNING
        except RPCError as error:
            return error.status == RPCStatusCode.NOT_FOUND

    return has_ended


async def _hold(
    name: str,
    server: McpServer,
    config: RunConfig,
    ready: "asyncio.Future[Session]",
    closing: asyncio.Event,
    has_ended: Callable[[], Awaitable[bool]],
) -> None:
    forward_logs(name, mask := Credentials.of(config).mask)
    with tempfile.TemporaryFile("a+", errors="replace") as stderr:
        try:
            async with (
                asyncio.timeout(START_SECONDS) as starting,
                opened(
                    server.thawed(name, config.mcp_config or "", config.work_dir), config, cast(TextIO, stderr)
                ) as session,
            ):
                ready.set_result(session)
                starting.reschedule(None)
                while not closing.is_set():
                    with suppress(TimeoutError):
                        await asyncio.wait_for(closing.wait(), _LOOK_SECONDS)
                    if not closing.is_set() and await has_ended():
                        break
        except Exception as error:
            if not ready.done():
                stderr.seek(max(os.fstat(stderr.fileno()).st_size - _STDERR_BYTES, 0))
                printed = mask(stderr.read(_STDERR_BYTES)).strip()[-2000:]
                message = (
                    f"The MCP server {name!r} won't start: {mask(explain(error)).rstrip('.')}. Check its entry in "
                    f"{config.mcp_config}, or pass --no-mcp."
                )
                if printed:
                    message += f" Its {'answers' if server.url else 'stderr'}:\n{printed}"
                ready.set_exception(RunError("tools_unavailable", message))
        finally:
            ready.cancel()
