"""What a call did to the workspace. Of a command or an MCP tool, only looking can tell."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from typing import BinaryIO, Literal

from temporalio import activity

from activities.tools.files.writing import MAX_EDIT_BYTES
from activities.tools.sharing import own_files
from activities.tools.workspace import ToolError, Workspace
from sklo.config.credentials import MASK, Credentials
from sklo.config.inputs import work_dir
from sklo.record import Ref
from sklo.store import Store, changes, snapshots
from sklo.store.changes import Edit, Edits
from sklo.store.journals import Journal, Line
from sklo.store.masked import unmasked
from sklo.store.snapshots import MAX_FILES, SECRET_CONTENT, SECRET_NAME, TOO_LARGE, UNLISTED, Entry, Snapshot
from sklo.text import on_disk

_MOST_WRITTEN = 200
_MOST_HELD_OPEN = 100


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
        for name in [name for name, entry in taken.unkept.items() if entry.unkept == SECRET_CONTENT]:
            taken.unkept[name] = self._with_masked_copy(taken.unkept[name], self.workspace.root / on_disk(name))
        taken.left_out.update(dict.fromkeys(unnamed.values(), SECRET_NAME))
        if len(found) <= MAX_FILES:
            return taken
        left_out = taken.left_out | {"…": f"the folder has more than {MAX_FILES:,} entries"}
        return taken.model_copy(update={"left_out": left_out, "depth": next(reversed(found)).count("/")})

    @contextmanager
    def holding_open(self, before: Snapshot | None) -> Iterator[dict[str, BinaryIO]]:
        """The files that were too large to copy. One that a command deletes can be read until the block ends."""
        large = (name for name, entry in (before.unkept if before else {}).items() if entry.unkept == TOO_LARGE)
        with ExitStack() as stack:
            held: dict[str, BinaryIO] = {}
            for name in islice(large, _MOST_HELD_OPEN):
                with suppress(OSError):
                    held[name] = stack.enter_context((self.workspace.root / on_disk(name)).open("rb", buffering=0))
            yield held

    def since(self, before: Snapshot, held: Mapping[str, BinaryIO] | None = None) -> list[Edit]:
        edits = changes.edits(before, self.snapshot(before))
        return [self._rescued(edit, held[edit.path]) if held and edit.path in held else edit for edit in edits]

    def _rescued(self, edit: Edit, file: BinaryIO) -> Edit:
        """With a copy of the large file, if the command deleted or replaced that and the store's disk has room."""
        status, before = os.fstat(file.fileno()), edit.before
        is_intact = before is not None and before.signature[:2] == (status.st_size, status.st_mtime_ns)
        if before and is_intact and not status.st_nlink and 2 * before.size < shutil.disk_usage(self.store.root).free:
            with suppress(OSError):
                if content := self.store.put_file(f"/dev/fd/{file.fileno()}", unless=self._is_secret):
                    kept = before.model_copy(update={"content": content, "unkept": None, "inode": None})
                    return edit.model_copy(update={"before": kept})
        return edit

    def before_write(self, file: Path, by: Literal["write", "edit"]) -> Edits:
        """What a write is about to replace, kept however large it is, and the folders that it will make."""
        paths = [*takewhile(lambda parent: not parent.exists(), file.parents), file]
        return Edits(edits=tuple(Edit(path=self.workspace.name(p), before=self._keep(p), by=by) for p in paths))

    def after_write(self, begun: Edits) -> Edits:
        after = (self._keep(self.workspace.root / on_disk(edit.path)) for edit in begun.edits)
        return Edits(edits=tuple(e.model_copy(update={"after": a}) for e, a in zip(begun.edits, after, strict=True)))

    def _keep(self, path: Path) -> Entry | None:
        entry = snapshots.keep(self.store, path, self._is_secret)
        return self._with_masked_copy(entry, path) if entry else None

    def _with_masked_copy(self, entry: Entry, path: Path) -> Entry:
        """A credential is never stored, but the rest of its file may be the only copy of something else."""
        if entry.unkept == SECRET_CONTENT and entry.size <= MAX_EDIT_BYTES and not path.is_symlink():
            with suppress(OSError):
                masked = self.credentials.mask_bytes(content := path.read_bytes())
                can_be_filled_in = unmasked(masked, masked, content) == content
                masks = (masked.count(MASK.encode()), len(content) - len(masked)) if can_be_filled_in else None
                return entry.model_copy(update={"masked": self.store.put(masked), "masks": masks})
        return entry

    def _is_secret(self, data: bytes) -> bool:
        return self.credentials.mask_bytes(data) != data


def record(store: Store, journal: Journal, made: Edits, turn: int | None) -> Ref:
    ref = store.save(made)
    if made.edits:
        journal.add(Line(execution=activity.info().workflow_run_id or "", turn=turn or 0, edits=ref))
    return ref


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
