"""The runs that are in review. Each takes a read of its history, so one look reads only a few of them."""

import asyncio
import time
from dataclasses import dataclass

from sklo.batches.records import Rows
from sklo.batches.results import rows_in_review
from sklo.client.reviews import InReview, in_review
from sklo.client.runs import Listing, Runs
from sklo.history.events import IN_REVIEW

_AT_ONCE = 16
_FRESH_SECONDS = 10


@dataclass(frozen=True)
class Waiting:
    review: InReview
    scripted: bool
    rows: Rows
    """What it would add to a batch's table, but for the item's name."""
    read_at: float


class Queue:
    def __init__(self) -> None:
        self._known: dict[str, Waiting] = {}

    async def look(self, runs: Runs, *, batch: str = "", run: str = "", watched: str = "") -> tuple[list[Waiting], int]:
        """The runs with doubts, the oldest first, and how many more are still unread. `watched` is read each time."""
        listings = (await runs.list(only_open=True))[::-1]
        self._known = {one.id: self._known[one.id] for one in listings if one.id in self._known}
        asking = [one for one in listings if batch in ("", one.batch) and run in ("", one.id) and self._may_ask(one)]
        ages = {one.id: self._read_at(one, watched) for one in asking}
        stale = [name for name in sorted(ages, key=ages.__getitem__) if ages[name] < time.monotonic() - _FRESH_SECONDS]
        await asyncio.gather(*(self.read(runs, name) for name in stale[:_AT_ONCE]))
        known = [self._known[name] for name in ages if name in self._known]
        return [one for one in known if one.review.doubts], len(ages) - len(known)

    async def read(self, runs: Runs, run: str) -> None:
        began = time.monotonic()
        if not (reader := await runs.read(run)):
            return
        trace = reader.trace
        review = await asyncio.to_thread(in_review, trace, runs.store)
        is_tabled = review.batch and review.doubts
        rows = await asyncio.to_thread(rows_in_review, trace, runs.store) if is_tabled else Rows(run=run)
        if run not in self._known or self._known[run].read_at < began:
            self._known[run] = Waiting(review, bool(trace.prepared and trace.prepared.config.scripted), rows, began)

    def _may_ask(self, listing: Listing) -> bool:
        """While a run takes one answer its headline waits for nothing, and its other doubts stand."""
        return listing.waiting_for == IN_REVIEW or bool((known := self._known.get(listing.id)) and known.review.doubts)

    def _read_at(self, listing: Listing, watched: str) -> float:
        """One whose headline disagrees with what was read counts as stale."""
        if listing.id == watched or not (known := self._known.get(listing.id)):
            return float("-inf")
        is_as_listed = bool(known.review.doubts) == (listing.waiting_for == IN_REVIEW)
        return known.read_at if is_as_listed else known.read_at - _FRESH_SECONDS
