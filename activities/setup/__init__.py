"""Preparing a run, and probing its models."""
