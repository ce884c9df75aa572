"""Files as the worker last saw them, so that it never writes over a change that it doesn't know of."""

from pathlib import Path

from activities.tools.workspace import ToolError
from sklo.store.changes import Edits
from sklo.store.objects import digest
from sklo.store.sightings import FORGOTTEN, Sightings
from sklo.store.snapshots import Entry

_MOST_HASHED_BYTES = 8_000_000
_HASH_CHARS = 16


def note_edits(seen: Sightings, made: Edits) -> None:
    """The worker knows of its own changes, but they tell it nothing of someone else's earlier ones."""
    for edit in made.edits:
        if (last := seen.get(edit.path)) and _of_entry(edit.before) in (None, last):
            seen.note(edit.path, _of_entry(edit.after) or FORGOTTEN)


def require_current(seen: Sightings, name: str, file: Path) -> None:
    if file.is_file() and (last := seen.get(name)) and fingerprint(file) != last:
        raise ToolError(
            f"Not written: someone changed {name} after you last saw it. "
            "Read it again with read_file, and keep their change."
        )


def fingerprint(file: Path) -> str:
    status = file.stat()
    if status.st_size > _MOST_HASHED_BYTES:
        return f"{status.st_size}@{status.st_mtime_ns}"
    return digest(file.read_bytes())[:_HASH_CHARS]


def is_as_recorded(file: Path, entry: Entry) -> bool:
    if entry.content:
        return fingerprint(file) == _of_entry(entry)
    return entry.signature[:2] == ((status := file.stat()).st_size, status.st_mtime_ns)


def _of_entry(entry: Entry | None) -> str | None:
    if entry and entry.signature[0] > _MOST_HASHED_BYTES:
        return "{}@{}".format(*entry.signature)
    return entry.content[:_HASH_CHARS] if entry and entry.content else None
