"""An MCP server that does what the SDK's own would not: noise, a looping cursor and malformed tools."""

import json
import os
import sys

PAGES = {
    None: [
        {"name": "either", "inputSchema": {"anyOf": [{"properties": {"a": {"type": "string"}}, "required": ["a"]}]}},
        {"name": "dangling", "inputSchema": {"type": "object", "properties": {"a": {"$ref": "#/nowhere"}}}},
    ],
    "again": [
        {"name": "scalar", "inputSchema": {"type": "string"}},
        {"name": "bare"},
        {"name": "task", "execution": {"taskSupport": "required"}},
    ],
}

for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "server/discover" and "brittle" in sys.argv:
        sys.exit("expected an initialize request")
    parameters = request.get("params") or {}
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "unruly", "version": "1"},
        },
        "tools/list": {"tools": PAGES[parameters.get("cursor")], "nextCursor": "again"},
        "tools/call": {"content": [], "structuredContent": {"got": parameters.get("arguments")}},
    }.get(request["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
    if "id" in request:
        print("Server is listening, with the token", os.environ.get("LAB_TOKEN"), flush=True)
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
