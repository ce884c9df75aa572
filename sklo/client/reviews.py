"""Finding doubts and answering them. The CLI, the Board and the Python API all act through this."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from pydantic import JsonValue

from sklo import jsontext
from sklo.client.runs import AlreadyOpen, Runs, sender
from sklo.config.credentials import Credentials
from sklo.errors import SkloError
from sklo.history import events as ev
from sklo.history.review import Doubt, Review, Reviewed
from sklo.history.setup import Setup
from sklo.record import Record
from sklo.review.taking import Reviewing
from sklo.store import Store
from sklo.trace.projection import Trace
from sklo.trace.reader import RunReader
from sklo.trace.report import ending

MAX_REVIEW_BYTES = 200_000
_PATIENCE_SECONDS = 20
"""For a run that is busy with the answer before."""


class InReview(Record):
    run: str
    goal: str
    batch: str | None = None
    doubts: tuple[Doubt, ...]


async def queue(runs: Runs, batch: str | None = None) -> list[InReview]:
    """The runs that have doubts, of one batch or of all, the oldest first."""
    waiting = (run for run in await runs.list(only_open=True) if run.waiting_for == ev.IN_REVIEW)
    readers = [await runs.read(run.id) for run in waiting if batch in (None, run.batch)]
    return [found for reader in readers[::-1] if reader and (found := in_review(reader.trace, runs.store)).doubts]


def in_review(trace: Trace, store: Store) -> InReview:
    """An answer counts once it is in history, even if no worker has seen it."""
    headline, reviewing = ev.Headline.of(trace.input), _waiting(trace, store)
    doubts = tuple(reviewing.doubts) if reviewing else ()
    return InReview(run=trace.id, goal=headline.goal, batch=headline.batch, doubts=doubts)


async def answer(
    runs: Runs,
    reader: RunReader,
    values: Mapping[str, JsonValue],
    *,
    accept: bool = False,
    typed: bool = False,
    corrects: bool = True,
) -> list[Reviewed]:
    """Answers doubts or corrects values, by address. SkloError says why nothing was taken, and the run is as it was.

    With `typed`, each value is a person's text: JSON where that meets the contract, and otherwise the text itself.
    Without `corrects`, a value that another person has given stands.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        trace = await reader.refresh()
        waiting = _waiting(trace, runs.store)
        if not (reviewing := waiting if waiting and waiting.doubts else _ended(trace, runs.store)):
            await asyncio.sleep(0.3)
            continue
        given = {address: _read(reviewing, address, str(text)) if typed else text for address, text in values.items()}
        doubted = {doubt.address for doubt in reviewing.doubts}
        # Two people who answer one doubt mean to answer it, and neither means to correct the other.
        is_correction = corrects and not any(reviewing.spot(address).address in doubted for address in given)
        review = _fit_to_send(Review(values=given, accept=accept, corrects=is_correction, sender=sender()), reviewing)
        taken = reviewing.take(review)
        if reviewing is waiting:
            await _signal(runs, reader, review, reviewing)
            return taken
        with suppress(AlreadyOpen):  # Someone else has just corrected it too.
            await runs.reopen(reader, review)
            return taken
    raise SkloError(
        f"{reader.trace.id} is at work and has no doubt now. Wait for it with `sklo wait {reader.trace.id}`."
    )


async def _signal(runs: Runs, reader: RunReader, review: Review, before: Reviewing) -> None:
    """History puts two answers in order, so the later sender can be told even with no worker up."""
    seen = len(reader.trace.events)
    payload = review.model_dump(mode="json", exclude={"sender"}) | {"by": review.sender}
    await runs.client.get_workflow_handle(reader.trace.id).signal("review", payload)
    sent = [event.review for event in (await reader.refresh()).events[seen:] if isinstance(event, ev.SignalReceived)]
    for earlier in sent[: sent.index(review)] if review in sent else ():
        before = _after(before, earlier)
    before.take(review)


def _waiting(trace: Trace, store: Store) -> Reviewing | None:
    unseen: list[Review | None] = []
    for event in reversed(trace.events):
        if isinstance(event, ev.ReviewRequested):
            reviewing = Reviewing(store, _setup(trace, store), event.files, event.doubts, trace.reviewed)
            for review in reversed(unseen):
                reviewing = _after(reviewing, review)
            return reviewing
        if isinstance(event, ev.SignalReceived):
            unseen.append(event.review)
        elif not isinstance(event, ev.Warned):
            break
    return None


def _after(reviewing: Reviewing, review: Review | None) -> Reviewing:
    with suppress(SkloError):  # The run will refuse it too.
        taken = reviewing.take(review) if review else []
        left = [doubt for doubt in reviewing.doubts if not any(one.settles(doubt) for one in taken)]
        return replace(reviewing, doubts=left, answers=[*reviewing.answers, *taken])
    return reviewing


def _ended(trace: Trace, store: Store) -> Reviewing | None:
    """A run that a person's own value has failed can be corrected too."""
    if not (end := ending(trace)):
        return None
    checks = [event for event in trace.events if isinstance(event, ev.AssertionsChecked) and event.artifacts]
    if not (trace.prepared and checks and (end.status == "completed" or (end.status == "failed" and trace.reviewed))):
        cure = "It has no artifact." if end.status == "completed" else f"`sklo retry {trace.id}` resumes it."
        raise SkloError(f"The run {trace.id} is {end.status}, and has no value to review. {cure}")
    setup, planned = _setup(trace, store), trace.last_state().contracts
    files = [
        found.reviewable(setup.config.artifact(found.path, planned), trace.values.get(found.path))
        for found in checks[-1].artifacts
    ]
    return Reviewing(store, setup, files, (), trace.reviewed)


def _setup(trace: Trace, store: Store) -> Setup:
    assert trace.prepared
    return store.load(Setup, trace.prepared.setup)


def _read(reviewing: Reviewing, address: str, text: str) -> JsonValue:
    try:
        parsed = jsontext.parse(text)
    except ValueError:
        return text
    for value in (parsed, text):
        with suppress(SkloError):
            reviewing.take(Review(values={address: value}, corrects=True))
            return value
    return parsed


def _fit_to_send(review: Review, reviewing: Reviewing) -> Review:
    written = review.model_dump_json()
    if len(written.encode()) > MAX_REVIEW_BYTES:
        raise SkloError(f"A review has at most {MAX_REVIEW_BYTES // 1000} KB. Send fewer values at once.")
    if Credentials.of(reviewing.setup.config).mask(written) != written:
        raise SkloError("A value holds a configured credential, and it would be recorded. Take it out.")
    return review
