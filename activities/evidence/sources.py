"""Evidence is all that the worker didn't write: files as they were at the start, people's words, and tool results."""

import stat
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from activities.evidence import cited_files, copies
from activities.evidence.citations import FILE_ENDINGS, Finder
from activities.evidence.habits import Habits
from activities.evidence.literals import Literal, Passage
from activities.evidence.results import in_results
from activities.evidence.wanted import Wanted, held, skimmed
from activities.tools import documents, library
from activities.tools.files import textfile
from activities.tools.workspace import ToolError, Workspace
from sklo.batches.items import artifact_paths
from sklo.history.messages import Message
from sklo.store import Store
from sklo.store.snapshots import UNLISTED, Snapshot

_OTHER_FILES_BYTES = 20_000_000
_READ_CLOSELY_CHARS = 250_000
"""In so much of the evidence a number that cites nothing is also found rounded, or in another spelling or unit."""
_SKIMMED_CHARS = 100_000_000
"""Past this, such a number isn't looked for."""
_MOST_PLACED = 200
"""For so many literals the very line is looked up. It is only needed to word a violation."""


class OwnFile(ToolError):
    pass


@dataclass(frozen=True)
class Source:
    """Where a literal stands. Only a line of a file can be cited."""

    path: str | None = None
    line: int | None = None


