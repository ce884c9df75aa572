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
from sklo.history.events import PlanCreated
from sklo.history.protocol import Plan
from sklo.history.work import SurveyRequest
from sklo.record import Ref
from sklo.upgrades.executions import HAND_OVER, HandoverResult, replaced, shared
from sklo.upgrades.rebuild import Rebuild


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
    rebuild = await asyncio.to_thread(Rebuild, await _history(executions[-1]))
    plan = None
    if rebuild.plan and rebuild.prepared:
        rebuild.note(plan := await _with_real_inputs(host, rebuild.prepared.setup, rebuild.plan))
    handover = rebuild.handover(executions)
    if handover.cancelled:  # A reset forgets the request.
        await activity.client().get_workflow_handle(info.workflow_id or "", run_id=info.workflow_run_id).cancel()
    signals = sum(event.HasField("workflow_execution_signaled_event_attributes") for event in own[: shared(own)])
    return HandoverResult(handover=handover, plan=plan, shared_signals=signals)


async def _history(execution: str | None) -> Sequence[HistoryEvent]:
    handle = activity.client().get_workflow_handle(activity.info().workflow_id or "", run_id=execution)
    return (await handle.fetch_history()).events


async def _with_real_inputs(host: Host, setup: Ref, plan: Plan) -> PlanCreated:
    patterns = []
    for name in plan.inputs[:100]:
        with suppress(ValueError):
            patterns.append(workspace_path(name))
    found = await survey(host, SurveyRequest(setup=setup, patterns=tuple(patterns)))
    return PlanCreated.of(plan, "", (), found.files if patterns else ())
