"""A workspace's files at a checkpoint. Contents are deduplicated, and a file that hasn't changed isn't read again."""

import os
import stat
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from pydantic import Field

from sklo.errors import SkloError
from sklo.record import Record, Ref
from sklo.store.objects import Store

MAX_FILES = 20_000


class Entry(Record):
    content: Ref | None = None
    link: str | None = None
    """A symbolic link's target. An entry with neither field is a folder."""
    mode: int
    signature: tuple[int, int, int]
    """Size, and the times of the last write and the last change."""


class Snapshot(Record):
    entries: dict[str, Entry] = Field(default_factory=dict)
    left_out: dict[str, str] = Field(default_factory=dict)
    """Why, by path."""


def take(
    store: Store,
    root: Path,
    found: Iterable[tuple[str, os.stat_result]],
    *,
    previous: Snapshot,
    first: Collection[str],
    limit_bytes: int,
    is_secret: Callable[[bytes], bool],
) -> Snapshot:
    """Keeps as much as `limit_bytes` allows: the paths in `first`, then the smallest files."""
    entries: dict[str, Entry] = {}
    left_out: dict[str, str] = {}
    room = limit_bytes
    for name, status in sorted(found, key=lambda item: (item[0] not in first, item[1].st_size, item[0])):
        signature, mode = (status.st_size, status.st_mtime_ns, status.st_ctime_ns), stat.S_IMODE(status.st_mode)
        known = previous.entries.get(name)
        try:
            if stat.S_ISDIR(status.st_mode):
                entries[name] = Entry(mode=mode, signature=(0, 0, 0))
            elif stat.S_ISLNK(status.st_mode):
                entries[name] = Entry(link=str((root / name).readlink()), mode=mode, signature=signature)
            elif not stat.S_ISREG(status.st_mode):
                left_out[name] = "not a regular file"
            elif status.st_size > room:
                left_out[name] = "past limits.snapshot_bytes"
            elif known and known.signature == signature:
                entries[name], room = known, room - status.st_size
            elif is_secret(data := (root / name).read_bytes()):
                left_out[name] = "holds a configured credential"
            else:
                entries[name], room = Entry(content=store.put(data), mode=mode, signature=signature), room - len(data)
        except OSError as error:
            left_out[name] = error.strerror or "unreadable"
    return Snapshot(entries=dict(sorted(entries.items())), left_out=dict(sorted(left_out.items())))


def restore(store: Store, snapshot: Snapshot, root: Path, original: Path) -> None:
    """Fills the empty folder `root`. A link that led into the `original` folder leads into this one."""
    try:
        for name, entry in snapshot.entries.items():
            path = root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if entry.content:
                path.write_bytes(store.get(entry.content))
                path.chmod(entry.mode)
                os.utime(path, ns=(entry.signature[1], entry.signature[1]))  # Build tools go by this.
            elif entry.link:
                target = Path(entry.link)
                path.symlink_to(root / target.relative_to(original) if target.is_relative_to(original) else entry.link)
            else:
                path.mkdir(exist_ok=True)
        for name, entry in reversed(snapshot.entries.items()):
            if not entry.content and not entry.link:
                (root / name).chmod(entry.mode)
    except OSError as error:
        raise SkloError(f"Can't restore {error.filename or root}: {error.strerror}. Choose another folder.") from None
