"""An item's run after its batch has seen it end: a correction, its own retry, or an audit."""

import asyncio
import random
from contextlib import suppress

from temporalio import activity
from temporalio.service import RPCError

from activities.lifecycle.traces import read_trace, with_ending
from activities.runtime.host import Host
from sklo.batches.collecting import write_table
from sklo.batches.ledger import Ledger
from sklo.batches.records import BatchPlan, Collected, Drawn, ItemEnded, ItemsRequest
from sklo.batches.results import result_of
from sklo.evals.records import TrialRun
from sklo.history.setup import Resume, Setup
from sklo.review import calibration
from sklo.review.calibration import Label
from sklo.trace.projection import Trace


async def table_item(host: Host, request: ItemEnded) -> Collected:
    """Puts the run's result in place of its earlier one, and writes the table again."""
    trace, ledger = await with_ending(request.ending), Ledger(host.store, request.batch)

    def work() -> Collected:
        if not (plan := ledger.plan()) or (item := plan.item_of(trace.id)) is None:
            return Collected()
        if result := result_of(item, trace, host.store, plan):
            ledger.record(result)
        _keep_labels(host, trace)
        return write_table(host.store, plan.id)

    return await asyncio.to_thread(work)


def _keep_labels(host: Host, trace: Trace) -> None:
    """Only an audit's answers: a person corrects what catches the eye, which is no fair sample."""
    if not (trace.prepared and (state := trace.last_state()).audited):
        return
    setup = host.store.load(Setup, trace.prepared.setup)
    for answer in trace.audited:
        if answer.confidence is not None and (name := setup.config.artifact(answer.artifact, state.contracts).contract):
            label = Label(of=f"{trace.id} {answer.address}", confidence=answer.confidence, right=not answer.changes)
            calibration.keep(host.store, setup.config.roles.worker, setup.contracts[name], [label])


async def draw_audit(host: Host, request: ItemsRequest) -> Drawn:
    """The same items however often it is asked."""
    plan = host.store.load(BatchPlan, request.plan)
    ledger = Ledger(host.store, plan.id)
    if (drawn := ledger.drawn()) is None:
        unseen, drawn = [item for item, result in ledger.results(plan).items() if result.passed_unseen], []
        for item in random.sample(unseen, len(unseen)):
            if len(drawn) < plan.audit and await _trace_of(plan.run_of(item)):
                drawn.append(item)
        ledger.note_drawn(drawn)
    results = ledger.results(plan)
    return Drawn(items=tuple(item for item in sorted(drawn) if item in results and results[item].changed is None))


async def set_up_audit(host: Host, request: ItemsRequest) -> TrialRun:
    plan, (item,) = host.store.load(BatchPlan, request.plan), request.items
    trace = await read_trace(activity.client(), plan.run_of(item))
    state, earlier = trace.last_state(), trace.every_execution
    resume = Resume(reason="retry", audit=True, state=state, prepared=trace.prepared, earlier=earlier)
    return TrialRun(run=trace.id, config=trace.input, resume=resume)


async def _trace_of(run: str) -> Trace | None:
    with suppress(RPCError):
        return await read_trace(activity.client(), run)
    return None
