"""The Board's answers about results: the queue of doubts, and a batch with its table."""

import asyncio
import base64

from starlette.requests import Request

from sklo.batches.batches import Batch, open_batch
from sklo.batches.collecting import content, stored_rows
from sklo.board.library import Library
from sklo.board.results import Results, table_page
from sklo.board.view import Json
from sklo.errors import SkloError

_MOST_DOUBTS = 300


class Reviewing:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._last: tuple[Batch, Results] | None = None

    async def queue(self, request: Request) -> Json:
        scope = {name: request.query_params.get(name, "") for name in ("batch", "run", "watched")}
        waiting, unread = await self._library.queue.look(await self._library.runs(), **scope)
        doubts = [(one, doubt) for one in waiting for doubt in one.review.doubts]
        listed = [
            doubt.model_dump(mode="json") | one.review.model_dump(exclude={"doubts"}) | {"scripted": one.scripted}
            for one, doubt in doubts[:_MOST_DOUBTS]
        ]
        return {"doubts": listed, "total": len(doubts), "unread": unread}

    async def batch(self, request: Request) -> Json:
        batch, _ = await self._open(request)
        return (await batch.report()).model_dump(mode="json")

    async def table(self, request: Request) -> Json:
        batch, results = await self._open(request)
        plan, ended = await batch.results()
        waiting, unread = await self._library.queue.look(batch.runs, batch=batch.id)
        shown = await asyncio.to_thread(lambda: table_page(results.rows(plan, ended, waiting), request.query_params))
        return shown | {"unread": unread}

    async def download(self, request: Request) -> Json:
        """The file that `--collect` writes."""
        if (ending := request.query_params.get("ending", "")) not in (".csv", ".xlsx"):
            raise SkloError("A table downloads as .csv or .xlsx.")
        batch, _ = await self._open(request)
        plan, ended = await batch.results()
        try:
            made = await asyncio.to_thread(lambda: content(ending, stored_rows(batch.runs.store, plan, ended)))
        except ValueError as error:
            raise SkloError(f"A workbook can't hold this table: {error}. Download it as CSV.") from None
        return {"base64": base64.b64encode(made).decode()}

    async def _open(self, request: Request) -> tuple[Batch, Results]:
        """The one that is being watched stays open, so that only what is new of it is read."""
        name, last = request.query_params.get("id", ""), self._last
        if not last or last[0].id != name:
            batch = await open_batch(await self._library.runs(), name)
            last = self._last = last if last and last[0].id == batch.id else (batch, Results(batch.runs.store))
        return last
