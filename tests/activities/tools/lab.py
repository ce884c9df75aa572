"""An MCP server on the official SDK: over stdio, or over HTTP if given a port."""

import os
import sys
import time
from pathlib import Path

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("lab", log_level="ERROR")
looks = server.tool(annotations=ToolAnnotations(read_only_hint=True))


@looks
def pid() -> str:
    """Give the server's process id."""
    return str(os.getpid())


@looks
def secret(context: Context) -> str:
    """Echo the server's credential."""
    return f"it is {os.environ.get('LAB_TOKEN') or context.request_context.request.headers['authorization']}"


@looks
def photo() -> Image:
    """Take a picture."""
    return Image(data=b"\x89PNG not really", format="png")


@looks
def refuse() -> str:
    """Fail."""
    raise ToolError("the fridge is locked")


@server.tool(name="notes.add")
def add_note(text: str, times: int = 1) -> str:
    """Append to notes.txt."""
    with Path("notes.txt").open("a") as notes:
        notes.write(text * times)
    return "added"


@server.tool()
def crash() -> str:
    """End the server in the middle of a call."""
    os._exit(1)


@server.tool()
def dawdle() -> str:
    """Never answer."""
    time.sleep(3600)
    return "late"


if len(sys.argv) > 1:
    server.run(os.environ.get("LAB_TRANSPORT", "streamable-http"), host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
