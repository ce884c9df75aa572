"""Writes that a crash can't tear."""

import os
import secrets
from pathlib import Path

TEMPORARY_PREFIX = ".sklo-tmp-"


def write_atomically(path: Path, data: bytes, *, mode: int | None = None, tag: str | None = None) -> None:
    """Replaces `path` whole and syncs it. A repeat with the same `tag` clears up after a write that crashed."""
    temporary = path.with_name(TEMPORARY_PREFIX + (tag or secrets.token_hex(8)))
    if tag:
        temporary.unlink(missing_ok=True)
    try:
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else mode)
        with os.fdopen(descriptor, "wb") as file:
            if mode is not None:
                os.fchmod(descriptor, mode)
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
