"""What git says has changed in the workspace, for a validator that judges someone else's change."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from activities.tools.files.searching import holds_secrets
from activities.tools.workspace import ToolError, Workspace
from sklo.errors import RunError
from sklo.git import GitError, git, names
from sklo.store import diffs

MOST_FILES = 200


def changes(workspace: Workspace, artifacts: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each changed file with its diff. A check of named files alone gets only theirs, and only once git knows them."""
    config, root = workspace.config, workspace.root
    if not (base := _base(workspace)):
        return
    whole = bool(config.checks or config.since)
    compare = ["diff", "--relative", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", base]
    tracked = [name for name in names(git(root, *compare, "--name-only", "-z")) if whole or name in artifacts]
    new = names(git(root, "ls-files", "--others", "--exclude-standard", "-z")) if whole else []
    shown = [
        name for name in (*tracked, *(name for name in new if name not in artifacts)) if _may_show(workspace, name)
    ]
    if len(shown) > MOST_FILES:
        message = (
            f"Git lists {len(shown):,} changed files, and at most {MOST_FILES} are judged. Check a smaller change."
        )
        raise RunError("validator_unavailable", message)
    for name in shown:
        if name in tracked:
            yield name, git(root, *compare, "--", name).decode(errors="replace")
        elif (path := root / name).is_symlink() or not path.is_file() or path.stat().st_size > diffs.MOST_BYTES:
            yield name, "[New, and not shown: a link, a repository or a very large file.]"
        else:
            yield name, diffs.of_bytes(b"", path.read_bytes())
    if config.since and not shown:
        yield ".", f"Nothing has changed since {config.since}."


def _base(workspace: Workspace) -> str | None:
    """Where the change began. A folder with no commit has none."""
    since = workspace.config.since
    try:
        return git(workspace.root, "merge-base", "--end-of-options", since or "HEAD", "HEAD").decode().strip()
    except GitError as error:
        if since:
            message = f"Can't tell what has changed since {since!r}. Name a commit that this clone has. {error}"
            raise RunError("invalid_config", message) from None
        return None


def _may_show(workspace: Workspace, name: str) -> bool:
    with suppress(ToolError):
        return not holds_secrets(workspace, workspace.name(workspace.resolve(name)))
    return False