@dataclass
class Evidence:
    workspace: Workspace
    seconds: float
    said: Sequence[str] = ()
    """The goal, the steps and what people sent."""
    artifacts: Collection[str] = ()
    written: Collection[str] = ()
    baseline: Snapshot | None = None
    """With none, there is no run, and the files are taken as they are."""
    store: Store | None = None
    messages: Callable[[], Iterable[Message]] = tuple
    """The worker's transcript, from the start."""
    _files: dict[str, bool] = field(default_factory=dict)
    _originals: dict[str, Path] = field(default_factory=dict)
    _began: float = field(default_factory=time.monotonic)

    def seconds_left(self) -> float:
        if (left := self._began + self.seconds - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    @cached_property
    def own(self) -> frozenset[str]:
        return frozenset([*self.artifacts, *self.written])

    @cached_property
    def finder(self) -> Finder:
        endings = FILE_ENDINGS | {PurePosixPath(name).suffix[1:].lower() for name in self.workspace.inputs} - {""}
        return Finder(self._is_file, self._is_folder, endings)

    @cached_property
    def given(self) -> Passage:
        """What needs no citation, since it can have none."""
        return Passage("\n".join([*self.said, *self.workspace.inputs, *sorted(self.own)]))

    def original(self, name: str) -> Path:
        """A file that holds what `name` held when the run began."""
        if name not in self._originals:
            self._originals[name] = self._original(name)
        return self._originals[name]

    def _original(self, name: str) -> Path:
        path = self.workspace.resolve(name)
        name = self.workspace.name(path)
        if self.is_copy(name):
            raise OwnFile(f"{name} is a copy or a draft of an artifact, so it is no evidence unless `inputs` names it.")
        if self.workspace.inputs_among([name]):
            return path
        entry = self.baseline.get(name) if self.baseline else None
        if self.store and entry and entry.content and name not in self.artifacts:
            status = path.stat() if path.is_file() else None
            is_untouched = status and entry.signature == (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            return path if is_untouched else self.store.path(entry.content)
        if not path.is_file():
            raise ToolError(f"there is no file {name}.")
        if name in self.own or self.is_new(name):
            raise OwnFile(f"{name} was written in this run, so it is no evidence.")
        return path

    def is_copy(self, name: str) -> bool:
        """An input is none if it is named in full. If a pattern found it, only its name can show that it is one."""
        root = self.workspace.root
        if name in self.workspace.config.inputs or name in self.artifacts:
            return False
        if any(copies.is_backup(name, artifact) for artifact in self.artifacts):
            return True
        with suppress(ToolError, OSError, ValueError):
            if any(copies.is_draft(root / name, root / artifact) for artifact in self.artifacts):
                return not self.workspace.inputs_among([name])
        return False

    def is_new(self, name: str) -> bool:
        """Whether a file is known not to have been there at the start. A run of a batch lists only its own."""
        if not self.baseline or (self.workspace.config.batch and name not in artifact_paths(self.workspace.config)):
            return False
        return self.baseline.covers(name) and UNLISTED.isdisjoint(name.split("/")) and not self.baseline.get(name)

    def lines(self, name: str, numbers: Collection[int]) -> cited_files.CitedFile:
        return cited_files.read(name, textfile.blocks(self.original(name), self.seconds), numbers)

    def search(self, sought: Iterable[Wanted]) -> dict[Wanted, Source]:
        """Where each first stands, leaving out those that stand nowhere."""
        found: dict[Wanted, Source] = {}
        everything, read = set(sought), 0
        wanted = set(everything)
        for name in self._evidence_files(wanted) if wanted else ():
            with suppress(ToolError, OSError):
                habits = None
                for block in textfile.blocks(self.original(name), self.seconds):
                    passage = Passage(block.text, habits := habits or Habits(block.text, name))
                    here = list((held if read < _READ_CLOSELY_CHARS else skimmed)(wanted, passage))
                    found |= dict.fromkeys(here, Source(name))
                    found |= _placed(here[:_MOST_PLACED] if len(found) - len(here) < _MOST_PLACED else [], name, block)
                    read += len(block.text)
                    wanted.difference_update(here)
                    if read >= _SKIMMED_CHARS:
                        wanted = {one for one in wanted if isinstance(one, Literal)}
                    if not wanted:
                        break
            if not wanted:
                break
            self.seconds_left()
        rest = everything - found.keys()
        return found | dict.fromkeys(
            in_results(rest, self.messages(), self.own, self._names_a_copy) if rest else (), Source()
        )

    def _evidence_files(self, wanted: Iterable[Wanted]) -> Iterator[str]:
        """The inputs and the library or, if neither is declared, as many of the other files as are quickly read."""
        yield from self.workspace.inputs
        if self.workspace.config.library:
            yield from library.holders(self.workspace, sorted(one.written for one in wanted), self.seconds)
            return
        room = _OTHER_FILES_BYTES
        for name, size in () if self.workspace.inputs else self._files_at_the_start():
            if name not in self.own and (room := room - size - 4096) > 0:
                with suppress(ToolError, OSError):
                    yield from [] if documents.needs_ocr(self.original(name)) else [name]

    def _files_at_the_start(self) -> Iterator[tuple[str, int]]:
        if self.baseline:
            return ((name, entry.signature[0]) for name, entry in self.baseline.entries.items() if entry.content)
        return ((name, status.st_size) for name, status in self.workspace.walk() if stat.S_ISREG(status.st_mode))

    def _names_a_copy(self, name: str) -> bool:
        try:
            return self.is_copy(self.workspace.name(self.workspace.resolve(name)))
        except ToolError:
            return False

    def _is_file(self, name: str) -> bool:
        if name not in self._files:
            self._files[name] = bool(self.baseline and name in self.baseline.entries)
            with suppress(ToolError, OSError):
                self._files[name] |= self.workspace.resolve(name).is_file()
        return self._files[name]

    def _is_folder(self, name: str) -> bool:
        try:
            return self.workspace.resolve(name).is_dir()
        except (ToolError, OSError):
            return False


def _placed(here: Sequence[Wanted], name: str, block: textfile.Block) -> dict[Wanted, Source]:
    habits = Habits(block.text, name)
    rows = [Passage(row, habits) for row in block.text.split("\n")] if here else []

    def line_of(one: Wanted) -> int | None:
        numbered = list(enumerate(rows, block.line))
        likely = [(number, row) for number, row in numbered if one.written in row.text]
        return next((number for number, row in likely or numbered if any(skimmed([one], row))), None)

    return {one: Source(name, line_of(one)) for one in here}
