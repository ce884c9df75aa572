"""Holds anyone's files to a run's checks. Unless a validator is to judge them, that takes no service."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from activities import standalone
from sklo import settings
from sklo.config import Artifact, RunConfig
from sklo.config.inputs import work_dir
from sklo.config.patterns import name_within
from sklo.errors import SkloError
from sklo.history.grounding import Unsupported, Violation
from sklo.record import Failure, Record
from sklo.settings import Layer
from sklo.text import count

if TYPE_CHECKING:
    from sklo.trace.report import Report

ANY_GOAL: Layer = {"goal": "The files are true to their evidence."}
ONLY_CHECKS: Layer = {"only": "check", "required_signals": [], "ask": False}
_KEYS_OF_A_RUN_FILE = {"goal", "artifacts", "checks", "inputs", "steps", "hidden"}


class CheckedFile(Record):
    path: str
    sha256: str | None = None
    size: int | None = None
    violations: tuple[Violation, ...] = ()
    unsupported: tuple[Unsupported, ...] = ()


class Findings(Record):
    """Its fields are those of a run's report."""

    status: Literal["completed", "failed"]
    error: Failure | None = None
    checked_by: tuple[str, ...] = ()
    assurance: str | None = None
    artifacts: tuple[CheckedFile, ...]
    violations: tuple[Violation, ...]

    @classmethod
    def of(cls, report: "Report") -> "Findings":
        """Whatever kept a check's run from completing is a violation here, so that nothing unknown passes."""
        violations, verdict = list(report.violations), report.verdict or {}
        issues = verdict.get("issues") if verdict.get("verdict") == "fail" and not verdict.get("advisory") else None
        for issue in issues if isinstance(issues, list) else ():
            if isinstance(issue, dict):
                message = f"{issue['problem']} {issue.get('fix') or ''}".strip()
                violations.append(Violation(artifact=str(issue["artifact"]), assertion="validator", message=message))
        if report.status != "completed" and not violations:
            why = report.error.message if report.error else f"The check's run {report.id} is {report.status}."
            violations.append(Violation(artifact="", assertion="unfinished", message=why))
        return cls(
            status="completed" if report.status == "completed" else "failed",
            artifacts=tuple(CheckedFile(**file.model_dump()) for file in report.artifacts),
            violations=tuple(violations),
            **report.model_dump(include={"error", "checked_by", "assurance"}),
        )


def of_files(config: RunConfig, files: Sequence[Path]) -> RunConfig:
    """`config` for just these files, if any are named. One with no rules of its own is held to the evidence."""
    if not files:
        has_work = config.artifacts or config.checks or any(step.artifacts for step in config.steps)
        if not has_work and not (config.since and config.validation != "off"):
            raise SkloError("There is nothing to check. Name a file, or a run file with artifacts or checks.")
        return config
    declared = {artifact.path: artifact for artifact in config.artifacts}
    paths = dict.fromkeys(_from_work_dir(config, file) for file in files)
    artifacts = tuple(declared.get(path) or Artifact(path=path, grounded=True) for path in paths)
    return config.model_copy(update={"artifacts": artifacts, "steps": ()})


def needs_a_run(config: RunConfig) -> bool:
    return config.validation != "off" or bool(standalone.needs_approval(config))


def check_here(config: RunConfig) -> Findings:
    """Everything but the validator. It blocks, and needs a thread with no event loop."""
    inspected, failed = standalone.check(config)
    files = tuple(CheckedFile.model_validate(file, from_attributes=True) for file in inspected)
    if violations := (*(violation for file in files for violation in file.violations), *failed):
        error = Failure(code="work_refused", message=f"Refused, with {count(len(violations), 'problem')}.")
        return Findings(status="failed", error=error, artifacts=files, violations=violations)
    passed = {"assertions": f"assertions on {count(len(files), 'file')}"} if files else {}
    passed |= {"checks": count(len(config.checks), "check command")} if config.checks else {}
    assurance = f"Passed {' and '.join(passed.values())}. No model judged the meaning."
    return Findings(status="completed", checked_by=tuple(passed), assurance=assurance, artifacts=files, violations=())


def run_file_among(paths: Sequence[Path]) -> Path | None:
    """The first, if it is a folder or has a run file's keys. A broken .toml counts too, so that its fault is shown."""
    if not paths or paths[0].is_dir():
        return paths[0] if paths else None
    try:
        is_one = bool(settings.read_toml(paths[0], "run file").keys() & _KEYS_OF_A_RUN_FILE)
    except SkloError:
        is_one = paths[0].suffix.lower() == ".toml"
    return paths[0] if is_one or paths[0].name.lower() == "run.toml" else None


def without_unnamed_validator(config: RunConfig) -> RunConfig:
    """No model is looked for, and no service started for one."""
    validator = config.roles.validator
    return config if validator.model or validator.endpoint else config.model_copy(update={"validation": "off"})


def _from_work_dir(config: RunConfig, file: Path) -> str:
    root, path = work_dir(config), Path(os.path.realpath(file.absolute().parent), file.name)
    if (name := name_within(root, path)) in (None, ".", ".."):
        raise SkloError(f"{file} is no file in the folder {root}. Check from a folder that holds it and its inputs.")
    return str(name)
