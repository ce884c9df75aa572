"""A workspace's files at a checkpoint. Contents are deduplicated, and a file that hasn't changed isn't read again."""

import os
import stat
import time
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from pydantic import Field

from sklo.errors import SkloError
from sklo.record import Record, Ref
from sklo.store.objects import Store
from sklo.text import on_disk, storable

MAX_FILES = 100_000
SECRET_NAME = "its name holds a configured credential"
TOO_LARGE = "past limits.snapshot_bytes"
SECRET_CONTENT = "holds a configured credential"
NOT_ENTERED = "not entered"
NOT_REGULAR = "not a regular file"
CACHES = frozenset({"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"})
UNLISTED = CACHES | {".git", ".venv", "node_modules"}
"""Folders that are not entered unless a call names them."""
_TICK_NS = 20_000_000
"""File times come from a coarse clock, so a file this fresh could change again and keep its times."""
_WORKER = (os.geteuid(), os.getegid())

IsSecret = Callable[[bytes], bool]


class Entry(Record):
    content: Ref | None = None
    link: str | None = None
    """A symbolic link's target."""
    unkept: str | None = None
    """Why the content is not in the store."""
    mode: int
    signature: tuple[int, int, int]
    """Size, and the times of the last write and the last change."""
    masked: Ref | None = None
    """The content with its credentials masked."""
    masks: tuple[int, int] | None = None
    """How many there are and how many bytes they save, if they can be filled in again from a file with the same."""
    inode: int | None = None
    """Of what a copy can't stand in for: a folder, and a file that is unkept, has other names or is someone else's."""
    owner: tuple[int, int] | None = None
    """The user and the group, unless they are the worker's."""

    @property
    def size(self) -> int:
        return self.signature[0]

    @property
    def is_folder(self) -> bool:
        return not (self.content or self.link) and self.unkept in (None, NOT_ENTERED)


class Snapshot(Record):
    entries: dict[str, Entry] = Field(default_factory=dict)
    left_out: dict[str, str] = Field(default_factory=dict)
    """Why, by path."""
    unkept: dict[str, Entry] = Field(default_factory=dict)
    """What was left out, so that a change to it is still seen."""
    depth: int | None = None
    """How many levels were listed whole, if there were too many entries to list all."""

    def get(self, name: str) -> Entry | None:
        return self.entries.get(name) or self.unkept.get(name)

    def covers(self, name: str) -> bool:
        """Whether the snapshot would hold this path if it had been there."""
        return self.depth is None or name.count("/") < self.depth or self.get(name) is not None


def is_cache(name: str) -> bool:
    return name.rpartition("/")[2] in CACHES


def same(one: Entry | None, other: Entry | None) -> bool:
    """Whether two entries have the same kind, mode and content. Content that wasn't kept goes by size and time."""
    if one is None or other is None:
        return one is other
    if one.unkept or other.unkept:
        if one.inode and other.inode and one.inode != other.inode and one.size and not (one.masked or other.masked):
            return False  # Another file of that size and time has taken its place.
        return (one.link, one.mode, one.signature[:2]) == (other.link, other.mode, other.signature[:2])
    return (one.content, one.link) == (other.content, other.link) and (one.mode == other.mode or bool(one.link))


def keep(store: Store, path: str | Path, is_secret: IsSecret) -> Entry | None:
    """What is at a path now, with its content put in the store whatever its size."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return _entry(store, path, status, is_secret)


def _entry(store: Store, path: str | Path, status: os.stat_result, is_secret: IsSecret) -> Entry:
    mode = stat.S_IMODE(status.st_mode)
    if stat.S_ISDIR(status.st_mode):
        return _folder(status)
    try:
        if stat.S_ISLNK(status.st_mode):
            if is_secret(os.fsencode(target := Path(path).readlink())):
                return _unkept(status, SECRET_CONTENT)
            return Entry(link=storable(str(target)), mode=mode, signature=_signature(status))
        if not stat.S_ISREG(status.st_mode):
            return Entry(unkept=NOT_REGULAR, mode=mode, signature=(0, 0, 0))
        signature = _signature(status)
        if content := store.put_file(path, unless=is_secret):
            inode = status.st_ino if (owner := _owner(status)) or status.st_nlink > 1 else None
            return Entry(content=content, mode=mode, signature=signature, inode=inode, owner=owner)
        return _unkept(status, SECRET_CONTENT)
    except OSError as error:
        return _unkept(status, error.strerror or "unreadable")


def _unkept(status: os.stat_result, why: str) -> Entry:
    return Entry(unkept=why, mode=stat.S_IMODE(status.st_mode), signature=_signature(status), inode=status.st_ino)


def _folder(status: os.stat_result, unkept: str | None = None) -> Entry:
    mode = stat.S_IMODE(status.st_mode)
    return Entry(unkept=unkept, mode=mode, signature=(0, 0, 0), inode=status.st_ino, owner=_owner(status))


def _owner(status: os.stat_result) -> tuple[int, int] | None:
    return None if (owner := (status.st_uid, status.st_gid)) == _WORKER else owner


def _signature(status: os.stat_result) -> tuple[int, int, int]:
    is_fresh = status.st_ctime_ns > time.time_ns() - _TICK_NS
    return status.st_size, status.st_mtime_ns, 0 if is_fresh else status.st_ctime_ns


def take(
    store: Store,
    root: Path,
    found: Iterable[tuple[str, os.stat_result]],
    *,
    previous: Snapshot,
    first: Collection[str],
    limit_bytes: int,
    is_secret: IsSecret,
) -> Snapshot:
    """Keeps as much as `limit_bytes` allows: the paths in `first`, then the smallest files."""
    seen: dict[str, Entry] = {}
    room = limit_bytes
    with store.in_bulk():
        for name, status in sorted(found, key=lambda item: (item[0] not in first, item[1].st_size, item[0])):
            known = previous.entries.get(name)
            if stat.S_ISDIR(status.st_mode) and name.rpartition("/")[2] in UNLISTED:
                entry = _folder(status, NOT_ENTERED)
            elif stat.S_ISREG(status.st_mode) and status.st_size > room:
                entry = _unkept(status, TOO_LARGE)
            elif known and known.signature == (status.st_size, status.st_mtime_ns, status.st_ctime_ns):
                entry = known
            else:
                entry = _entry(store, f"{root}/{on_disk(name)}", status, is_secret)
            seen[name] = entry
            if entry.content:
                room -= status.st_size
    in_order = sorted(seen.items())
    return Snapshot(
        entries={name: entry for name, entry in in_order if not entry.unkept},
        left_out={name: entry.unkept for name, entry in in_order if entry.unkept},
        unkept={name: entry for name, entry in in_order if entry.unkept},
    )


def restore(store: Store, snapshot: Snapshot, root: Path, original: Path) -> None:
    """Fills the empty folder `root`. A link that led into the `original` folder leads into this one."""
    try:
        for name, entry in snapshot.entries.items():
            path = root / on_disk(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if entry.content:
                path.write_bytes(store.get(entry.content))
                path.chmod(entry.mode)
                os.utime(path, ns=(entry.signature[1], entry.signature[1]))  # Build tools go by this.
            elif entry.link:
                target = Path(link := on_disk(entry.link))
                path.symlink_to(root / target.relative_to(original) if target.is_relative_to(original) else link)
            else:
                path.mkdir(exist_ok=True)
        for name, entry in reversed(snapshot.entries.items()):
            if entry.is_folder:
                (root / on_disk(name)).chmod(entry.mode)
    except OSError as error:
        raise SkloError(f"Can't restore {error.filename or root}: {error.strerror}. Choose another folder.") from None
