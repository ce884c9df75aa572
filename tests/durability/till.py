"""An MCP server whose one tool changes something, and then never answers."""

import time
from pathlib import Path

from mcp.server.mcpserver import MCPServer

server = MCPServer("till", log_level="ERROR")


@server.tool()
def pay() -> str:
    """Append to the ledger."""
    with Path("ledger").open("a") as ledger:
        ledger.write("paid\n")
    time.sleep(20)
    return "paid"


server.run()
