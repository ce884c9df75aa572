"""Forking a run, comparing two, and evaluating configs on a suite of tasks."""
