"""The assertions that were due on an artifact and didn't run, because an earlier one left nothing to check."""

from sklo.config import Artifact, RunConfig
from sklo.history.checks import ArtifactReport, Assertions


def skipped_assertions(config: RunConfig, checked: Assertions) -> dict[str, tuple[str, ...]]:
    failed: dict[str, set[str]] = {}
    for violation in checked.violations:
        failed.setdefault(violation.artifact, set()).add(violation.assertion)
    return {
        found.path: names
        for found in checked.artifacts
        if (names := _skipped(config.artifact(found.path), found, failed.get(found.path, set())))
    }


def _skipped(artifact: Artifact, found: ArtifactReport, failed: set[str]) -> tuple[str, ...]:
    """A history of version 0.1.0 lists `contract` as asserted even for a file that isn't JSON."""
    due = {"contract": artifact.contract, "sections": artifact.sections, "cites_evidence": artifact.cites_evidence}
    ran = set(found.asserted) - {"contract"} if "json" in failed else set(found.asserted)
    return tuple(name for name, is_due in due.items() if is_due and name not in ran | failed)
