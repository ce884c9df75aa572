"""One open connection to an MCP server, through the official SDK."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from activities.model.providers.fields import Fields
from sklo.config import RunConfig
from sklo.config.mcp_config import McpServer
from sklo.proxies import proxy_for
from sklo.record import JsonObject

if TYPE_CHECKING:
    from mcp.client import Transport

START_SECONDS = 60
_ANSWER_SECONDS = 10
_MOST_PAGES = 1000


class Session:
    def __init__(self, transport: "Transport", seconds: float, legacy: bool) -> None:
        from mcp import Client

        self._listed: dict[str, Fields] = {}
        self._client = Client(
            transport,
            mode="legacy" if legacy else "auto",
            read_timeout_seconds=max(seconds, START_SECONDS) + 1,
            middleware=[self._note_tools],
            validate_tool_results=False,  # The call has run by then, and the model should hear what came of it.
        )

    async def tools(self) -> list[Fields]:
        """Each tool as the server wrote it."""
        cursors: list[str | None] = [None]
        async with asyncio.timeout(START_SECONDS):
            while self._client.server_capabilities.tools is not None and len(cursors) <= _MOST_PAGES:
                cursor = (await self._client.list_tools(cursor=cursors[-1])).next_cursor
                if not cursor or cursor in cursors:
                    break
                cursors.append(cursor)
        return list(self._listed.values())

    async def call(self, tool: str, arguments: JsonObject) -> Fields:
        return Fields((await self._client.call_tool(tool, arguments)).model_dump(mode="json", by_alias=True))

    async def answers(self) -> bool:
        """Asks for the one thing that every server with tools can give. Newer protocol versions have no ping."""
        try:
            await asyncio.wait_for(self._client.list_tools(), _ANSWER_SECONDS)
        except Exception:
            return False
        return True

    async def _note_tools(self, message: Any, send: Callable[[Any], Awaitable[dict[str, Any]]]) -> dict[str, Any]:
        """The SDK refuses a whole list for one malformed tool, so it is shown only those that it will take."""
        result = await send(message)
        if message.method != "tools/list":
            return result
        tools = Fields(result).each("tools")
        self._listed |= {tool.text("name"): tool for tool in tools}
        usual = [{"name": tool.text("name"), "inputSchema": tool["inputSchema"].raw} for tool in tools if _usual(tool)]
        return {**result, "tools": usual}


def _usual(tool: Fields) -> bool:
    schema = tool["inputSchema"].raw
    properties, required = schema.get("properties", {}), schema.get("required", [])
    return (
        schema.get("type") == "object"
        and isinstance(properties, dict)
        and all(isinstance(item, dict) for item in properties.values())
        and isinstance(required, list)
        and all(isinstance(name, str) for name in required)
    )


@asynccontextmanager
async def opened(server: McpServer, config: RunConfig, stderr: TextIO) -> AsyncIterator[Session]:
    """Must be entered and left by one task."""
    await asyncio.to_thread(__import__, "mcp")  # Takes a second, which would stall every heartbeat.
    from mcp.shared.exceptions import ConnectionClosedError

    async with AsyncExitStack() as stack:

        async def connect(*, legacy: bool) -> Session:
            transport = (
                await _over_http(server, config, stack, stderr) if server.url else _over_stdio(server, config, stderr)
            )
            session = Session(transport, config.limits.tool_seconds, legacy)
            await stack.enter_async_context(session._client)
            return session

        try:
            session = await connect(legacy=False)
        except* ConnectionClosedError:  # Some older servers exit on server/discover, where they should refuse it.
            if server.url:
                raise
            stderr.truncate(0)
            session = await connect(legacy=True)
        yield session


def _over_stdio(server: McpServer, config: RunConfig, stderr: TextIO) -> "Transport":
    from mcp import StdioServerParameters, stdio_client

    folder = Path(config.work_dir, server.cwd or "")
    env = {"PATH": config.path, **server.env} if config.path else server.env
    process = StdioServerParameters(command=server.command or "", args=[*server.args], env=env, cwd=folder)
    return stdio_client(process, errlog=stderr)


async def _over_http(server: McpServer, config: RunConfig, stack: AsyncExitStack, stderr: TextIO) -> "Transport":
    import httpx2
    from mcp.client.sse import sse_client
    from mcp.client.streamable_http import streamable_http_client

    url, seconds = server.url or "", config.limits.tool_seconds + 30

    async def note_refusal(response: httpx2.Response) -> None:
        if response.is_error:  # The SDK's own error leaves the status out.
            print(f"HTTP {response.status_code} {response.reason_phrase}", file=stderr, flush=True)

    def client(*_: object, **__: object) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            transport=httpx2.AsyncHTTPTransport(proxy=proxy_for(url)),
            headers=server.headers,
            event_hooks={"response": [note_refusal]},
            timeout=httpx2.Timeout(30, read=seconds),
        )

    if server.type == "sse":
        return sse_client(url, httpx_client_factory=client)
    http = await stack.enter_async_context(client())
    return streamable_http_client(url, http_client=http, max_sse_event_size=config.limits.reply_bytes)


def explain(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return "it didn't answer in time" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
