"""Everything with a side effect: model calls, tool calls, assertions and checkpoints."""
