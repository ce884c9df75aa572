"""Files as the worker last saw them, so that it never writes over a change that it doesn't know of."""

from pathlib import Path

from pydantic import Field

from activities.tools.workspace import ToolError
from sklo.record import Record
from sklo.store.changes import Edits
from sklo.store.objects import digest
from sklo.store.snapshots import Entry

_REMEMBERED = 300
_MOST_HASHED_BYTES = 8_000_000
_HASH_CHARS = 16


class Seen(Record):
    files: dict[str, str] = Field(default_factory=dict)
    """A fingerprint of each file, the most recently seen last."""

    def having_read(self, name: str, file: Path) -> "Seen":
        others = [item for item in self.files.items() if item[0] != name]
        return Seen(files=dict([*others, (name, fingerprint(file))][-_REMEMBERED:]))

    def after(self, made: Edits) -> "Seen":
        """The worker knows of its own changes, but they tell it nothing of someone else's earlier ones."""
        files = dict(self.files)
        for edit in made.edits:
            if edit.path in files and _of_entry(edit.before) in (None, files[edit.path]):
                del files[edit.path]
                if after := _of_entry(edit.after):
                    files[edit.path] = after
        return Seen(files=files)

    def require_current(self, name: str, file: Path) -> None:
        if name in self.files and file.is_file() and fingerprint(file) != self.files[name]:
            raise ToolError(
                f"Not written: someone changed {name} after you last saw it. "
                "Read it again with read_file, and keep their change."
            )


def fingerprint(file: Path) -> str:
    status = file.stat()
    if status.st_size > _MOST_HASHED_BYTES:
        return f"{status.st_size}@{status.st_mtime_ns}"
    return digest(file.read_bytes())[:_HASH_CHARS]


def _of_entry(entry: Entry | None) -> str | None:
    if entry and entry.signature[0] > _MOST_HASHED_BYTES:
        return "{}@{}".format(*entry.signature)
    return entry.content[:_HASH_CHARS] if entry and entry.content else None
