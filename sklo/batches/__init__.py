"""Batches: a run for each of many files, gathered into one table."""
