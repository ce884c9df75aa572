"""What the list says of a run besides its headline: whose fork it is, how it ended, and what holds it up."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.enums.v1 import HistoryEventFilterType
from temporalio.api.history.v1 import HistoryEvent
from temporalio.api.workflowservice.v1 import GetWorkflowExecutionHistoryRequest
from temporalio.service import RPCError

from sklo.client.runs import Listing, Runs
from sklo.history.events import ProviderRequest
from sklo.store.journals import Journal
from sklo.text import one_line
from sklo.trace.projection import start_input
from sklo.trace.reader import RunReader
from sklo.trace.report import doing

Json = dict[str, Any]

_NEW_AT_ONCE = 50
"""A long list gets its remarks over several looks, from the top."""
_MOST_FOLLOWED = 20


class Remarks:
    def __init__(self) -> None:
        self._settled: dict[tuple[str, str | None, float | None], Json] = {}
        self._followed: dict[str, RunReader] = {}

    async def on(self, runs: Runs, listings: Sequence[Listing]) -> list[Json]:
        worth_reading = (listing for listing in listings if not listing.batch or listing.status == "failed")
        new = [listing for listing in worth_reading if _edition(listing) not in self._settled][:_NEW_AT_ONCE]
        running = [listing.id for listing in listings if listing.status == "running"][:_MOST_FOLLOWED]
        followed = {name: self._followed.get(name) or RunReader(runs.connection, name) for name in running}
        await asyncio.gather(*(self._settle(runs, listing) for listing in new))
        held_up = dict(zip(followed, await asyncio.gather(*map(_hold_up, followed.values())), strict=True))
        self._followed = followed
        self._settled = {key: self._settled[key] for key in map(_edition, listings) if key in self._settled}
        return [
            self._settled.get(_edition(one), {}) | {"held_up": held_up.get(one.id), "undone": _is_undone(runs, one)}
            for one in listings
        ]

    async def _settle(self, runs: Runs, listing: Listing) -> None:
        remarks: Json = {}
        with suppress(RPCError):  # It has been deleted, or its start is past the retention.
            if listing.status == "failed":
                closed = await _event(runs, listing.id, closing=True)
                remarks["error_message"] = one_line(
                    closed.workflow_execution_failed_event_attributes.failure.message, 600
                )
            started = (await _event(runs, listing.id)).workflow_execution_started_event_attributes
            _, resume = start_input(started.input.payloads)
            if resume and resume.earlier:
                started = (
                    await _event(runs, listing.id, resume.earlier[0])
                ).workflow_execution_started_event_attributes
                _, resume = start_input(started.input.payloads)
            if resume and resume.origin:
                remarks["forked_from"] = resume.origin.model_dump(include={"run", "turn"})
            if resume and resume.continues:
                remarks["continues"] = resume.continues
            is_partial = listing.status in ("failed", "cancelled") or "forked_from" in remarks
            if is_partial and _has_ended(listing) and (reader := await runs.read(listing.id)):
                asked = {event.model for event in reader.trace.events if isinstance(event, ProviderRequest)}
                remarks["unasked"] = [model for model in listing.models if model not in asked]
        self._settled[_edition(listing)] = remarks


def _has_ended(listing: Listing) -> bool:
    return listing.status not in ("running", "waiting")


def _is_undone(runs: Runs, listing: Listing) -> bool:
    lines = () if listing.batch else Journal(runs.store, listing.id).lines()
    return any(line.undo and line.undo.run == listing.id for line in lines)


def _edition(listing: Listing) -> tuple[str, str | None, float | None]:
    """Changes whenever the remarks may: when the run ends, or ends again after a retry."""
    return listing.id, listing.started, listing.seconds if _has_ended(listing) else None


async def _event(runs: Runs, run_id: str, execution: str = "", *, closing: bool = False) -> HistoryEvent:
    """An execution's first event, or the one that closed it."""
    request = GetWorkflowExecutionHistoryRequest(
        namespace=runs.connection.namespace,
        execution=WorkflowExecution(workflow_id=run_id, run_id=execution),
        maximum_page_size=1,
    )
    if closing:
        request.history_event_filter_type = HistoryEventFilterType.HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT
    page = await runs.connection.workflow_service.get_workflow_execution_history(request)
    return next(iter(page.history.events), HistoryEvent())


async def _hold_up(reader: RunReader) -> str | None:
    """What a running run is doing, unless that is simply its next piece of work."""
    try:
        trace = await reader.refresh()
    except RPCError:
        return None
    now = doing(trace, reader.live)
    return None if trace.in_flight and now == trace.in_flight.summary else now
