"""What a local tool is, by how it must be treated when a crash interrupts it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path

from activities.tools.workspace import Workspace
from sklo.history.messages import ToolSpec
from sklo.history.work import ToolTraits
from sklo.record import JsonObject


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


def traits(spec: ToolSpec, tool: LocalTool | None) -> ToolTraits:
    """All that the workflow knows of a tool, and holds and previews its calls by. None stands for an MCP server's."""
    match tool:
        case Reader() | Writer():
            return ToolTraits(source=spec.source, changes=spec.changes, reach="files")
        case Runner(confined=True):
            return ToolTraits(source=spec.source, changes=spec.changes, reach="sandbox")
    return ToolTraits(source=spec.source, changes=spec.changes, reach="anything")


def spec(name: str, description: str, *required: str, changes: bool = False, **properties: JsonObject) -> ToolSpec:
    parameters: JsonObject = {"type": "object", "properties": dict(properties), "required": list(required)}
    return ToolSpec(name=name, description=description, parameters=parameters, changes=changes)


def string(description: str) -> JsonObject:
    return {"type": "string", "description": description}


def integer(description: str) -> JsonObject:
    return {"type": "integer", "description": description}
