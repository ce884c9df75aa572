"""Evidence is all that the worker didn't write: files as they were at the start, people's words, and tool results."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from activities.evidence.citations import FILE_ENDINGS, Finder
from activities.evidence.literals import Literal, Passage
from activities.tools.files import textfile
from activities.tools.workspace import ToolError, Workspace
from sklo import jsontext
from sklo.batches.items import artifact_paths
from sklo.history.messages import Message
from sklo.store import Store
from sklo.store.snapshots import UNLISTED, Snapshot

_OTHER_FILES_BYTES = 20_000_000
_LINE_CHARS = 1 << 17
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
    store: Store
    seconds: float
    said: Sequence[str] = ()
    """The goal, the steps and what people sent."""
    artifacts: Collection[str] = ()
    written: Collection[str] = ()
    baseline: Snapshot | None = None
    messages: Callable[[], Iterable[Message]] = tuple
    """The worker's transcript, from the start."""
    _files: dict[str, bool] = field(default_factory=dict)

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
        path = self.workspace.resolve(name)
        name = self.workspace.name(path)
        if self.workspace.inputs_among([name]):
            return path
        entry = self.baseline.get(name) if self.baseline else None
        if entry and entry.content and name not in self.artifacts:
            status = path.stat() if path.is_file() else None
            is_untouched = status and entry.signature == (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            return path if is_untouched else self.store.path(entry.content)
        if not path.is_file():
            raise ToolError(f"there is no file {name}.")
        if name in self.own or self.is_new(name):
            raise OwnFile(f"{name} was written in this run, so it is no evidence.")
        return path

    def is_new(self, name: str) -> bool:
        """Whether a file is known not to have been there at the start. A run of a batch lists only its own."""
        if not self.baseline or (self.workspace.config.batch and name not in artifact_paths(self.workspace.config)):
            return False
        return self.baseline.covers(name) and UNLISTED.isdisjoint(name.split("/")) and not self.baseline.get(name)

    def lines(self, name: str, numbers: Collection[int]) -> tuple[dict[int, str], int]:
        """Those of these lines that a file has, and how many it has. It is read once."""
        found: dict[int, str] = {}
        total = 0
        for block in textfile.blocks(self.original(name), self.seconds):
            for total, text in enumerate(block.text.removesuffix("\n").split("\n"), block.line):
                if total in numbers:
                    found[total] = (found.get(total, "") + text)[:_LINE_CHARS]
        return found, total

    def search(self, literals: Iterable[Literal]) -> dict[Literal, Source]:
        """Where each literal first stands, leaving out those that stand nowhere."""
        found: dict[Literal, Source] = {}
        wanted, deadline = set(literals), time.monotonic() + self.seconds
        for name in self._evidence_files() if wanted else ():
            with suppress(ToolError, OSError):
                for block in textfile.blocks(self.original(name), self.seconds):
                    found |= _placed(wanted, name, block, len(found) < _MOST_PLACED)
                    if not (wanted := wanted - found.keys()):
                        return found
            if time.monotonic() > deadline:
                raise TimeoutError
        return found | dict.fromkeys(self._in_results(wanted) if wanted else (), Source())

    def _evidence_files(self) -> Iterator[str]:
        """The inputs, then as many of the other files as are quickly read."""
        yield from self.workspace.inputs
        room = _OTHER_FILES_BYTES
        for name, entry in self.baseline.entries.items() if self.baseline else ():
            if entry.content and name not in self.own and (room := room - entry.signature[0] - 4096) > 0:
                yield name

    def _in_results(self, wanted: set[Literal]) -> Iterator[Literal]:
        """A value that the model itself put into a call is no evidence when it comes back."""
        of_own_files: set[str] = set()
        for message in self.messages():
            for call in message.calls or ():
                arguments = Passage("\n".join(map(_as_text, call.arguments.values())))
                wanted = {literal for literal in wanted if not arguments.holds(literal)}
                if str(call.arguments.get("path")) in self.own:
                    of_own_files.add(call.id)
            if message.role == "tool" and message.call_id not in of_own_files:
                held = set(filter(Passage(message.content).holds, wanted))
                wanted -= held
                yield from held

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


def _placed(wanted: set[Literal], name: str, block: textfile.Block, with_lines: bool) -> dict[Literal, Source]:
    held = list(filter(Passage(block.text).holds, wanted))
    found = dict.fromkeys(held, Source(name))
    rows = list(map(Passage, block.text.split("\n"))) if held and with_lines else []
    for literal in held[:_MOST_PLACED] if rows else ():
        found[literal] = Source(name, next((n for n, row in enumerate(rows, block.line) if row.holds(literal)), None))
    return found


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else jsontext.compact(value)
