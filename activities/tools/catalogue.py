"""Every tool that a run may offer: the local ones and those of its MCP servers, as its mode allows."""

from dataclasses import dataclass, field

from activities.tools import LOCAL_TOOLS
from activities.tools.mcp_servers import McpConnections, explain, list_tools
from activities.tools.mcp_tools import translate
from sklo.config import SOURCES, RunConfig
from sklo.credentials import Credentials
from sklo.errors import RunError
from sklo.mcp_config import McpServer, read_servers
from sklo.messages import ToolSpec
from sklo.text import suggestion
from sklo.work import Setup


@dataclass
class Catalogue:
    tools: list[ToolSpec] = field(default_factory=list)
    servers: dict[str, McpServer] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


async def gather_tools(connections: McpConnections, config: RunConfig, parent: Setup | None = None) -> Catalogue:
    catalogue = Catalogue()
    if "local" in SOURCES[config.tools]:
        catalogue.tools += [tool.spec for tool in LOCAL_TOOLS.values()]
    if config.mcp_config and any("mcp" in config.sources(role) for role in config.active_roles):
        if parent and parent.servers and parent.config.mcp_config == config.mcp_config:
            catalogue.servers = parent.servers
        else:
            catalogue.servers = {name: server.frozen() for name, server in read_servers(config.mcp_config).items()}
    for name in catalogue.servers:
        await _add_server(catalogue, name, connections, config)

    names = [tool.name for tool in catalogue.tools]
    for key, named in (("tool_descriptions", config.tool_descriptions), ("allow_tools", config.allow_tools)):
        catalogue.warnings += [
            f"{key} names {name!r}, which is no tool of this run.{suggestion(name, names)}"
            for name in named
            if name not in names and name not in LOCAL_TOOLS
        ]
    catalogue.tools = [
        tool.model_copy(update={"description": config.tool_descriptions.get(tool.name, tool.description)})
        for tool in catalogue.tools
    ]
    return catalogue


async def _add_server(catalogue: Catalogue, name: str, connections: McpConnections, config: RunConfig) -> None:
    client, mask = await connections.client(name, catalogue.servers[name], config), Credentials.of(config).mask
    try:
        listed = await list_tools(client) if client.server_capabilities.tools else []
    except Exception as error:
        message = f"The MCP server {name!r} won't list its tools: {mask(explain(error))}. Mend it, or pass --no-mcp."
        raise RunError("tools_unavailable", message) from None
    for tool in listed:
        try:
            spec = translate(name, tool, {known.name for known in catalogue.tools})
            catalogue.tools.append(ToolSpec.model_validate_json(mask(spec.encode().decode())))
        except ValueError as error:
            catalogue.warnings.append(mask(f"The tool {tool.name!r} of {name!r} is left out: {error}."))
