"""Transcripts as hash-linked chains of messages, so that adding one costs the same however long they are."""

import threading
from collections.abc import Iterable

from cachetools import LRUCache

from sklo.history.messages import Message
from sklo.record import Record, Ref
from sklo.store.objects import Store

Chain = tuple[tuple[Ref, Message], ...]
_CACHED_CHAINS = 256


class Link(Record):
    parent: Ref | None = None
    message: Message


class Transcripts:
    """Reads and extends chains, and keeps the resolved ones that were used last."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._chains: LRUCache[Ref, Chain] = LRUCache(_CACHED_CHAINS)
        self._lock = threading.Lock()

    def read(self, head: Ref | None) -> Chain:
        missing: list[tuple[Ref, Message]] = []
        cursor, known = head, None
        while cursor and (known := self._recall(cursor)) is None:
            link = self._store.load(Link, cursor)
            missing.append((cursor, link.message))
            cursor = link.parent
        if not missing:
            return known or ()
        return self._remember((*(known or ()), *reversed(missing)), instead_of=cursor)

    def extend(self, head: Ref | None, messages: Iterable[Message]) -> Chain:
        chain = self.read(head)
        for message in messages:
            if message.attachment:
                content = message.content + self._store.get(message.attachment).decode()
                message = message.model_copy(update={"content": content, "attachment": None})
            link = Link(parent=chain[-1][0] if chain else None, message=message)
            chain = (*chain, (self._store.save(link), message))
        return self._remember(chain, instead_of=head) if chain else ()

    def forget(self, head: Ref | None) -> None:
        with self._lock:
            self._chains.pop(head or "", None)

    def _recall(self, head: Ref) -> Chain | None:
        with self._lock:
            return self._chains.get(head)

    def _remember(self, chain: Chain, instead_of: Ref | None) -> Chain:
        with self._lock:
            self._chains.pop(instead_of or "", None)
            self._chains[chain[-1][0]] = chain
        return chain
