"""The first activity of an execution that was reset: finds where the execution that it replaces had come to."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from temporalio import activity
from temporalio.api.history.v1 import HistoryEvent

from activities.runtime.heartbeats import beating
from activities.runtime.host import Host
from activities.setup.survey import survey
from sklo.config import workspace_path
from sklo.history.events import PlanCreated, SignalReceived
from sklo.history.protocol import Plan
from sklo.history.setup import Prepared, SurveyRequest
from sklo.temporal.large_payloads import make_whole
from sklo.upgrades.executions import has_taken_over, is_cancelled, replaced, shared, signals_in
from sklo.upgrades.rebuild import Rebuild
from sklo.upgrades.records import HAND_OVER, HandoverResult
from sklo.upgrades.safe_points import last_safe_point


def hand_over(host: Host) -> Callable[..., Any]:
    """Every failure of this activity is tried again, since a run that ended here would have lost its state."""

    @activity.defn(name=HAND_OVER.name)
    async def run() -> HandoverResult:
        with beating():
            return await _hand_over(host)

    return run


async def _hand_over(host: Host) -> HandoverResult:
    info = activity.info()
    own = await _history(info.workflow_run_id)
    if not (executions := replaced(own)):
        return HandoverResult()
    late: list[SignalReceived] = []
    cancelled = False
    for execution in reversed(executions):  # One that was itself handed over may not have come to take its state.
        events = await _history(execution)
        cancelled |= is_cancelled(events)
        if not replaced(events) or has_taken_over(events):
            break
        late = [*signals_in(events, shared(events)), *late]
    if cancelled:  # A reset forgets the request.
        await activity.client().get_workflow_handle(info.workflow_id or "", run_id=info.workflow_run_id).cancel()
    plan = None
    if not (handover := await asyncio.to_thread(last_safe_point, events, executions)):
        rebuild = await asyncio.to_thread(Rebuild, events)
        if rebuild.plan and rebuild.prepared:
            rebuild.note(plan := await _with_real_inputs(host, rebuild.prepared, rebuild.plan))
        handover = rebuild.handover(executions)
    handover = handover.model_copy(update={"signals": (*handover.signals, *late)})
    return HandoverResult(handover=handover, plan=plan, shared_signals=len(signals_in(own[: shared(own)])))


async def _history(execution: str | None) -> Sequence[HistoryEvent]:
    handle = activity.client().get_workflow_handle(activity.info().workflow_id or "", run_id=execution)
    events = (await handle.fetch_history()).events
    await asyncio.to_thread(lambda: [make_whole(event) for event in events])
    return events


async def _with_real_inputs(host: Host, prepared: Prepared, plan: Plan) -> PlanCreated:
    patterns = []
    for name in plan.inputs[:100]:
        with suppress(ValueError):
            patterns.append(workspace_path(name))
    found = await survey(host, SurveyRequest(setup=prepared.setup, patterns=tuple(patterns)))
    return PlanCreated.of(plan, prepared.config.goal, prepared.named_contracts, found.files if patterns else ())
