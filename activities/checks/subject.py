"""What an assertion looks at, and what it finds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from activities.evidence import statements
from activities.evidence.matching import Grounding, ground
from activities.evidence.sources import Evidence
from activities.tools.workspace import Workspace
from sklo.config import Artifact
from sklo.contracts import Contract, formats


@dataclass(frozen=True)
class Subject:
    """An artifact that exists and is text."""

    artifact: Artifact
    text: str
    evidence: Evidence
    contract: Contract | None = None

    @property
    def workspace(self) -> Workspace:
        return self.evidence.workspace

    @cached_property
    def grounding(self) -> Grounding:
        """Its statements against the evidence. One in a structured format that doesn't parse has none."""
        evidence, path = self.evidence, self.artifact.path
        if not formats.format_of(path, self.contract is not None):
            return ground(list(statements.of_text(self.text, evidence.finder)), evidence)
        try:
            value = formats.parse(path, self.text, self.contract.inlined() if self.contract else None)
        except ValueError:
            return Grounding()
        return ground(list(statements.of_value(value, evidence.finder)), evidence)


@dataclass(frozen=True)
class Finding:
    message: str
    pointer: str = ""
    statement: str | None = None


Assertion = Callable[[Subject], Iterable[Finding]]
