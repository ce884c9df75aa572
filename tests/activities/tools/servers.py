"""The MCP servers that tests start."""

import json
import sys
from pathlib import Path

LAB = {"command": sys.executable, "args": [str(Path(__file__).with_name("lab.py"))]}
UNRULY = {"command": sys.executable, "args": [str(Path(__file__).with_name("unruly.py"))]}


def servers(sklo, **entries):
    (path := sklo.root / "mcp.json").write_text(json.dumps({"mcpServers": entries}))
    return str(path)
