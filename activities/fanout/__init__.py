"""Batches and evals: workflows that start many runs."""
