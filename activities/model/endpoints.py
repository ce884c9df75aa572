"""A line in front of each model server, so that many runs don't swamp one."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from sklo.proxies import is_loopback


class Line:
    """First come, first served. Each request brings its own run's limit on how many may be in flight."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[asyncio.Event, int]] = deque()
        self._in_flight = 0

    @asynccontextmanager
    async def turn(self, limit: int) -> AsyncIterator[None]:
        admitted = asyncio.Event()
        self._waiting.append((admitted, limit))
        self._admit()
        try:
            await admitted.wait()
            yield
        finally:
            if admitted.is_set():
                self._in_flight -= 1
            else:
                self._waiting.remove((admitted, limit))
            self._admit()

    def _admit(self) -> None:
        while self._waiting and self._in_flight < self._waiting[0][1]:
            self._in_flight += 1
            self._waiting.popleft()[0].set()


class Lines:
    """One line for each host and port, whichever of a server's protocols a run speaks."""

    def __init__(self) -> None:
        self._lines: dict[tuple[str | None, int | None], Line] = defaultdict(Line)

    def __getitem__(self, endpoint: str) -> Line:
        url = urlsplit(endpoint)
        return self._lines["127.0.0.1" if is_loopback(endpoint) else url.hostname, url.port]
