"""The exact bytes of provider requests, in linear space.

A request is stored as what it adds to the one before it. A long message stands there as a reference to its link in
the transcript, so that its text is stored once. Reading a request back needs no provider code.
"""

import threading

from cachetools import LRUCache

from sklo.errors import RunError
from sklo.jsontext import compact
from sklo.record import Record, Ref
from sklo.store.objects import Store, digest
from sklo.store.transcripts import Chain, Link

_CACHED_CHARS = 48_000_000
_WORTH_QUOTING = 200
_RECENT_MESSAGES = 80


class Quote(Record):
    """The content of a message, escaped as the inside of a JSON string."""

    link: Ref


class StoredRequest(Record):
    base: Ref | None = None
    keep: int = 0
    """How many characters of the base it starts with."""
    add: tuple[str | Quote, ...]
    sha256: str
    """Of the bytes that were sent."""


class Requests:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._bodies: LRUCache[Ref, str] = LRUCache(_CACHED_CHARS, lambda body: min(len(body), _CACHED_CHARS))
        self._lock = threading.Lock()

    def save(self, body: str, base: Ref | None, chain: Chain) -> Ref:
        keep = shared_prefix(self.read(base), body) if base else 0
        rest = body[keep:]
        pieces: list[str | Quote] = []
        for link, message in reversed(chain[-_RECENT_MESSAGES:]):
            if _WORTH_QUOTING <= len(message.content) <= len(rest):
                before, found, after = rest.rpartition(_escaped(message.content))
                if found:
                    pieces[:0], rest = [Quote(link=link), after], before
        record = StoredRequest(
            base=base if keep else None, keep=keep, add=(rest, *pieces), sha256=digest(body.encode())
        )
        ref = self._store.save(record)
        self._remember(ref, body, instead_of=base)
        return ref

    def read(self, ref: Ref) -> str:
        records: list[StoredRequest] = []
        cursor: Ref | None = ref
        body = None
        while cursor and (body := self._recall(cursor)) is None:
            records.append(self._store.load(StoredRequest, cursor))
            cursor = records[-1].base
        body = body or ""
        for record in reversed(records):
            body = body[: record.keep] + self.added(record)
        if records:
            if digest(body.encode()) != records[0].sha256:
                raise RunError("store_unavailable", f"The stored request {ref} no longer gives the bytes it recorded.")
            self._remember(ref, body, instead_of=cursor)
        return body

    def added(self, record: StoredRequest) -> str:
        """What a request has after the part that it shares with its base."""
        return "".join(
            piece if isinstance(piece, str) else _escaped(self._store.load(Link, piece.link).message.content)
            for piece in record.add
        )

    def forget(self, ref: Ref | None) -> None:
        with self._lock:
            self._bodies.pop(ref or "", None)

    def _recall(self, ref: Ref) -> str | None:
        with self._lock:
            return self._bodies.get(ref)

    def _remember(self, ref: Ref, body: str, instead_of: Ref | None) -> None:
        self.forget(instead_of)
        with self._lock:
            self._bodies[ref] = body


def shared_prefix(old: str, new: str) -> int:
    """How many characters two texts start with in common."""
    low, high = 0, min(len(old), len(new))
    while low < high:
        middle = (low + high + 1) // 2
        if new.startswith(old[low:middle], low):
            low = middle
        else:
            high = middle - 1
    return low


def _escaped(content: str) -> str:
    return compact(content)[1:-1]
