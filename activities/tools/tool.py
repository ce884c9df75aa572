"""What a local tool is, by how it must be treated when a crash interrupts it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from activities.tools.workspace import Workspace
from sklo.history.messages import ToolSpec
from sklo.history.setup import ToolTraits
from sklo.plugins import Tool, declared
from sklo.plugins.loading import describe_tool

File = Annotated[str, Field(description="File")]


@dataclass(frozen=True)
class Scope:
    """Where and within which limits a call runs."""

    workspace: Workspace
    output_chars: int
    seconds: float
    sandboxed: bool = False
    read_only: bool = False


@dataclass(frozen=True)
class Output:
    text: str
    ok: bool = True
    shown: list[str] = field(default_factory=list)
    """The files whose content it shows."""
    images: list[bytes] = field(default_factory=list)
    read_on: tuple[int, int] | None = None
    """The line and column at which the next page starts."""


@dataclass(frozen=True)
class Change:
    path: Path
    content: bytes


@dataclass(frozen=True)
class Reader:
    """Changes nothing, so it is simply run again."""

    spec: ToolSpec
    run: Callable[..., Output]
    opens: bool = False
    """Whether the model knows a file after seeing it this way, so that a later change by someone else is news."""


@dataclass(frozen=True)
class Writer:
    """Only plans a file's new content, so that the change can be previewed, applied atomically and repeated."""

    spec: ToolSpec
    plan: Callable[..., Change]
    patches: bool = False
    """Whether it keeps the rest of the file as it is. If not, it may not replace a change that the model never saw."""


@dataclass(frozen=True)
class Runner:
    """May do anything, so it is held for approval and never run twice, unless its spec says that it changes nothing."""

    spec: ToolSpec
    run: Callable[..., Awaitable[Output]]
    confined: bool = False
    """Whether it keeps to the run's sandbox, where there is one."""


LocalTool = Reader | Writer | Runner


def built_in(function: Callable[..., Any], **details: bool) -> LocalTool:
    """The kind of tool that a function's `@tool` declares, with those of its fields that only a built-in can set."""
    if not isinstance(marked := declared(function), Tool):
        raise TypeError(f"{function.__name__} is not marked with @tool")
    described = describe_tool(marked, None)
    schema: Any = described.parameters
    # Each word is sent in every request, so defaults and the like are left out.
    properties = {name: {key: of[key] for key in ("type", "description")} for name, of in schema["properties"].items()}
    spec = ToolSpec(
        name=described.name,
        description=" ".join(described.description.split()),
        parameters={"type": "object", "properties": dict(properties), "required": schema.get("required", [])},
        changes=marked.effect != "reads",
    )
    match marked.effect:
        case "reads":
            return Reader(spec, function, **details)
        case "writes":
            return Writer(spec, function, **details)
        case "unknown":
            return Runner(spec, function, **details)


def traits(spec: ToolSpec, tool: LocalTool | None) -> ToolTraits:
    """All that the workflow knows of a tool, and holds and previews its calls by. None stands for an MCP server's."""
    match tool:
        case Reader() | Writer():
            return ToolTraits(source=spec.source, changes=spec.changes, reach="files")
        case Runner(confined=True):
            return ToolTraits(source=spec.source, changes=spec.changes, reach="sandbox")
    return ToolTraits(source=spec.source, changes=spec.changes, reach="anything")
