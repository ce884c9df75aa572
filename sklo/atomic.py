"""Writes that a crash can't tear."""

import fcntl
import os
import secrets
from contextlib import suppress
from pathlib import Path

TEMPORARY_PREFIX = ".sklo-tmp-"


def write_atomically(
    path: Path, data: bytes, *, mode: int | None = None, tag: str | None = None, synced: bool = True
) -> None:
    """Replaces `path` whole. A repeat with the same `tag` clears up after a write that crashed.

    Unless `synced`, the file outlasts its process but not a power cut, until the caller syncs it and its folder.
    """
    temporary = path.with_name(TEMPORARY_PREFIX + (tag or secrets.token_hex(8)))
    if tag:
        temporary.unlink(missing_ok=True)
    try:
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else mode)
        try:
            if mode is not None:
                os.fchmod(descriptor, mode)
            unwritten = memoryview(data)
            while unwritten:
                unwritten = unwritten[os.write(descriptor, unwritten) :]
            if synced:
                _flush(descriptor)
        finally:
            os.close(descriptor)
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    if synced:
        sync(path.parent)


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
