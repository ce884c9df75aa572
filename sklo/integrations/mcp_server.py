"""Sklo's checks, queries and runs as the tools of an MCP server.

Whoever starts the server fixes the folder and the rules. A caller can only add to what a run must pass.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypeVar

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field
from temporalio.service import RPCError

from activities import standalone
from sklo import __version__, api, settings
from sklo.client import launch
from sklo.client.runs import NoSuchRun, Runs
from sklo.config import RunConfig
from sklo.errors import SkloError
from sklo.integrations.checking import ONLY_CHECKS, check_here, of_files
from sklo.services.notices import Notices
from sklo.trace.report import Report

P = ParamSpec("P")
T = TypeVar("T")
Paths = Annotated[tuple[str, ...], Field(description="Paths from the working folder")]
Inputs = Annotated[tuple[str, ...], Field(description="The evidence: paths or glob patterns from the working folder")]
RunId = Annotated[str, Field(description="The id that `start` gave")]

_MOST_WAIT = 50
"""Clients commonly give a call 60 seconds."""
_REPORTED = {
    *("id", "status", "error", "waiting_for", "doing", "summary", "assurance", "checked_by", "scripted"),
    *("artifacts", "changes", "violations", "verdict", "warnings", "sent_to"),
}


class Tools:
    def __init__(self, config: RunConfig) -> None:
        self._config = config

    async def check(self, files: Paths = (), inputs: Inputs = ()) -> dict[str, Any]:
        """Check that the citations and values in files stand in the inputs. No model is asked.

        Gives each violation with its line. With no files, it checks the artifacts and commands of the run file.
        """
        config = self._with(ONLY_CHECKS | {"validation": "off"} | ({"checks": []} if files else {}), inputs=inputs)
        config = of_files(config, [Path(config.work_dir, file) for file in files])
        return (await asyncio.to_thread(check_here, config)).model_dump(mode="json")

    async def query_files(self, sql: str) -> str:
        """Count, sum, sort or filter with one read-only DuckDB SELECT.

        A file is a table: select sum(amount) from 'sales.csv'. A text file has the columns line and text.
        """
        return await asyncio.to_thread(standalone.query, self._config, sql)

    async def start(
        self,
        goal: str,
        inputs: Inputs = (),
        artifacts: Annotated[tuple[str, ...], Field(description="Files to write, as PATH or PATH:CONTRACT")] = (),
        checks: Annotated[tuple[str, ...], Field(description="Commands that must exit 0")] = (),
    ) -> dict[str, Any]:
        """Start a run of Sklo's own model. It goes on even if this server ends. Follow it with wait."""
        declared = {artifact.path for artifact in self._config.artifacts}
        new = settings.artifacts(path for path in artifacts if path not in declared)
        config = self._with({"goal": goal}, inputs=inputs, artifacts=tuple(new), checks=checks)
        ready, run_id = await asyncio.shield(launch.start(config, None, Notices()))
        return {"id": run_id, "status": "running", "warnings": ready.warnings}

    async def status(self, id: RunId) -> dict[str, Any]:
        """Where a run stands. One that is `waiting` needs a person, who answers at a terminal or on Sklo's Board."""
        return _reported(await (await self._run(id)).report())

    async def wait(self, id: RunId, seconds: Annotated[float, Field(ge=0)] = 30) -> dict[str, Any]:
        """Wait, for 50 seconds at most, until a run ends or needs a person. While it is `running`, call this again."""
        return _reported(await (await self._run(id)).wait(timeout=min(seconds, _MOST_WAIT), until_waiting=True))

    async def cancel(self, id: RunId) -> dict[str, Any]:
        """Stop a run."""
        await (run := await self._run(id)).cancel()
        return _reported(await run.wait(timeout=10))

    def _with(self, changes: settings.Layer, **more: tuple[object, ...]) -> RunConfig:
        given = self._config.model_dump(mode="json")
        return settings.checked(RunConfig, given | changes | {key: [*given[key], *new] for key, new in more.items()})

    async def _run(self, id: str) -> api.Run:
        """A run of another folder, or one that could read what is hidden here, is not the caller's to see."""
        runs = await Runs.connect()
        if reader := await runs.read(id):
            given = reader.trace.input if isinstance(reader.trace.input, dict) else {}
            hides_as_much = set(self._config.hidden) <= set(given.get("hidden", ()))
            if given.get("work_dir") == self._config.work_dir and hides_as_much:
                return api.Run(runs, reader)
        raise NoSuchRun(f"There is no run {id[:200]!r} in this folder. Give the id that `start` gave.")


def server(config: RunConfig) -> MCPServer:
    instructions = f"Checks files against their evidence, and runs checked work on a local model, in {config.work_dir}."
    tools, served = Tools(config), MCPServer("sklo", version=__version__, instructions=instructions, log_level="ERROR")
    looking = [tools.query_files, tools.status, tools.wait, *([] if config.checks else [tools.check])]
    every: list[Callable[..., Awaitable[object]]]
    every = [tools.check, tools.query_files, tools.start, tools.status, tools.wait, tools.cancel]
    for tool in every:
        served.add_tool(_explaining(tool), annotations=ToolAnnotations(read_only_hint=tool in looking))
    return served


def _explaining(tool: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
    """Only a ToolError's message reaches the client."""

    @wraps(tool)
    async def explained(*arguments: P.args, **named: P.kwargs) -> T:
        try:
            return await tool(*arguments, **named)
        except (SkloError, OSError, ValueError, RPCError) as error:
            raise ToolError(str(error)) from None

    return explained


def _reported(report: Report) -> dict[str, Any]:
    return report.model_dump(mode="json", include=_REPORTED, exclude_none=True)
