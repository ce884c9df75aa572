"""Deterministic code: every decision of a run, and no side effect. Start reading at run.py."""
