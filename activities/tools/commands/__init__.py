"""The tool that runs commands, and its sandbox."""
