"""What differs between two states of a workspace."""

from collections.abc import Iterable
from typing import Literal

from sklo.record import Record
from sklo.store import diffs
from sklo.store.objects import Store
from sklo.store.snapshots import Entry, Snapshot, is_cache, same


class Change(Record):
    path: str
    change: Literal["added", "modified", "deleted"]


class Edit(Record):
    """A path before and after. None means that nothing is there."""

    path: str
    before: Entry | None = None
    after: Entry | None = None
    by: Literal["write", "edit"] | None = None
    """Whether a file tool gave all of the content or a part. None is a change that was found by looking."""
    unsure: bool | None = None
    """Whether it may be someone else's: it was found after a crash, or while another run was at work there."""


class Edits(Record):
    """All that one call did to the workspace."""

    edits: tuple[Edit, ...] = ()


def edits(before: Snapshot, after: Snapshot) -> list[Edit]:
    """Each file, link and folder that differs, of those that both snapshots looked for."""
    old, new = before.entries | before.unkept, after.entries | after.unkept
    differing = (name for name in old.keys() | new.keys() if not same(old.get(name), new.get(name)))
    return [
        Edit(path=name, before=old.get(name), after=new.get(name))
        for name in sorted(differing)
        if before.covers(name) and after.covers(name)
    ]


def net(sequence: Iterable[Edit]) -> list[Edit]:
    """One edit for each path, from its first state to its last. A path that ends as it began has none."""
    first: dict[str, Edit] = {}
    last: dict[str, Edit] = {}
    for edit in sequence:
        first.setdefault(edit.path, edit)
        last[edit.path] = edit
    return [
        edit if edit is last[path] else Edit(path=path, before=edit.before, after=last[path].after)
        for path, edit in sorted(first.items())
        if not same(edit.before, last[path].after)
    ]


def named(found: Iterable[Edit]) -> list[Change]:
    """The files and links among these edits. A folder is named only if what is in it is unknown, and is no cache."""
    listed = []
    for edit in found:
        was, now = (bool(entry and (entry.unkept or not entry.is_folder)) for entry in (edit.before, edit.after))
        if (was or now) and not is_cache(edit.path):
            listed.append(Change(path=edit.path, change="modified" if was and now else "deleted" if was else "added"))
    return listed


def changes(before: Snapshot, after: Snapshot) -> list[Change]:
    return named(edits(before, after))


def unified(store: Store, before: Snapshot, after: Snapshot, path: str) -> str:
    """One path's change as a unified diff for a reader, in whatever encoding the file is."""
    return diffs.readable(store, path, before.get(path), after.get(path))
