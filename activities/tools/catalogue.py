"""Every tool that a run may offer: the local ones and those of its MCP servers, as its mode allows."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from activities.model.providers.fields import Fields
from activities.tools import plugins
from activities.tools.built_in import LOCAL_TOOLS
from activities.tools.commands import sandbox
from activities.tools.mcp.servers import McpConnections
from activities.tools.mcp.session import explain
from activities.tools.mcp.translation import translate
from activities.tools.tables import querying
from sklo.config import SOURCES, RunConfig
from sklo.config.credentials import Credentials
from sklo.config.mcp_config import McpServer, read_servers
from sklo.errors import RunError
from sklo.history.commands import OUTSIDE_COMMAND
from sklo.history.messages import ToolSpec
from sklo.history.plugins import Plugin
from sklo.history.setup import Setup
from sklo.text import suggestion


@dataclass
class Catalogue:
    tools: list[ToolSpec] = field(default_factory=list)
    servers: dict[str, McpServer] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


async def gather_tools(
    connections: McpConnections, config: RunConfig, parent: Setup | None = None, plugged: Sequence[Plugin] | None = None
) -> Catalogue:
    catalogue = Catalogue()
    if "local" in SOURCES[config.tools]:
        catalogue.tools += [tool.spec for tool in LOCAL_TOOLS.values()]
        query = LOCAL_TOOLS["query_files"].spec
        if not _is_named(query.name, config) and not await asyncio.to_thread(querying.is_useful, config):
            catalogue.tools.remove(query)
        if not config.library:
            catalogue.tools.remove(LOCAL_TOOLS["find_passages"].spec)
        if config.batch or await asyncio.to_thread(sandbox.why_not, config):  # Nobody watches a batch's items.
            catalogue.tools.remove(LOCAL_TOOLS[OUTSIDE_COMMAND].spec)
        catalogue.tools += plugins.specs(await plugins.freeze(config) if plugged is None else plugged)
    if config.mcp_config and any("mcp" in config.sources(role) for role in config.active_roles):
        if parent and parent.servers and parent.config.mcp_config == config.mcp_config:
            catalogue.servers = parent.servers
        else:
            catalogue.servers = {name: server.frozen() for name, server in read_servers(config.mcp_config).items()}
    mask = Credentials.of(config).mask
    asked = (_listed(name, server, connections, config) for name, server in catalogue.servers.items())
    for name, tools in zip(catalogue.servers, await asyncio.gather(*asked), strict=True):
        await asyncio.to_thread(_add_tools, catalogue, name, tools, mask)

    names = [tool.name for tool in catalogue.tools]
    for key, given in (("tool_descriptions", config.tool_descriptions), ("allow_tools", config.allow_tools)):
        catalogue.warnings += [
            f"{key} names {name!r}, which is no tool of this run.{suggestion(name, names)}"
            for name in given
            if name not in names and name not in LOCAL_TOOLS
        ]
    catalogue.warnings += [
        f"offer_tools names {pattern!r}, which matches no tool of this run.{suggestion(pattern, names)}"
        for pattern in config.offer_tools or ()
        if not any(fnmatchcase(name, pattern) for name in names)
    ]
    catalogue.tools = [
        tool.model_copy(update={"description": config.tool_descriptions.get(tool.name, tool.description)})
        for tool in catalogue.tools
        if config.offer_tools is None or _is_named(tool.name, config)
    ]
    return catalogue


def _is_named(tool: str, config: RunConfig) -> bool:
    return any(fnmatchcase(tool, pattern) for pattern in config.offer_tools or ())


async def _listed(name: str, server: McpServer, connections: McpConnections, config: RunConfig) -> list[Fields]:
    session = await connections.session(name, server, config)
    try:
        return await session.tools()
    except Exception as error:
        reason = Credentials.of(config).mask(explain(error))
        message = f"The MCP server {name!r} won't list its tools: {reason}. Mend it, or pass --no-mcp."
        raise RunError("tools_unavailable", message) from None


def _add_tools(catalogue: Catalogue, server: str, tools: list[Fields], mask: Callable[[str], str]) -> None:
    for tool in tools:
        if not catalogue.servers[server].offers(tool.text("name")):
            continue
        try:
            spec = translate(server, tool, {known.name for known in catalogue.tools})
            catalogue.tools.append(ToolSpec.model_validate_json(mask(spec.encode().decode())))
        except ValueError as error:
            catalogue.warnings.append(mask(f"The tool {tool.text('name')!r} of {server!r} is left out: {error}."))
