"""Holds one artifact to every assertion that applies to it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from activities.checks import opening
from activities.checks.citations import cites_evidence, is_grounded
from activities.checks.from_plugins import plugin_assertions
from activities.checks.inputs import hash_of
from activities.checks.sections import has_sections
from activities.checks.structure import meets_contract, parses
from activities.checks.subject import Assertion, Finding, Subject, contract_of
from activities.checks.substance import has_substance
from activities.evidence.sources import Evidence
from activities.tools.workspace import ToolError
from sklo.config import Artifact
from sklo.config.credentials import Credentials
from sklo.contracts.formats import FORMATS, Format, format_of
from sklo.history.grounding import Statement, Unsupported, Violation
from sklo.history.setup import Setup
from sklo.store.objects import digest
from sklo.text import clip, decode


def _is_in(form: Format, subject: Subject) -> bool:
    return subject.form is form


ASSERTIONS: dict[str, tuple[Callable[[Subject], object], Assertion]] = {
    **{form.name: (partial(_is_in, form), parses) for form in FORMATS},
    "contract": (lambda subject: subject.contract, meets_contract),
    "sections": (lambda subject: subject.artifact.sections, has_sections),
    "cites_evidence": (lambda subject: subject.artifact.cites_evidence, cites_evidence),
    "grounded": (lambda subject: subject.artifact.grounded, is_grounded),
    "not_placeholder": (lambda subject: True, has_substance),
}
"""By name: which artifacts it applies to, and the check."""

MAX_TEXT_BYTES = 64_000_000
_UNSUPPORTED_LISTED = 100
_LISTED_BYTES = 2_000_000
"""A larger file is searched for unsupported literals only if it asks for that."""
_PROSE = (".md", ".markdown", ".txt", ".rst", ".docx")


@dataclass
class Inspected:
    """What was found of an artifact. Credentials are masked in `violations` and `unsupported`, and only there."""

    path: str
    sha256: str | None = None
    size: int | None = None
    text: str | None = None
    asserted: list[str] = field(default_factory=list)
    violations: list[Violation] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    unsupported: list[Unsupported] = field(default_factory=list)


def inspect(setup: Setup, evidence: Evidence, artifact: Artifact) -> Inspected:
    inspection = _Inspection(setup, evidence, artifact)
    try:
        inspection.read()
    except TimeoutError:
        raise
    except (ToolError, OSError) as error:
        inspection.require("exists", False, f"The file can't be read: {error}")
    return inspection.found


class _Inspection:
    def __init__(self, setup: Setup, evidence: Evidence, artifact: Artifact) -> None:
        self.setup, self.evidence, self.artifact = setup, evidence, artifact
        self.contract = contract_of(setup, artifact)
        self.credentials = Credentials.of(setup.config)
        self.found = Inspected(artifact.path)

    def read(self) -> None:
        workspace, artifact, found = self.evidence.workspace, self.artifact, self.found
        is_link, path = (workspace.root / artifact.path).is_symlink(), workspace.resolve(artifact.path)
        if not self.require("exists", is_link or path.exists(), "The file does not exist. Write it."):
            return
        if not self.require("regular_file", path.is_file() and not is_link, "It must be a file, not a link or folder."):
            return
        if not artifact.may_preexist and not self.setup.config.only:
            is_new = self.evidence.is_new(workspace.name(path))
            message = "The file was not written in this run. Write it anew."
            self.require("written", is_new or artifact.path in self.evidence.written, message)
        size = path.stat().st_size
        data = path.read_bytes() if size <= MAX_TEXT_BYTES else None
        found.sha256, found.size = hash_of(path) if data is None else digest(data), size
        text = None if data is None else decode(data)
        if opening.is_office(artifact.path):
            if (text := self._open(path)) is None:
                return
        elif opening.is_binary(artifact.path) and text and not text.startswith("%PDF-"):
            self.require("opens", False, f"It is plain text, and no {path.suffix} file. Make it with a program.")
        found.text = text
        is_blank = data is not None and not (data.strip(b"\0 \t\r\n") if text is None else text.strip())
        if not self.require("not_blank", not is_blank, "The file is blank."):
            return
        if text is None:
            is_structured = size <= MAX_TEXT_BYTES and format_of(artifact.path, False)
            if is_structured or artifact.is_json or artifact.sections or artifact.cites_evidence or artifact.grounded:
                self.require("text", False, f"The file must be text of at most {MAX_TEXT_BYTES // 1_000_000} MB.")
        else:
            self._inspect(Subject(artifact, text, self.evidence, self.contract))
        for name, messages in plugin_assertions(self.setup, artifact, text):
            found.asserted.append(name)
            for message in messages:
                self._violate(name, Finding(message))

    def _open(self, path: Path) -> str | None:
        self.found.asserted.append("opens")
        try:
            return opening.open_office(path, self.evidence.seconds, self.contract and self.contract.inlined())
        except ValueError as error:
            self._violate("opens", Finding(str(error)))
            return None

    def _inspect(self, subject: Subject) -> None:
        artifact, found = self.artifact, self.found
        for name, (applies, check) in ASSERTIONS.items():
            unparsed = name == "contract" and any(v.assertion == f.name for v in found.violations for f in FORMATS)
            if applies(subject) and not unparsed:
                found.asserted.append(name)
                for finding in check(subject):
                    self._violate(name, subject.placed(finding))
        # In source code, names are the writer's own.
        is_data = subject.form or artifact.path.lower().endswith(_PROSE)
        if artifact.cites_evidence or artifact.grounded or (is_data and len(subject.text) <= _LISTED_BYTES):
            found.statements = subject.grounding.statements
            found.unsupported = [
                each.model_copy(update={"value": self.credentials.mask_around_cuts(each.value)})
                for each in subject.grounding.unsupported[:_UNSUPPORTED_LISTED]
            ]

    def require(self, assertion: str, holds: bool, message: str) -> bool:
        self.found.asserted.append(assertion)
        if not holds:
            self._violate(assertion, Finding(message))
        return holds

    def _violate(self, assertion: str, finding: Finding) -> None:
        mask = self.credentials.mask_around_cuts
        self.found.violations.append(
            Violation(
                artifact=self.artifact.path,
                assertion=assertion,
                line=finding.line,
                pointer=clip(mask(finding.pointer), 600),
                message=clip(mask(finding.message), 600),
                statement=finding.statement and clip(self.credentials.mask(finding.statement), 1000),
            )
        )
