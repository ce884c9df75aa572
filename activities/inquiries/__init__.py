"""Drafting a file and judging one, each by many small questions."""
