"""The Board: a local page that shows every byte of a run."""
