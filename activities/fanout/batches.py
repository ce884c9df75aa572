"""A batch's side effects: each item's config, watching its run, and the collected file."""

import asyncio
import time
from contextlib import suppress
from functools import lru_cache

from temporalio import activity
from temporalio.client import WorkflowExecutionStatus, WorkflowHistoryEventFilterType
from temporalio.service import RPCError, RPCStatusCode

from activities.runtime.host import Host
from sklo.batches.collecting import write_table
from sklo.batches.items import for_item
from sklo.batches.ledger import Ledger
from sklo.batches.records import BatchPlan, Collected, Ended, ItemResult, ItemsRequest
from sklo.batches.results import batch_reader, result_of, results_in
from sklo.evals.records import TrialRun
from sklo.history.events import Headline
from sklo.history.setup import Resume
from sklo.history.state import RunState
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


def _take_up(host: Host, request: ItemsRequest) -> tuple[BatchPlan, Ledger]:
    plan = _plan(host.store, request.plan)
    (ledger := Ledger(host.store, plan.id)).follow(request.plan)
    return plan, ledger


async def set_up_item(host: Host, request: ItemsRequest) -> TrialRun:
    (plan, _), (item,) = _take_up(host, request), request.items
    config, answers = for_item(plan.config, plan.items[item]).model_dump(mode="json"), plan.reviewed.get(item)
    resume = Resume(reason="continued", state=RunState(reviewed=list(answers))) if answers else None
    return TrialRun(run=plan.run_id(item), config=config, resume=resume)


async def watch_item(host: Host, request: ItemsRequest) -> Ended:
    """Returns when the run ends, or with no result when it waits for a person."""
    (plan, ledger), (item,), began = _take_up(host, request), request.items, time.monotonic()
    handle = activity.client().get_workflow_handle(plan.run_of(item))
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
                    await asyncio.to_thread(ledger.note_waiting, handle.id)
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
    (plan, _), pause = _take_up(host, request), min(1 + len(request.items) / 50, _LONGEST_PAUSE)
    while not activity.is_worker_shutdown():
        with suppress(RPCError):
            running = {run.id async for run in activity.client().list_workflows(_OPEN_RUNS)}
            gone = [item for item in request.items if plan.run_of(item) not in running][:_MOST_RESULTS]
            if results := [result for item in gone if (result := await _result(host, plan, item))]:
                return Ended(results=tuple(results))
        await asyncio.sleep(pause)
    return Ended(interrupted=True)


async def _result(host: Host, plan: BatchPlan, item: int) -> ItemResult | None:
    """How the item's run ended, which is put on record. None if it hasn't, or if Temporal doesn't answer."""
    reader, ledger = RunReader(activity.client(), run := plan.run_of(item)), Ledger(host.store, plan.id)
    try:
        await reader.refresh()
        result = await asyncio.to_thread(result_of, item, reader.trace, host.store, plan)
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            return None
        deleted = ItemResult(item=item, run=run, status="cancelled", message="The run was deleted.")
        result = ledger.results(plan).get(item, deleted)
    if result:
        await asyncio.to_thread(ledger.record, result)
    return result


async def collect(host: Host, request: ItemsRequest) -> Collected:
    """Writes the rows of every item that has completed so far."""
    plan, ledger = _take_up(host, request)
    while True:
        with suppress(RPCError):
            in_history = results_in(await batch_reader(activity.client(), plan.id).read())
            break
        await asyncio.sleep(_POLL_SECONDS)

    def write() -> Collected:
        for item in in_history.keys() - ledger.results(plan).keys():
            ledger.record(in_history[item])
        return write_table(host.store, plan.id)

    return await asyncio.to_thread(write)
