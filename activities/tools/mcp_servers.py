"""Connections to MCP servers: one for each run and server, opened on first use and closed with the run."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, TextIO, cast

from temporalio import activity
from temporalio.client import WorkflowExecutionStatus
from temporalio.service import RPCError, RPCStatusCode

from sklo.config import RunConfig
from sklo.credentials import Credentials
from sklo.errors import RunError
from sklo.mcp_config import McpServer

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import Tool

_START_SECONDS = 60
_LOOK_SECONDS = 30
_MOST_PAGES = 1000


@dataclass
class _Connection:
    ready: "asyncio.Future[Client]"
    closing: asyncio.Event
    holder: "asyncio.Task[None]"


class McpConnections:
    def __init__(self) -> None:
        self._open: dict[tuple[str, str], _Connection] = {}

    async def client(self, name: str, server: McpServer, config: RunConfig) -> "Client":
        key = (_run_id(), name)
        if key not in self._open or self._open[key].holder.done():
            ready: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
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


async def list_tools(client: "Client") -> list["Tool"]:
    tools: dict[str, Tool] = {}
    cursors: list[str | None] = [None]
    while len(cursors) <= _MOST_PAGES:
        page = await client.list_tools(cursor=cursors[-1])
        tools |= {tool.name: tool for tool in page.tools}
        if not page.next_cursor or page.next_cursor in cursors:
            break
        cursors.append(page.next_cursor)
    return list(tools.values())


def explain(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return "it didn't answer in time" if isinstance(error, TimeoutError) else str(error) or type(error).__name__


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
    ready: "asyncio.Future[Client]",
    closing: asyncio.Event,
    has_ended: Callable[[], Awaitable[bool]],
) -> None:
    with tempfile.TemporaryFile("a+", errors="replace") as stderr:
        try:
            await asyncio.to_thread(__import__, "mcp")  # Takes a second, which would stall every heartbeat.
            async with asyncio.timeout(_START_SECONDS) as starting, AsyncExitStack() as stack:
                ready.set_result(await _connect(server.thawed(name, config.mcp_config or ""), config, stderr, stack))
                starting.reschedule(None)
                while not closing.is_set():
                    with suppress(TimeoutError):
                        await asyncio.wait_for(closing.wait(), _LOOK_SECONDS)
                    if not closing.is_set() and await has_ended():
                        break
        except Exception as error:
            if not ready.done():
                stderr.seek(0)
                mask = Credentials.of(config).mask
                printed = mask(stderr.read(1_000_000)).strip()[-2000:]
                message = (
                    f"The MCP server {name!r} won't start: {mask(explain(error)).rstrip('.')}. Check its entry in "
                    f"{config.mcp_config}, or pass --no-mcp." + (f" Its stderr:\n{printed}" if printed else "")
                )
                ready.set_exception(RunError("tools_unavailable", message))
        finally:
            ready.cancel()


async def _connect(server: McpServer, config: RunConfig, stderr: IO[str], stack: AsyncExitStack) -> "Client":
    import httpx2
    from mcp import Client, StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    seconds = config.limits.tool_seconds
    if server.url:
        http = httpx2.AsyncClient(headers=server.headers, timeout=httpx2.Timeout(30, read=seconds + 30))
        await stack.enter_async_context(http)
        transport = streamable_http_client(server.url, http_client=http, max_sse_event_size=config.limits.reply_bytes)
    else:
        env = {key: str(value) for key, value in server.env.items()}
        process = StdioServerParameters(command=server.command or "", args=[*server.args], env=env, cwd=config.work_dir)
        transport = stdio_client(process, errlog=cast(TextIO, stderr))
    return await stack.enter_async_context(Client(transport, read_timeout_seconds=max(seconds, _START_SECONDS)))
