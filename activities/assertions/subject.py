"""What an assertion looks at, and what it finds."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from activities.tools.workspace import Workspace
from sklo.config import Artifact
from sklo.contracts import Contract


@dataclass(frozen=True)
class Subject:
    """An artifact that exists and is text."""

    artifact: Artifact
    text: str
    workspace: Workspace
    contract: Contract | None = None
    artifacts: Collection[str] = ()


@dataclass(frozen=True)
class Finding:
    message: str
    pointer: str = ""


Assertion = Callable[[Subject], Iterable[Finding]]
