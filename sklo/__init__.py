"""Sklo: a durable agent that never takes a model's word for it, and hides nothing.

The names in `__all__` are the public API. Each is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sklo.api import Client, Run, connect, run
    from sklo.errors import SkloError
    from sklo.plugins import Artifact, assertion, tool
    from sklo.trace.report import Report

__version__ = "0.3.0"

__all__ = ["Artifact", "Client", "Report", "Run", "SkloError", "__version__", "assertion", "connect", "run", "tool"]

_MODULES = {
    "Client": "sklo.api",
    "Run": "sklo.api",
    "connect": "sklo.api",
    "run": "sklo.api",
    "Artifact": "sklo.plugins",
    "assertion": "sklo.plugins",
    "tool": "sklo.plugins",
    "Report": "sklo.trace.report",
    "SkloError": "sklo.errors",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # A type checker would take it to mean that every name exists.

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'sklo' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)
