"""Checks on the real files. A new assertion is a module like these and an entry in ASSERTIONS."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from activities.assertions.citations import cites_evidence
from activities.assertions.sections import has_sections
from activities.assertions.structure import meets_contract, parses
from activities.assertions.subject import Assertion, Subject
from activities.assertions.substance import has_substance
from activities.host import Host, Run
from activities.tools.workspace import ToolError
from sklo import jsontext
from sklo.config import Artifact
from sklo.config.inputs import work_dir
from sklo.contracts import Contract
from sklo.contracts.formats import FORMATS, Format, format_of
from sklo.history.work import ArtifactReport, Assertions, AssertRequest, Recheck, Violation
from sklo.store import Store
from sklo.store.objects import digest
from sklo.text import clip, decode


def _is_in(form: Format, artifact: Artifact) -> bool:
    return format_of(artifact.path, artifact.contract is not None) is form


ASSERTIONS: dict[str, tuple[Callable[[Artifact], object], Assertion]] = {
    **{form.name: (partial(_is_in, form), parses) for form in FORMATS},
    "contract": (lambda artifact: artifact.contract, meets_contract),
    "sections": (lambda artifact: artifact.sections, has_sections),
    "cites_evidence": (lambda artifact: artifact.cites_evidence, cites_evidence),
    "not_placeholder": (lambda artifact: True, has_substance),
}
"""By name: which artifacts it applies to, and the check."""

MAX_TEXT_BYTES = 64_000_000
_VIOLATIONS_IN_HISTORY = 200


async def check_assertions(host: Host, request: AssertRequest) -> Assertions:
    run = host.run(request.setup)

    def check() -> Assertions:
        work_dir(run.setup.config)
        checked = [_Inspection(host.store, run, artifact, request).make() for artifact in request.artifacts]
        violations = [*(violation for _, found in checked for violation in found), *request.found]
        cut = len(violations) > _VIOLATIONS_IN_HISTORY
        whole = jsontext.compact([violation.model_dump() for violation in violations]) if cut else ""
        return Assertions(
            artifacts=tuple(report for report, _ in checked),
            violations=_fair_share(violations) if cut else tuple(violations),
            total=len(violations),
            all_violations=host.store.put(whole.encode()) if cut else None,
        )

    return await asyncio.to_thread(check)


async def recheck_hashes(host: Host, request: Recheck) -> Assertions:
    """Finds the artifacts that changed while the validator was reading them."""
    root = work_dir(host.run(request.setup).setup.config)

    def changed(report: ArtifactReport) -> bool:
        return not (root / report.path).is_file() or _hash_of(root / report.path) != report.sha256

    violations = tuple(
        Violation(artifact=report.path, assertion="unchanged", message="The file changed while it was being judged.")
        for report in await asyncio.to_thread(lambda: list(filter(changed, request.artifacts)))
    )
    return Assertions(artifacts=request.artifacts, violations=violations, total=len(violations))


class _Inspection:
    def __init__(self, store: Store, run: Run, artifact: Artifact, request: AssertRequest) -> None:
        self.store, self.run, self.artifact, self.request = store, run, artifact, request
        self.asserted: list[str] = []
        self.violations: list[Violation] = []

    def make(self) -> tuple[ArtifactReport, list[Violation]]:
        try:
            sha256, size, text = self._read()
        except (ToolError, OSError) as error:
            self._require("exists", False, f"The file can't be read: {error}")
            sha256 = size = text = None
        stored = None if text is None else self.store.put(self.run.credentials.mask(text).encode())
        asserted = tuple(self.asserted)
        report = ArtifactReport(path=self.artifact.path, sha256=sha256, size=size, text=stored, asserted=asserted)
        return report, self.violations

    def _read(self) -> tuple[str | None, int | None, str | None]:
        workspace, artifact = self.run.workspace, self.artifact
        is_link, path = (workspace.root / artifact.path).is_symlink(), workspace.resolve(artifact.path)
        if not self._require("exists", is_link or path.exists(), "The file does not exist. Write it."):
            return None, None, None
        if not self._require(
            "regular_file", path.is_file() and not is_link, "It must be a file, not a link or folder."
        ):
            return None, None, None
        if not artifact.may_preexist:
            message = "The file was not written in this run. Write it anew."
            self._require("written", artifact.path in self.request.written, message)
        size = path.stat().st_size
        data = path.read_bytes() if size <= MAX_TEXT_BYTES else None
        text = None if data is None else decode(data)
        is_blank = data is not None and not (data.strip(b"\0 \t\r\n") if text is None else text.strip())
        if self._require("not_blank", not is_blank, "The file is blank."):
            self._inspect(text, size)
        return _hash_of(path) if data is None else digest(data), size, text

    def _inspect(self, text: str | None, size: int) -> None:
        artifact, setup = self.artifact, self.run.setup
        if text is None:
            is_structured = size <= MAX_TEXT_BYTES and format_of(artifact.path, False)
            if is_structured or artifact.is_json or artifact.sections or artifact.cites_evidence:
                self._require("text", False, f"The file must be text of at most {MAX_TEXT_BYTES // 1_000_000} MB.")
            return
        contract = Contract(artifact.contract, setup.contracts[artifact.contract]) if artifact.contract else None
        subject = Subject(artifact, text, self.run.workspace, contract, self.request.owed)
        for name, (applies, check) in ASSERTIONS.items():
            unparsed = name == "contract" and any(v.assertion == f.name for v in self.violations for f in FORMATS)
            if applies(artifact) and not unparsed:
                self.asserted.append(name)
                for finding in check(subject):
                    self._violate(name, finding.message, finding.pointer)

    def _require(self, assertion: str, holds: bool, message: str) -> bool:
        self.asserted.append(assertion)
        if not holds:
            self._violate(assertion, message)
        return holds

    def _violate(self, assertion: str, message: str, pointer: str = "") -> None:
        message, pointer = (clip(self.run.credentials.mask_around_cuts(text), 600) for text in (message, pointer))
        self.violations.append(
            Violation(artifact=self.artifact.path, assertion=assertion, pointer=pointer, message=message)
        )


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _fair_share(violations: Sequence[Violation]) -> tuple[Violation, ...]:
    """As many as history takes, chosen so that one very wrong file doesn't hide the others."""
    seen: dict[str, int] = {}
    ranks = []
    for violation in violations:
        seen[violation.artifact] = seen.get(violation.artifact, 0) + 1
        ranks.append(seen[violation.artifact])
    chosen = sorted(range(len(violations)), key=ranks.__getitem__)[:_VIOLATIONS_IN_HISTORY]
    return tuple(violations[index] for index in sorted(chosen))
