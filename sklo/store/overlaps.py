"""Runs that work in one folder at once. Each tells the others' commands what is not theirs."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sklo.record import Record, Ref
from sklo.store.changes import Edit
from sklo.store.objects import Store, digest
from sklo.text import storable

_SPARE_SECONDS = 600
"""For looking at the folder, before and after a command."""


class _Note(Record):
    """A command that is running in the folder `path`, or a write of `content` to the file `path`."""

    path: str
    content: Ref | None = None
    until: float = 0
    batch: str | None = None


@dataclass(frozen=True)
class Overlaps:
    """A running command has a file in the store, which starts with its own note. Other runs add theirs."""

    store: Store
    root: Path
    run_id: str
    batch: str | None = None

    def begin_command(self, seconds: float) -> None:
        own = _Note(path=storable(str(self.root)), until=time.time() + seconds + _SPARE_SECONDS, batch=self.batch)
        with self.store.writing():
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_bytes(own.encode())
        for file, other in self._commands_near(own.path):
            if not self.batch or other.batch != self.batch:  # The runs of a batch look only at their own files.
                _add(file, own)
                _add(self._file, other)

    def tell_of_write(self, path: Path, content: Ref) -> None:
        for file, _ in self._commands_near(name := storable(str(path))):
            _add(file, _Note(path=name, content=content))

    def end_command(self, seen: list[Edit], *, watched_throughout: bool) -> list[Edit]:
        """The edits without what other runs wrote. One that may be someone else's is marked so."""
        notes = self.store.appended(_Note, self._file)[1:]
        self._file.unlink(missing_ok=True)
        is_alone = watched_throughout and all(note.content for note in notes)
        written = {os.path.relpath(note.path, storable(str(self.root))): note.content for note in notes if note.content}
        return [
            edit if is_alone and edit.path not in written else edit.model_copy(update={"unsure": True})
            for edit in seen
            if not (edit.after and edit.path in written and edit.after.content == written[edit.path])
        ]

    @property
    def _file(self) -> Path:
        return self.store.root / "commands" / digest(self.run_id.encode())[:32]

    def _commands_near(self, path: str) -> Iterator[tuple[Path, _Note]]:
        for file in set(self._file.parent.glob("*")) - {self._file}:
            for other in self.store.appended(_Note, file)[:1]:
                if other.until < time.time():  # Its worker died, and its run never went on.
                    file.unlink(missing_ok=True)
                elif os.path.commonpath([path, other.path]) in (path, other.path):
                    yield file, other


def _add(file: Path, note: _Note) -> None:
    with suppress(FileNotFoundError), open(os.open(file, os.O_WRONLY | os.O_APPEND), "wb") as opened:  # noqa: PTH123
        opened.write(b"\n" + note.encode())
