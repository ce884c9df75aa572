"""The programs that Sklo runs for its user: the Temporal server, the worker, the Board and Ollama."""
