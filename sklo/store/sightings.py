"""Fingerprints of files as the worker last saw them. A call stores only what it adds, so the space stays linear."""

from functools import cached_property

from pydantic import Field

from sklo.history.state import FILES_REMEMBERED
from sklo.record import Record, Ref
from sklo.store.objects import Store

_LONGEST_CHAIN = 100
FORGOTTEN = ""


class Seen(Record):
    files: dict[str, str] = Field(default_factory=dict)
    """A fingerprint of each file, the most recently seen last."""
    earlier: Ref | None = None
    """The record that this one adds to."""
    depth: int | None = None
    """How many records lie behind it."""


class Sightings:
    """What had been seen at `head`, what was `opened` since, and what one call adds to that."""

    def __init__(self, store: Store, head: Ref | None, opened: dict[str, str] | None = None) -> None:
        self._store, self._head = store, head
        self._added = dict(opened or {})

    def get(self, name: str) -> str | None:
        return (self._added if name in self._added else self._known).get(name) or None

    def note(self, name: str, fingerprint: str) -> None:
        self._added[name] = fingerprint

    def save(self) -> Ref | None:
        """The new head, if anything was noted."""
        if not self._added:
            return None
        depth = (self._store.load(Seen, self._head).depth or 0) + 1 if self._head else 0
        if 0 < depth < _LONGEST_CHAIN:
            return self._store.save(Seen(files=self._added, earlier=self._head, depth=depth))
        return self._store.save(Seen(files=_folded([self._known, self._added])))

    @cached_property
    def _known(self) -> dict[str, str]:
        layers, cursor = [], self._head
        while cursor:
            layers.append((record := self._store.load(Seen, cursor)).files)
            cursor = record.earlier
        return _folded(layers[::-1])


def _folded(layers: list[dict[str, str]]) -> dict[str, str]:
    files: dict[str, str] = {}
    for layer in layers:
        for name, fingerprint in layer.items():
            files.pop(name, None)
            if fingerprint != FORGOTTEN:
                files[name] = fingerprint
    return dict(list(files.items())[-FILES_REMEMBERED:])
