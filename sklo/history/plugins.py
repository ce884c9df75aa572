"""A plugin as it is frozen with a run."""

from sklo.plugins import Effect
from sklo.record import JsonObject, Record


class PluginTool(Record):
    name: str
    description: str
    parameters: JsonObject
    effect: Effect


class Plugin(Record):
    """Either a file, whose source is kept, or an installed package's entry point, whose module must keep its hash."""

    name: str
    file: str | None = None
    sha256: str | None = None
    source: str | None = None
    entry_point: str | None = None
    tools: tuple[PluginTool, ...] = ()
    assertions: tuple[str, ...] = ()
