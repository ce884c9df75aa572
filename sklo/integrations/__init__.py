"""Sklo beside other agents: as a linter, as a stop hook and as an MCP server."""
