"""Writes that a crash can't tear."""

# An undo puts thousands of files in place, and pathlib would take a third of its time.
# ruff: noqa: PTH101, PTH105, PTH108, PTH123

import fcntl
import os
import secrets
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

TEMPORARY_PREFIX = ".sklo-tmp-"


def write_atomically(path: Path, data: bytes, *, synced: bool = True) -> None:
    """Replaces `path` whole.

    Unless `synced`, the file outlasts its process but not a power cut, until the caller syncs it and its folder.
    """
    temporary = path.with_name(TEMPORARY_PREFIX + secrets.token_hex(8))
    try:
        _create(temporary, data, 0o666, synced=synced)
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    if synced:
        sync(path.parent)


def _create(path: Path, data: bytes, mode: int, *, synced: bool) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        unwritten = memoryview(data)
        while unwritten:
            unwritten = unwritten[os.write(descriptor, unwritten) :]
        if synced:
            _flush(descriptor)
    finally:
        os.close(descriptor)


def rewrite(path: Path, data: bytes, tag: str | None = None) -> None:
    """Gives a user's file new content. It keeps its mode, its owner, its attributes and its other names.

    A repeat with the same `tag` clears up after a write that crashed.
    """
    temporary = path.with_name(TEMPORARY_PREFIX + (tag or secrets.token_hex(8)))
    temporary.unlink(missing_ok=True)
    try:
        _create(temporary, data, 0o600 if path.exists() else 0o666, synced=True)
        put_in_place(str(temporary), str(path))
    finally:
        temporary.unlink(missing_ok=True)
    sync(path.parent)


def put_in_place(new: str, path: str, mode: int | None = None) -> None:
    """Moves the file `new` to `path`. Only where a rename would lose a hard link or the owner is it copied over."""
    try:
        old = os.lstat(path)
    except FileNotFoundError:
        old = None
    if old and stat.S_ISREG(old.st_mode):
        mode = stat.S_IMODE(old.st_mode) if mode is None else mode
        if old.st_nlink > 1 or not _take_after(new, path, old):
            with open(new, "rb") as source, open(path, "r+b") as target:
                shutil.copyfileobj(source, target)
                target.truncate()
                target.flush()
                _flush(target.fileno())
                if stat.S_IMODE(os.fstat(target.fileno()).st_mode) != mode:
                    os.fchmod(target.fileno(), mode)
            os.unlink(new)
            return
    if mode is not None:
        os.chmod(new, mode)
    os.replace(new, path)


def _take_after(new: str, path: str, old: os.stat_result) -> bool:
    """Gives `new` the owner and the extended attributes of `path`. False if it may not have that owner."""
    made = os.lstat(new)
    if (made.st_uid, made.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.chown(new, old.st_uid, old.st_gid)
        except OSError:
            return False
    if sys.platform == "linux":
        with suppress(OSError):
            for name in os.listxattr(path):
                os.setxattr(new, name, os.getxattr(path, name))
    return True


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _flush(descriptor)
    finally:
        os.close(descriptor)


def _flush(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's own cache. Some file systems there refuse the full form."""
    if full := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):
            fcntl.fcntl(descriptor, full)
            return
    os.fsync(descriptor)
