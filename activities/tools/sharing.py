"""The part of a folder that belongs to one run, where the runs of a batch work side by side."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from activities.tools.workspace import ToolError, Workspace
from sklo.batches.items import artifact_paths

SHARED_FOLDER = (
    "This run shares its folder with the rest of its batch, so what a command or an MCP tool does to files other "
    "than its inputs and artifacts can't be seen or undone."
)


def own_files(workspace: Workspace, more: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
    """The run's inputs and artifacts and `more`, with what they link to. The rest of the folder is never listed."""
    for name in dict.fromkeys([*workspace.inputs, *artifact_paths(workspace.config), *more]):
        with suppress(OSError, ToolError):
            real, path = workspace.resolve(name), workspace.root / name
            if path.is_symlink():
                yield name, path.lstat()
            if real.is_file():
                yield workspace.name(real), real.stat()
