"""The run's library: files that are searched by passage, and needn't all be read.

A worker keeps an index of each library that it has searched. Before every search the index is brought up to date with
the files that the run may see, so it never holds a hidden file, or an old version of one.
"""

import stat
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache

from activities.tools import documents
from activities.tools.documents import Line, Place
from activities.tools.files import textfile
from activities.tools.files.searching import holds_secrets
from activities.tools.library.passages import Passage, cut
from activities.tools.ranking import Index
from activities.tools.workspace import ToolError, Workspace
from sklo.config.inputs import artifact_names, library_roots

__all__ = ["Found", "Passage", "holders", "search"]

MAX_FILES = 50_000
MAX_FILE_CHARS = 20_000_000
_READERS, _READ_AHEAD = 2, 50
_KEPT_INDEXES = 4
_LIKELIEST = 3

Version = tuple[int, int, int]


@dataclass(frozen=True)
class Found:
    passages: list[Passage]
    """The best first."""
    unreadable: dict[str, str]
    """The files that were not searched, and why."""
    unread: int
    """How many more there was no time to read. The next search goes on with them."""


def _files(workspace: Workspace) -> dict[str, Version]:
    """The library as it is now. As among inputs, a name that starts with a dot counts only if it is spelled out."""
    found: dict[str, Version] = {}
    for root in library_roots(workspace.config):
        if workspace.hidden.cover((top := workspace.name(root)) + "/" * root.is_dir()):
            continue
        for name, status in workspace.walk(root) if root.is_dir() else [(top, root.stat())]:
            if stat.S_ISREG(status.st_mode) and "/." not in name[len(top) :]:
                found[name] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if len(found) > MAX_FILES:
            raise ToolError(f"The library has more than {MAX_FILES:,} files, the limit. Narrow `library`.")
    for name in artifact_names(workspace.config):
        found.pop(name, None)
    return found


def search(workspace: Workspace, query: str, most: int, seconds: float) -> Found:
    with _updated(workspace, seconds) as (shelf, unread):
        passages = [shelf.passage(number) for number in shelf.index.search(query, most)]
        return Found(passages, {name: file.problem for name, file in shelf.files.items() if file.problem}, unread)


def holders(workspace: Workspace, values: Iterable[str], seconds: float) -> list[str]:
    """The files that are likeliest to hold these values."""
    with _updated(workspace, seconds) as (shelf, _):
        numbers = (number for value in values for number in shelf.index.search(value, _LIKELIEST))
        return list(dict.fromkeys(shelf.starts[number][0] for number in numbers))


@contextmanager
def _updated(workspace: Workspace, seconds: float) -> Iterator[tuple["_Shelf", int]]:
    config, deadline = workspace.config, time.monotonic() + seconds
    shelf = _shelf(workspace.root, config.library, config.hidden)
    with shelf.lock:  # Whoever holds it began earlier, and reads for no longer than its own time.
        yield shelf, shelf.update(workspace, deadline)


@dataclass(frozen=True)
class _File:
    version: Version
    numbers: range = range(0)
    """Its passages in the index."""
    scanned: dict[int, Place] = field(default_factory=dict)
    problem: str = ""


@dataclass
class _Shelf:
    index: Index = field(default_factory=Index)
    files: dict[str, _File] = field(default_factory=dict)
    starts: dict[int, tuple[str, int]] = field(default_factory=dict)
    """Each passage's file and first line."""
    lock: threading.Lock = field(default_factory=threading.Lock)

    def update(self, workspace: Workspace, deadline: float) -> int:
        """How many files are left when the time is up."""
        now = _files(workspace)
        for name in [name for name, file in self.files.items() if now.get(name) != file.version]:
            self.index.remove(numbers := self.files.pop(name).numbers)
            for number in numbers:
                del self.starts[number]
        smallest_first = sorted(now.keys() - self.files.keys(), key=lambda name: (now[name][0], name))
        for name, lines in _read(workspace, smallest_first, deadline):
            if isinstance(lines, Exception):
                self.files[name] = _File(now[name], problem=str(lines))
                continue
            passages = list(cut(name, [workspace.credentials.mask(line.text) for line in lines]))
            numbers = self.index.add(("\n".join(passage.lines) for passage in passages), name.rpartition(".")[0])
            self.starts.update(zip(numbers, ((name, passage.first) for passage in passages), strict=True))
            scanned = {n: line.place for n, line in enumerate(lines, 1) if line.place.confidence is not None}
            self.files[name] = _File(now[name], numbers, scanned)
        return len(now) - len(self.files)

    def passage(self, number: int) -> Passage:
        name, first = self.starts[number]
        return Passage(name, first, tuple(self.index.text(number).split("\n")), self.files[name].scanned)


@lru_cache(_KEPT_INDEXES)
def _shelf(*key: object) -> _Shelf:
    return _Shelf()


def _read(workspace: Workspace, names: list[str], deadline: float) -> Iterator[tuple[str, list[Line] | Exception]]:
    """The lines of as many files as there is time for. Some are converted while the last ones are indexed."""

    def read(name: str) -> list[Line] | Exception | None:
        try:
            return _lines(workspace, name, seconds) if (seconds := deadline - time.monotonic()) > 0 else None
        except (ToolError, OSError) as error:
            return error if time.monotonic() < deadline else None

    with ThreadPoolExecutor(_READERS) as pool:
        for batch in (names[start : start + _READ_AHEAD] for start in range(0, len(names), _READ_AHEAD)):
            found = zip(batch, pool.map(read, batch), strict=True)
            yield from ((name, lines) for name, lines in found if lines is not None)


def _lines(workspace: Workspace, name: str, seconds: float) -> list[Line]:
    if holds_secrets(workspace, name):
        raise ToolError(f"{name} holds secrets.")
    if documents.format_of(workspace.root / name):
        return documents.lines_of(workspace.root / name, seconds)
    texts, size = [], 0
    for block in textfile.blocks(workspace.root / name, seconds):
        if (size := size + len(block.text)) > MAX_FILE_CHARS:
            raise ToolError(f"{name} has more than {MAX_FILE_CHARS:,} characters. Use search_files or a query on it.")
        texts.append(block.text)
    return list(map(Line, "".join(texts).split("\n")))
