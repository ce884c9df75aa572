"""The other ways to a hidden file's content: the target of a hidden link, and git's copies."""

import os
from contextlib import suppress
from pathlib import Path

from activities.tools.workspace import Workspace
from sklo.config import RunConfig
from sklo.config.patterns import exactly
from sklo.git import GitError, git


def with_all_hidden(config: RunConfig) -> tuple[RunConfig, list[str]]:
    """`config` with those hidden too, and what to warn of."""
    if not config.hidden:
        return config, []
    workspace = Workspace(config)
    root = workspace.root
    targets = (Path(os.path.realpath(path)) for path in workspace.hidden.found_in(root) if path.is_symlink())
    config = _hiding(config, [workspace.name(target) for target in targets if root in target.parents])
    workspace = Workspace(config)
    telling = [workspace.name(data) for data in workspace.repositories() if _holds_hidden(workspace, data.parent)]
    warnings = [
        f"{name} is hidden too, since git may hold copies of hidden files. Commands can't use git there."
        for name in telling
    ]
    return _hiding(config, telling), warnings


def _hiding(config: RunConfig, names: list[str]) -> RunConfig:
    return config.model_copy(update={"hidden": tuple(dict.fromkeys([*config.hidden, *map(exactly, names)]))})


def _holds_hidden(workspace: Workspace, repository: Path) -> bool:
    """In any commit, stash or the index. A repository that git can't read might."""
    with suppress(GitError):
        every = ["rev-list", "--objects", "--all", "--reflog", "--indexed-objects"]
        rows = os.fsdecode(git(repository, *every)).splitlines()
        above = "" if repository == workspace.root else f"{workspace.name(repository)}/"
        return any(workspace.hidden.cover(above + name) for name in {row.partition(" ")[2] for row in rows} if name)
    return True
