"""Starting and steering runs. The Python API, the CLI and the Board all stand on this."""
