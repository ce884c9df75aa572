"""A batch's side effects: each item's config, watching its run, and the collected file."""

import asyncio
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from temporalio import activity
from temporalio.client import WorkflowExecutionStatus, WorkflowHistoryEventFilterType
from temporalio.service import RPCError, RPCStatusCode

from activities.fanout import collecting
from activities.runtime.host import Host
from sklo.atomic import write_atomically
from sklo.batches.items import for_item
from sklo.batches.records import BatchPlan, Collected, Ended, ItemResult, ItemsRequest, Rows
from sklo.batches.results import batch_reader, result_of, results_by_item
from sklo.errors import RunError
from sklo.evals.records import TrialRun
from sklo.history.events import Headline
from sklo.record import Ref
from sklo.store import Store
from sklo.temporal import RUN_WORKFLOW
from sklo.trace.reader import RunReader

_POLL_SECONDS = 2
_LONGEST_PAUSE = 15
_MOST_RESULTS = 100
_OPEN_RUNS = f"WorkflowType = '{RUN_WORKFLOW}' AND ExecutionStatus = 'Running'"


@lru_cache(maxsize=8)
def _plan(store: Store, ref: Ref) -> BatchPlan:
    return store.load(BatchPlan, ref)


async def set_up_item(host: Host, request: ItemsRequest) -> TrialRun:
    plan, (item,) = _plan(host.store, request.plan), request.items
    return TrialRun(run=plan.run_id(item), config=for_item(plan.config, plan.items[item]).model_dump(mode="json"))


async def watch_item(host: Host, request: ItemsRequest) -> Ended:
    """Returns when the run ends, or with no result when it waits for a person."""
    plan, (item,), began = _plan(host.store, request.plan), request.items, time.monotonic()
    handle = activity.client().get_workflow_handle(plan.run_id(item))
    while not activity.is_worker_shutdown():
        try:
            closing = handle.fetch_history_events(
                wait_new_event=True, event_filter_type=WorkflowHistoryEventFilterType.CLOSE_EVENT
            )
            with suppress(TimeoutError):
                await asyncio.wait_for(anext(closing, None), min(0.5 + (time.monotonic() - began) / 10, _POLL_SECONDS))
            described = await handle.describe()
            if described.status == WorkflowExecutionStatus.RUNNING:
                if (await described.memo_value("headline", type_hint=Headline)).waiting_for:
                    return Ended()
                continue
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:  # A server that is restarting must not end the batch.
                await asyncio.sleep(_POLL_SECONDS)
                continue
        if result := await _result(host, plan, item):
            return Ended(results=(result,))
    return Ended(interrupted=True)


async def watch_waiting(host: Host, request: ItemsRequest) -> Ended:
    """Returns when any of the runs has ended. One list of the open runs stands for them all."""
    plan, pause = _plan(host.store, request.plan), min(1 + len(request.items) / 50, _LONGEST_PAUSE)
    while not activity.is_worker_shutdown():
        with suppress(RPCError):
            running = {run.id async for run in activity.client().list_workflows(_OPEN_RUNS)}
            gone = [item for item in request.items if plan.run_id(item) not in running][:_MOST_RESULTS]
            if results := [result for item in gone if (result := await _result(host, plan, item))]:
                return Ended(results=tuple(results))
        await asyncio.sleep(pause)
    return Ended(interrupted=True)


async def _result(host: Host, plan: BatchPlan, item: int) -> ItemResult | None:
    reader = RunReader(activity.client(), run := plan.run_id(item))
    try:
        await reader.refresh()
    except RPCError as error:
        if error.status == RPCStatusCode.NOT_FOUND:
            return ItemResult(item=item, run=run, status="cancelled", message="The run was deleted.")
        return None
    return await asyncio.to_thread(result_of, item, reader.trace, host.store, plan)


async def collect(host: Host, request: ItemsRequest) -> Collected:
    """Writes the rows of every item that has completed so far."""
    plan = _plan(host.store, request.plan)
    if not plan.collect:
        return Collected()
    while True:
        with suppress(RPCError):
            results = results_by_item(plan, await batch_reader(activity.client(), plan.id).read())
            break
        await asyncio.sleep(_POLL_SECONDS)

    def write(path: Path) -> Collected:
        stored = (results[item].rows for item in sorted(results))
        rows = [row for ref in stored if ref for row in host.store.load(Rows, ref).rows]
        text = collecting.as_table(rows) if path.suffix.lower() == ".csv" else collecting.as_lines(rows)
        try:
            if path.parent.resolve() != path.parent:
                raise OSError("its folder has become a link")
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, text.encode())
        except OSError as error:
            cure = f"Nothing is lost: `sklo batch --retry {plan.id} --collect FILE` writes it."
            raise RunError("workspace_unavailable", f"Can't write {path}: {error.strerror or error}. {cure}") from None
        return Collected(rows=len(rows))

    return await asyncio.to_thread(write, Path(plan.collect))
