"""Imports a plugin and says what it declares. Only a plugin's own process imports it."""

import inspect
import re
import sys
from functools import partial
from hashlib import sha256
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from sklo.errors import SkloError
from sklo.history.plugins import Plugin, PluginTool
from sklo.plugins import Assertion, Tool, declared

_NAME = re.compile(r"\w{1,64}", re.ASCII)
"""What every provider takes as a tool's name."""
_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def locate(plugin: Plugin) -> Plugin:
    """`plugin` with its file and hash. An installed one that is not the one that was frozen is refused."""
    if plugin.entry_point is None:
        return plugin
    module = _entry(plugin.entry_point).module
    if not (spec := find_spec(module)) or not spec.origin:
        raise ModuleNotFoundError(f"No module named {module!r}")
    found = sha256(Path(spec.origin).read_bytes()).hexdigest()
    if plugin.sha256 not in (None, found):
        raise SkloError(f"{spec.origin} has changed since this run began")
    return plugin.model_copy(update={"file": spec.origin, "sha256": found})


def load(plugin: Plugin) -> list[Tool | Assertion]:
    loaded = _entry(plugin.entry_point).load() if plugin.entry_point else _execute(plugin)
    members = list(vars(loaded).values()) if isinstance(loaded, ModuleType) else [loaded]
    return list(dict.fromkeys(filter(None, map(declared, members))))


def describe(plugin: Plugin, members: list[Tool | Assertion]) -> Plugin:
    tools = tuple(describe_tool(member) for member in members if isinstance(member, Tool))
    assertions = tuple(member.function.__name__ for member in members if isinstance(member, Assertion))
    return plugin.model_copy(update={"tools": tools, "assertions": assertions})


def _entry(value: str) -> EntryPoint:
    return EntryPoint(name="", value=value, group="")


def _execute(plugin: Plugin) -> ModuleType:
    """The frozen source, as a module that later plugins can import. Its folder never joins the search path."""
    path = Path(plugin.name)
    is_free = path.stem.isidentifier() and path.stem not in sys.modules and not find_spec(path.stem)
    module = ModuleType(path.stem if is_free else f"sklo_plugin_{plugin.sha256}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(plugin.source or "", path, "exec"), vars(module))
    return module


def describe_tool(tool: Tool, *given: object) -> PluginTool:
    """`given` stands for the first arguments, if those don't come from the model."""
    function: Any = tool.function
    name, parameters = function.__name__, inspect.signature(function).parameters
    if not _NAME.fullmatch(name):
        raise SkloError(f"the name of the tool {name!r} must be up to 64 ASCII letters, digits and '_'")
    if odd := next((parameter for parameter in parameters.values() if parameter.kind not in _BY_NAME), None):
        raise SkloError(f"the tool {name} takes {odd}, but a model gives each argument by its name")
    if tool.effect == "writes" and "path" not in parameters:
        raise SkloError(f"the tool {name} writes, so it needs an argument named path")
    called: Any = partial(function, *given) if given else function
    schema = TypeAdapter(called).json_schema(schema_generator=_Untitled)
    return PluginTool(name=name, description=inspect.getdoc(function) or name, parameters=schema, effect=tool.effect)
