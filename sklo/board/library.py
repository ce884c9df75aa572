"""The runs that the Board has open, so that each look at one reads only what is new in its history."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from cachetools import LRUCache
from temporalio.service import RPCError, RPCStatusCode

from sklo.board.queue import Queue
from sklo.board.view import RunView
from sklo.client.runs import NoSuchRun, Runs
from sklo.trace.projection import Trace
from sklo.trace.reader import RunReader

_MOST_OPEN = 12


@dataclass
class _Open:
    reader: RunReader
    view: RunView
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Library:
    def __init__(self) -> None:
        self._runs: Runs | None = None
        self._open: LRUCache[str, _Open] = LRUCache(_MOST_OPEN)
        self.queue = Queue()

    async def runs(self) -> Runs:
        """Connects on first use, so that the Board starts before Temporal does and can say that it is missing."""
        self._runs = self._runs or await Runs.connect()
        return self._runs

    @asynccontextmanager
    async def view(self, name: str) -> AsyncIterator[RunView]:
        """The run as it is now. It stays so until the block ends, so a thread may read it."""
        runs = await self.runs()
        if not (entry := self._open.get(name)):
            reader = await runs.open(name)
            entry = self._open.setdefault(reader.trace.id, _Open(reader, RunView(reader.trace, runs.store)))
        async with entry.lock:
            if (trace := await self._refresh(entry.reader)) is not entry.view.trace:
                entry.view = RunView(trace, runs.store)
            entry.view.update(entry.reader.live)
            yield entry.view

    async def reader(self, name: str) -> RunReader:
        async with self.view(name) as view:
            return self._open[view.trace.id].reader

    async def _refresh(self, reader: RunReader) -> Trace:
        try:
            return await reader.refresh()
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            self._open.pop(reader.trace.id, None)
            raise NoSuchRun(f"The run {reader.trace.id!r} has been deleted.") from None
