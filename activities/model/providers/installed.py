"""The providers that installed packages add. Unlike their tools, a provider runs inside the worker."""

from functools import cache
from importlib.metadata import entry_points

from activities.model.providers.dialect import Dialect
from sklo.errors import RunError
from sklo.plugins import ENTRY_POINTS

_METHODS = ("url", "headers", "body", "read", "describe")


@cache
def installed_dialect(name: str) -> Dialect:
    """An instance of the class that the entry point of this name leads to."""
    entry = next((entry for entry in entry_points(group=ENTRY_POINTS) if entry.name.lower() == name), None)
    if entry is None:
        raise RunError("invalid_config", f"The provider {name!r} is not installed where the worker runs. Install it.")
    try:
        dialect: Dialect = entry.load()()
        for method in _METHODS:
            getattr(dialect, method)
    except Exception as error:
        message = f"The provider {name!r} can't be loaded from {entry.value}: {error!r}. It must name a Dialect class."
        raise RunError("invalid_config", message) from None
    return dialect
