"""Checks on the real files. A new assertion is a module like these and an entry in ASSERTIONS."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from activities.checks.citations import cites_evidence, is_grounded
from activities.checks.from_plugins import plugin_assertions
from activities.checks.inputs import hash_of, require_unchanged
from activities.checks.sections import has_sections
from activities.checks.structure import meets_contract, parses
from activities.checks.subject import Assertion, Subject
from activities.checks.substance import has_substance
from activities.evidence.matching import Grounding
from activities.evidence.sources import Evidence
from activities.runtime.host import Host, Run
from activities.tools.workspace import ToolError
from sklo import jsontext
from sklo.config import Artifact
from sklo.config.inputs import work_dir
from sklo.contracts import Contract
from sklo.contracts.formats import FORMATS, Format, format_of
from sklo.history.grounding import Statements
from sklo.history.work import ArtifactReport, Assertions, AssertRequest, Recheck, Violation
from sklo.store.objects import digest
from sklo.store.snapshots import Snapshot
from sklo.text import clip, decode


def _is_in(form: Format, artifact: Artifact) -> bool:
    return format_of(artifact.path, artifact.contract is not None) is form


ASSERTIONS: dict[str, tuple[Callable[[Artifact], object], Assertion]] = {
    **{form.name: (partial(_is_in, form), parses) for form in FORMATS},
    "contract": (lambda artifact: artifact.contract, meets_contract),
    "sections": (lambda artifact: artifact.sections, has_sections),
    "cites_evidence": (lambda artifact: artifact.cites_evidence, cites_evidence),
    "grounded": (lambda artifact: artifact.grounded, is_grounded),
    "not_placeholder": (lambda artifact: True, has_substance),
}
"""By name: which artifacts it applies to, and the check."""

MAX_TEXT_BYTES = 64_000_000
_VIOLATIONS_IN_HISTORY = 200
_UNSUPPORTED_LISTED = 100
_STATEMENTS_KEPT = 20_000
_LISTED_BYTES = 2_000_000
"""A larger file is searched for unsupported literals only if it asks for that."""
_PROSE = (".md", ".markdown", ".txt", ".rst")


async def check_assertions(host: Host, request: AssertRequest) -> Assertions:
    run = host.run(request.setup)

    def check() -> Assertions:
        work_dir(run.setup.config)
        evidence = _evidence(host, run, request)
        if evidence.baseline:
            require_unchanged(evidence.workspace, evidence.baseline)
        checked = [_Inspection(run, evidence, artifact).make() for artifact in request.artifacts]
        violations = [*(violation for _, found in checked for violation in found), *request.found]
        cut = len(violations) > _VIOLATIONS_IN_HISTORY
        whole = jsontext.compact([violation.model_dump() for violation in violations]) if cut else ""
        return Assertions(
            artifacts=tuple(report for report, _ in checked),
            violations=_fair_share(violations) if cut else tuple(violations),
            total=len(violations),
            all_violations=host.store.put(whole.encode()) if cut else None,
        )

    seconds = run.setup.config.limits.tool_seconds
    try:
        return await asyncio.wait_for(asyncio.to_thread(check), seconds)
    except TimeoutError:
        message = f"The assertions took over {seconds:g} s (limits.tool_seconds), so nothing has passed. Write less."
        late = Violation(artifact="", assertion="time_limit", message=message)
        return Assertions(artifacts=(), violations=(late,), total=1)


def _evidence(host: Host, run: Run, request: AssertRequest) -> Evidence:
    config = run.setup.config
    return Evidence(
        workspace=run.workspace.with_inputs(request.inputs),
        store=host.store,
        seconds=config.limits.tool_seconds,
        said=[config.goal, *(step.text for step in config.steps), *request.said],
        artifacts=request.owed,
        written=request.written,
        baseline=host.store.load(Snapshot, request.baseline) if request.baseline else None,
        messages=lambda: (message for head in request.transcripts for _, message in host.transcripts.read(head)),
    )


async def recheck_hashes(host: Host, request: Recheck) -> Assertions:
    """Finds the artifacts that changed while the validator was reading them."""
    root = work_dir(host.run(request.setup).setup.config)

    def changed(report: ArtifactReport) -> bool:
        return not (root / report.path).is_file() or hash_of(root / report.path) != report.sha256

    violations = tuple(
        Violation(artifact=report.path, assertion="unchanged", message="The file changed while it was being judged.")
        for report in await asyncio.to_thread(lambda: list(filter(changed, request.artifacts)))
    )
    return Assertions(artifacts=request.artifacts, violations=violations, total=len(violations))


class _Inspection:
    def __init__(self, run: Run, evidence: Evidence, artifact: Artifact) -> None:
        self.store, self.run, self.evidence, self.artifact = evidence.store, run, evidence, artifact
        self.grounding = Grounding()
        self.asserted: list[str] = []
        self.violations: list[Violation] = []

    def make(self) -> tuple[ArtifactReport, list[Violation]]:
        try:
            sha256, size, text = self._read()
        except (ToolError, OSError) as error:
            self._require("exists", False, f"The file can't be read: {error}")
            sha256 = size = text = None
        stored = None if text is None else self.store.put(self.run.credentials.mask(text).encode())
        mask, grounding = self.run.credentials.mask, self.grounding
        statements = Statements(statements=tuple(grounding.statements[:_STATEMENTS_KEPT])).encode().decode()
        report = ArtifactReport(
            path=self.artifact.path,
            sha256=sha256,
            size=size,
            text=stored,
            asserted=tuple(self.asserted),
            statements=self.store.put(mask(statements).encode()) if grounding.statements else None,
            unsupported=tuple(
                found.model_copy(update={"value": self.run.credentials.mask_around_cuts(found.value)})
                for found in grounding.unsupported[:_UNSUPPORTED_LISTED]
            ),
        )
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
        if not artifact.may_preexist and not self.run.setup.config.only:
            is_new = self.evidence.is_new(workspace.name(path))
            message = "The file was not written in this run. Write it anew."
            self._require("written", is_new or artifact.path in self.evidence.written, message)
        size = path.stat().st_size
        data = path.read_bytes() if size <= MAX_TEXT_BYTES else None
        text = None if data is None else decode(data)
        is_blank = data is not None and not (data.strip(b"\0 \t\r\n") if text is None else text.strip())
        if self._require("not_blank", not is_blank, "The file is blank."):
            self._inspect(text, size)
            for name, messages in plugin_assertions(self.run.setup, artifact, text):
                self.asserted.append(name)
                for message in messages:
                    self._violate(name, message)
        return hash_of(path) if data is None else digest(data), size, text

    def _inspect(self, text: str | None, size: int) -> None:
        artifact, setup = self.artifact, self.run.setup
        if text is None:
            is_structured = size <= MAX_TEXT_BYTES and format_of(artifact.path, False)
            if is_structured or artifact.is_json or artifact.sections or artifact.cites_evidence:
                self._require("text", False, f"The file must be text of at most {MAX_TEXT_BYTES // 1_000_000} MB.")
            return
        contract = Contract(artifact.contract, setup.contracts[artifact.contract]) if artifact.contract else None
        subject = Subject(artifact, text, self.evidence, contract)
        for name, (applies, check) in ASSERTIONS.items():
            unparsed = name == "contract" and any(v.assertion == f.name for v in self.violations for f in FORMATS)
            if applies(artifact) and not unparsed:
                self.asserted.append(name)
                for finding in check(subject):
                    self._violate(name, finding.message, finding.pointer, finding.statement)
        # In source code, names are the writer's own.
        is_data = format_of(artifact.path, contract is not None) or artifact.path.lower().endswith(_PROSE)
        if artifact.cites_evidence or artifact.grounded or (is_data and size <= _LISTED_BYTES):
            self.grounding = subject.grounding

    def _require(self, assertion: str, holds: bool, message: str) -> bool:
        self.asserted.append(assertion)
        if not holds:
            self._violate(assertion, message)
        return holds

    def _violate(self, assertion: str, message: str, pointer: str = "", statement: str | None = None) -> None:
        message, pointer = (clip(self.run.credentials.mask_around_cuts(text), 600) for text in (message, pointer))
        statement = statement and clip(self.run.credentials.mask(statement), 1000)
        self.violations.append(
            Violation(
                artifact=self.artifact.path, assertion=assertion, pointer=pointer, message=message, statement=statement
            )
        )


def _fair_share(violations: Sequence[Violation]) -> tuple[Violation, ...]:
    """As many as history takes, chosen so that one very wrong file doesn't hide the others."""
    seen: dict[str, int] = {}
    ranks = []
    for violation in violations:
        seen[violation.artifact] = seen.get(violation.artifact, 0) + 1
        ranks.append(seen[violation.artifact])
    chosen = sorted(range(len(violations)), key=ranks.__getitem__)[:_VIOLATIONS_IN_HISTORY]
    return tuple(violations[index] for index in sorted(chosen))
