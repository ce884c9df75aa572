"""Syncs new objects side by side and in the background, since a disk takes as long for many as for one."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from pathlib import Path

from sklo.atomic import sync

_threads = ThreadPoolExecutor(16, thread_name_prefix="sync")
_begun: ContextVar[list[Future[None]]] = ContextVar("syncs")
_put_off: ContextVar[list[str]] = ContextVar("put off")
_MOST_ONE_BY_ONE = 500


def make_durable(path: Path) -> None:
    """Syncs a file and its name: now, or inside `together` by the end of that block."""
    if (later := _put_off.get(None)) is not None:
        later.append(str(path))
        return
    if (begun := _begun.get(None)) is not None:
        begun.append(_threads.submit(_sync_with_name, path))
    else:
        _sync_with_name(path)


def _sync_with_name(path: Path) -> None:
    sync(path)
    sync(path.parent)


@contextmanager
def in_bulk() -> Iterator[None]:
    """Puts off syncing until the block ends. For many files, one sync of the whole disk is far quicker."""
    paths: list[str] = []
    token = _put_off.set(paths)
    try:
        yield
    finally:
        _put_off.reset(token)
    if len(paths) > _MOST_ONE_BY_ONE:
        os.sync()
    else:
        for path in paths:
            make_durable(Path(path))


def catch_up() -> None:
    """Blocks until all that the current block has stored is on disk."""
    for future in _begun.get(()):
        future.result()


@asynccontextmanager
async def together() -> AsyncIterator[None]:
    token = _begun.set([])
    try:
        yield
        if all(future.done() for future in _begun.get()):
            catch_up()
        else:
            await asyncio.to_thread(catch_up)
    finally:
        _begun.reset(token)
