"""Heartbeats on a timer, so that a silent model looks alive and a dead worker is noticed within seconds."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from temporalio import activity

from sklo.history.rounds import Progress

TICK_SECONDS = 0.25
_TICKS_IN_A_TIMEOUT = 16
_QUIET_TICKS = 4


class _Heartbeat:
    def __init__(self) -> None:
        self.progress: Callable[[], Progress | None] = lambda: None
        self._last: Progress | None = None
        self._ticks = 0
        timeout = activity.info().heartbeat_timeout
        self._seconds = timeout.total_seconds() / _TICKS_IN_A_TIMEOUT if timeout else TICK_SECONDS
        self.timer = asyncio.get_running_loop().call_later(self._seconds, self._tick)

    def _tick(self) -> None:
        self.timer = asyncio.get_running_loop().call_later(self._seconds, self._tick)
        progress, self._ticks = self.progress(), self._ticks + 1
        if progress != self._last or self._ticks % _QUIET_TICKS == 0:
            self._last = progress
            activity.heartbeat(*filter(None, [progress]))


_current: ContextVar[_Heartbeat] = ContextVar("heartbeat")


@contextmanager
def beating() -> Iterator[None]:
    _current.set(heartbeat := _Heartbeat())
    try:
        yield
    finally:
        heartbeat.timer.cancel()


def report_progress(progress: Callable[[], Progress]) -> None:
    """Has this activity's heartbeats carry whatever `progress` gives at the time."""
    if heartbeat := _current.get(None):
        heartbeat.progress = progress
