"""What an assertion looks at, and what it finds."""

import posixpath
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from pydantic import JsonValue

from activities.checks.headings import Line, lines_of
from activities.checks.outline import Outline
from activities.checks.places import Places
from activities.evidence import statements
from activities.evidence.matching import Grounding, ground
from activities.evidence.sources import Evidence
from activities.evidence.statements import Claim
from activities.tools.workspace import Workspace
from sklo.config import Artifact
from sklo.contracts import formats, shapes
from sklo.history.setup import Setup
from sklo.markdown import Blocks

if TYPE_CHECKING:
    from sklo.contracts.registry import Contract


@dataclass(frozen=True)
class Finding:
    message: str
    pointer: str = ""
    statement: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Subject:
    """An artifact that exists and has a text."""

    artifact: Artifact
    text: str
    evidence: Evidence
    contract: "Contract | None" = None

    @property
    def workspace(self) -> Workspace:
        return self.evidence.workspace

    @cached_property
    def form(self) -> formats.Format | None:
        return formats.format_of(self.artifact.path, self.contract is not None)

    @cached_property
    def value(self) -> JsonValue:
        """What a structured artifact holds, or ValueError."""
        schema = self.contract.inlined() if self.contract else None
        return formats.parse(self.artifact.path, self.text, schema)

    @cached_property
    def lines(self) -> list[Line]:
        return lines_of(self._blocks)

    @cached_property
    def grounding(self) -> Grounding:
        """Its statements against the evidence. One in a structured format that doesn't parse has none."""
        claims = self._values() if self.form else self._statements()
        return ground(claims, self.evidence, thorough=self.artifact.cites_evidence or self.artifact.grounded)

    def placed(self, finding: Finding) -> Finding:
        """A finding about a value, with the line on which that value begins."""
        return replace(finding, line=self._places.line_of(finding.pointer)) if finding.pointer else finding

    def _statements(self) -> list[Claim]:
        finder = replace(self.evidence.finder, folder=posixpath.dirname(self.artifact.path))
        claims = statements.of_text(self._blocks, finder)
        if names := self.artifact.advice:
            outline = Outline(self.lines, (*names, *self.artifact.sections))
            advice = {at + 1 for name in names for section in outline.sections(name) for at in section}
            for claim in claims:
                claim.is_exempt = claim.line in advice
        return claims

    def _values(self) -> list[Claim]:
        """A number that the contract lists, or that only numbers the items of a list, says nothing of the evidence."""
        try:
            claims = list(statements.of_value(self.value, self.evidence.finder))
        except ValueError:
            return []
        listed = {str(choice) for choice in shapes.all_choices(self.contract.documents)} if self.contract else set()
        columns: dict[tuple[str, str], list[Claim]] = {}
        for claim in claims:
            steps = (claim.pointer or "").split("/")
            claim.is_exempt = claim.text in listed or any(name in steps for name in self.artifact.advice)
            if len(steps) > 2 and steps[-2].isdecimal():
                columns.setdefault(("/".join(steps[:-2]), steps[-1]), []).append(claim)
        for column in columns.values():
            if all(claim.text == str(number) for number, claim in enumerate(column, 1)):
                for claim in column:
                    claim.is_exempt = True
        return claims

    @cached_property
    def _blocks(self) -> Blocks:
        return Blocks.of(self.text)

    @cached_property
    def _places(self) -> Places:
        return Places(self.form, self.text)


Assertion = Callable[[Subject], Iterable[Finding]]


def contract_of(setup: Setup, artifact: Artifact) -> "Contract | None":
    if not artifact.contract:
        return None
    from sklo.contracts.registry import Contract  # jsonschema takes a tenth of a check's time to load.

    return Contract(artifact.contract, setup.contracts[artifact.contract])
