"""Runs from Python, on the client that the commands use."""

import asyncio
import atexit
import logging
import os
import threading
import time
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import JsonValue
from pydantic_core import PydanticSerializationError, to_jsonable_python

from sklo import settings
from sklo.client import launch, reviews
from sklo.client.runs import Listing, Runs
from sklo.config import RunConfig
from sklo.errors import SkloError
from sklo.record import JsonObject
from sklo.services.notices import Notices
from sklo.trace.bodies import Bodies
from sklo.trace.reader import RunReader
from sklo.trace.report import Report, awaited, ending, is_in_review

T = TypeVar("T")
RunFile = str | os.PathLike[str] | None

log = logging.getLogger("sklo")

_POLL_SECONDS = 0.2


def run(
    run_file: RunFile = None,
    /,
    *,
    id: str | None = None,
    timeout: float | None = None,
    until_waiting: bool = False,
    **keys: Any,
) -> Report:
    """Starts a run as `sklo run` would, and blocks until it ends or has a doubt. See `Client.start` and `Run.wait`.

    A run that fails is reported, not raised. SkloError means that it could not be started or followed.
    """
    config = _config(run_file, keys)

    async def see_through() -> Report:
        started = await _start(config, id)
        return await started.wait(timeout=timeout, until_waiting=until_waiting)

    return _block_on(see_through())


@asynccontextmanager
async def connect() -> AsyncIterator["Client"]:
    """A client, after starting whatever is missing of the embedded services. They and the runs outlive it."""
    yield Client(await launch.connect_with_worker(None, _Logged()))


class Client:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs

    async def start(self, run_file: RunFile = None, /, *, id: str | None = None, **keys: Any) -> "Run":
        """Starts a run. Keywords are the run file's keys and outrank it; `model` names the worker's model."""
        return await _start(_config(run_file, keys), id)

    async def get(self, id: str) -> "Run":
        """The run that an id, a unique prefix or `last` names."""
        return Run(self._runs, await self._runs.open(id))

    async def list(self) -> list[Listing]:
        """Every run, the newest first."""
        return await self._runs.list()


class Run:
    def __init__(self, runs: Runs, reader: RunReader) -> None:
        self._runs, self._reader = runs, reader
        self.id = reader.trace.id

    def __repr__(self) -> str:
        return f"<sklo.Run {self.id}>"

    async def report(self) -> Report:
        """Where the run stands now."""
        await self._reader.refresh()
        return self._runs.report(self._reader)

    async def wait(self, *, timeout: float | None = None, until_waiting: bool = False) -> Report:
        """The report when the run ends or has a doubt, or with `until_waiting` whenever it needs a person.

        After `timeout` seconds it is the report of a run that is still open, and that goes on.
        """
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        trace = await self._reader.refresh()
        while not (
            ending(trace) or is_in_review(trace) or (until_waiting and awaited(trace)) or time.monotonic() >= deadline
        ):
            await asyncio.sleep(_POLL_SECONDS)
            trace = await self._runs.refresh(self._reader, log.warning, deadline)
        return self._runs.report(self._reader)

    async def events(self) -> AsyncIterator[JsonObject]:
        """Each event from the first to the last, as `sklo watch --json` prints it."""
        bodies, seen = Bodies(self._runs.store), 0
        while True:
            trace = await self._runs.refresh(self._reader, log.warning)
            ended = ending(trace)
            if trace.prepared or ended:  # Until then the first event is not whole.
                news, seen = trace.events[seen:], len(trace.events)
                for event in news:
                    yield bodies.expand(event)
            if ended:
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def signal(self, name: str, message: str | None = None) -> None:
        """Grants a signal. One that is sent early is kept."""
        await self._runs.decide_signal(await self._reader.refresh(), name, granted=True, message=message)

    async def reject(self, name: str, message: str | None = None) -> None:
        """Refuses a signal, which fails the run that needs it."""
        await self._runs.decide_signal(await self._reader.refresh(), name, granted=False, message=message)

    async def approve(self, call_id: str | None = None, message: str | None = None) -> None:
        """Lets the held call run. With `call_id`, only if it is that one."""
        await self._runs.decide_call(await self._reader.refresh(), call_id, approved=True, message=message)

    async def deny(self, call_id: str | None = None, message: str | None = None) -> None:
        """Refuses the held call. The run goes on, and the model is told."""
        await self._runs.decide_call(await self._reader.refresh(), call_id, approved=False, message=message)

    async def review(self, values: Mapping[str, JsonValue] | None = None, *, accept: bool = False) -> None:
        """Answers doubts by address, such as {"/total": 120.5}, or corrects a completed run's values.

        `accept` takes the first candidate of each doubt that is left. A value that the contract refuses is an error.
        """
        await reviews.answer(self._runs, self._reader, values or {}, accept=accept)

    async def say(self, text: str) -> None:
        """Gives the worker a message at its next round."""
        await self._runs.say(await self._reader.refresh(), text)

    async def cancel(self) -> None:
        """Asks the run to stop. `wait` returns once it has."""
        await self._runs.cancel(await self._reader.refresh())

    async def retry(self) -> None:
        """Resumes a failed or cancelled run after its last finished call, with a fresh budget."""
        if prepared := (await self._reader.refresh()).prepared:
            await launch.bring_back(prepared.config, _Logged())
        await self._runs.retry(self._reader)


class _Logged(Notices):
    def tell(self, text: str) -> None:
        log.info(text)


def _config(run_file: RunFile, keys: dict[str, Any]) -> RunConfig:
    try:
        given = to_jsonable_python({key: value for key, value in keys.items() if value is not None})
    except PydanticSerializationError as error:
        raise SkloError(f"A keyword holds what no run file could: {error}. Use text, numbers, lists, dicts.") from None
    if "model" in given:
        model = {"roles": {"worker": {"model": given.pop("model")}}}
        given = settings.merge(given, model)
    from_file = {} if run_file is None else settings.run_file(Path(run_file))
    return settings.resolve(from_file, settings.anchored(given, Path.cwd()))


async def _start(config: RunConfig, run_id: str | None) -> Run:
    ready, run_id = await launch.start(config, run_id, _Logged())
    for warning in ready.warnings:
        log.warning(warning)
    return Run(ready.runs, await ready.runs.open(run_id))


@cache
def _own_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="sklo", daemon=True).start()
    return loop


def _block_on(work: Coroutine[None, None, T]) -> T:
    """On a loop of its own, since the caller may be inside one, as a notebook is."""
    future = asyncio.run_coroutine_threadsafe(work, _own_loop())
    try:
        return future.result()
    finally:
        future.cancel()


# A native thread of Temporal's that is still handing over its last answer aborts an interpreter that shuts down.
atexit.register(time.sleep, 0.05)
