"""What a call did to the workspace. Of a command or an MCP tool, only looking can tell."""

import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

import regex

from activities.tools.sharing import own_files
from activities.tools.textfile import lines
from activities.tools.workspace import UNLISTED, ToolError, Workspace
from sklo.config.credentials import Credentials
from sklo.config.inputs import work_dir
from sklo.record import Ref
from sklo.store import Store, changes, snapshots
from sklo.store.changes import Edit, Edits
from sklo.store.snapshots import MAX_FILES, Entry, Snapshot

_MOST_WRITTEN = 200
_LINE_LABEL = regex.compile(r"^\s*(?:[^\s:]+[:-])?(?:\d+[:\t-])?\s*")
_LINES_SOUGHT_ANYWHERE = 100
_LINES_COMPARED = 500_000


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
        unseen = {name: "not entered" for name in found if _is_unlisted(name, found[name].st_mode)}
        depth = next(reversed(found)).count("/") if len(found) > MAX_FILES else None
        if depth is not None:
            unseen["…"] = f"the folder has more than {MAX_FILES:,} entries"
        taken = snapshots.take(
            self.store,
            work_dir(config),
            (item for item in found.items() if item[0] not in unseen),
            previous=earlier,
            first=self.first,
            limit_bytes=config.limits.snapshot_bytes,
            is_secret=self._is_secret,
        )
        return taken.model_copy(update={"left_out": taken.left_out | unseen, "depth": depth})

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


def _is_unlisted(name: str, mode: int) -> bool:
    return stat.S_ISDIR(mode) and name.rpartition("/")[2] in UNLISTED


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


def inputs_shown(workspace: Workspace, output: str, unread: Iterable[str]) -> list[str]:
    """The inputs of which `output` holds a line, perhaps after a file name or a line number."""
    rows = [row.strip() for row in output.splitlines()]
    printed = {*rows, *(_LINE_LABEL.sub("", row) for row in rows), *(row.partition(":")[2].strip() for row in rows)}

    def is_shown(name: str) -> bool:
        with suppress(OSError, ToolError):
            for number, piece in enumerate(islice(lines(workspace.file(name), 10), _LINES_COMPARED)):
                text = piece.text.strip()
                if any(map(str.isalnum, text)) and text in printed:
                    return True
                if number < _LINES_SOUGHT_ANYWHERE and len(text) >= 12 and text[:60] in output:
                    return True
        return False

    return list(filter(is_shown, unread))
