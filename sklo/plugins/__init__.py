"""What a plugin is written with. The decorators only mark a function, which stays an ordinary one to its tests."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, overload

F = TypeVar("F", bound=Callable[..., Any])
Effect = Literal["reads", "writes", "unknown"]

ENTRY_POINTS = "sklo"
"""The group in which an installed package names its plugins."""
_MARK = "__sklo__"


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    effect: Effect


@dataclass(frozen=True)
class Assertion:
    function: Callable[..., Any]


class Artifact:
    """The file that an assertion checks."""

    def __init__(self, path: str, text: str | None, data: Any = None) -> None:
        self.path = path
        """From work_dir, which is the current folder."""
        self.data = data
        """The parsed content of a structured file, such as JSON or CSV, else None."""
        self._text = text

    @property
    def text(self) -> str:
        if self._text is None:
            raise ValueError(f"{self.path} is binary or too large, so it has no text")
        return self._text


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(*, read_only: bool = False, writes: bool = False) -> Callable[[F], F]: ...
def tool(function: F | None = None, /, *, read_only: bool = False, writes: bool = False) -> F | Callable[[F], F]:
    """Offers a function to the model, with its annotations as the schema and its docstring as the description.

    One that declares nothing is held for approval, and never repeated after a crash. `read_only` promises that it
    changes nothing. `writes` promises that it only returns the new content of the file in its argument `path`.
    """
    if read_only and writes:
        raise TypeError("a tool is read_only or it writes, not both")
    effect: Effect = "reads" if read_only else "writes" if writes else "unknown"

    def mark(marked: F) -> F:
        setattr(marked, _MARK, Tool(marked, effect))
        return marked

    return mark if function is None else mark(function)


def assertion(function: F, /) -> F:
    """Makes a function of an Artifact a check that a run file can name. Each text that it yields is a violation."""
    setattr(function, _MARK, Assertion(function))
    return function


def declared(value: object) -> Tool | Assertion | None:
    found = getattr(value, "__dict__", {}).get(_MARK)
    return found if isinstance(found, Tool | Assertion) else None
