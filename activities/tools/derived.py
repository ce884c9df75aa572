"""What is made of a file, such as a document's text, and kept until the file changes."""

import tempfile
import threading
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Generic, Protocol, TypeVar


class Scratch:
    """A private temporary file, which is there for as long as this object is."""

    def __init__(self) -> None:
        with tempfile.NamedTemporaryFile(prefix="sklo-", delete=False) as file:
            self.path = Path(file.name)
        weakref.finalize(self, self.path.unlink, missing_ok=True)


class _OnDisk(Protocol):
    @property
    def path(self) -> Path: ...


Made = TypeVar("Made", bound=_OnDisk)


@dataclass
class _Slot(Generic[Made]):
    made: Made | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class Derived(Generic[Made]):
    """Keeps the last `most` things made. Calls that ask for the same thing at once make it once."""

    def __init__(self, most: int) -> None:
        self._slot: Callable[..., _Slot[Made]] = lru_cache(most)(lambda *key: _Slot())

    def get(self, source: Path, how: Hashable, make: Callable[[], Made]) -> Made:
        status = source.stat()
        slot = self._slot(source, how, status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
        with slot.lock:
            if slot.made is None or not slot.made.path.exists():  # The system may clear out temporary files.
                slot.made = make()
            return slot.made
