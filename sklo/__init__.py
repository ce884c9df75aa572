"""Sklo: a durable agent that never takes a model's word for it, and hides nothing."""

__version__ = "0.2.0"
