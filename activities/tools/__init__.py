"""What a model can call. `built_in` lists Sklo's own tools, and `catalogue` adds those of plugins and MCP servers."""
