"""What a call did to the workspace. Of a command or an MCP tool, only looking can tell."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

from activities.tools.sharing import own_files
from activities.tools.workspace import ToolError, Workspace
from sklo.config.credentials import Credentials
from sklo.config.inputs import work_dir
from sklo.record import Ref
from sklo.store import Store, changes, snapshots
from sklo.store.changes import Edit, Edits
from sklo.store.snapshots import MAX_FILES, SECRET_NAME, UNLISTED, Entry, Snapshot

_MOST_WRITTEN = 200


@dataclass(frozen=True)
class Watch:
    """Looks at a workspace, and keeps in the store what it would take to put it back."""

    store: Store
    workspace: Workspace
    credentials: Credentials
    first: Collection[str] = ()
    """The files to keep before all others."""

    def snapshot(self, previous: Snapshot | Ref | None) -> Snapshot:
        config = self.workspace.config
        earlier = self.store.load(Snapshot, previous) if isinstance(previous, str) else previous or Snapshot()
        entries = own_files(self.workspace, [*self.first, *earlier.entries]) if config.batch else self.workspace.walk()
        found = dict(islice(entries, MAX_FILES + 1))
        mask = self.credentials.mask
        unnamed = {name: mask(name) for name in found if mask(name) != name}
        taken = snapshots.take(
            self.store,
            work_dir(config),
            (item for item in found.items() if item[0] not in unnamed),
            previous=earlier,
            first=self.first,
            limit_bytes=config.limits.snapshot_bytes,
            is_secret=self._is_secret,
        )
        taken.left_out.update(dict.fromkeys(unnamed.values(), SECRET_NAME))
        if len(found) <= MAX_FILES:
            return taken
        left_out = taken.left_out | {"…": f"the folder has more than {MAX_FILES:,} entries"}
        return taken.model_copy(update={"left_out": left_out, "depth": next(reversed(found)).count("/")})

    def since(self, before: Snapshot) -> Edits:
        return Edits(edits=tuple(changes.edits(before, self.snapshot(before))))

    def before_write(self, file: Path) -> Edits:
        """What a write is about to replace, kept however large it is, and the folders that it will make."""
        paths = [*takewhile(lambda parent: not parent.exists(), file.parents), file]
        return Edits(edits=tuple(Edit(path=self.workspace.name(path), before=self._keep(path)) for path in paths))

    def after_write(self, begun: Edits) -> Edits:
        root = self.workspace.root
        return Edits(edits=tuple(e.model_copy(update={"after": self._keep(root / e.path)}) for e in begun.edits))

    def _keep(self, path: Path) -> Entry | None:
        return snapshots.keep(self.store, path, self._is_secret)

    def _is_secret(self, data: bytes) -> bool:
        return self.credentials.mask_bytes(data) != data


def written(workspace: Workspace, made: Edits, began_ns: int, watched: Iterable[str]) -> list[str]:
    """The files that a call gave other content: all of the `watched` ones, and the first others."""
    rewritten = dict.fromkeys(edit.path for edit in made.edits if _has_new_content(edit))
    found = []
    for name in watched:
        with suppress(OSError, ToolError):
            real = workspace.name(file := workspace.file(name))
            is_unwatched = not UNLISTED.isdisjoint(real.split("/"))
            if real in rewritten or (is_unwatched and file.stat().st_mtime_ns >= began_ns):
                found.append(name)
    return list(dict.fromkeys([*found, *islice(rewritten, _MOST_WRITTEN)]))


def _has_new_content(edit: Edit) -> bool:
    before, after = edit.before, edit.after
    if after is None or after.is_folder or after.link:
        return False
    return before is None or not snapshots.same(before.model_copy(update={"mode": after.mode}), after)
