"""Evals: configs tried on a suite of tasks, and scored against each task's oracle."""
