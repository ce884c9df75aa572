"""The tools that list, read, search and write files."""
