"""The inputs are as they were when the run began, so that what is cited is what was read."""

import hashlib
from pathlib import Path

from activities.tools.workspace import Workspace
from sklo.errors import RunError
from sklo.store.snapshots import Entry, Snapshot


def require_unchanged(workspace: Workspace, baseline: Snapshot) -> None:
    for name in workspace.inputs:
        path = workspace.root / name
        real = path.resolve()
        target = workspace.name(real) if real.is_relative_to(workspace.root) else name
        if not all(_is_as_it_was(workspace.root / each, baseline.get(each)) for each in {name, target}):
            raise RunError(
                "input_changed",
                f"The input {name} has changed since the run began, so nothing can be checked against it. Put it back "
                "and retry, or start a new run. If it is a live log, work on a copy.",
            )


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_as_it_was(path: Path, entry: Entry | None) -> bool:
    """A file that was too large to keep goes by its size and the time of its last write."""
    if entry is None or entry.link:
        return path.is_file() and (entry is None or path.is_symlink())
    if not path.is_file():
        return False
    status = path.stat()
    if entry.signature == (status.st_size, status.st_mtime_ns, status.st_ctime_ns):
        return True
    return (
        hash_of(path) == entry.content if entry.content else entry.signature[:2] == (status.st_size, status.st_mtime_ns)
    )
