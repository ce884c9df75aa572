"""Makes one story of an execution that was handed over and the one that replaced it."""

from collections.abc import Sequence
from datetime import UTC

from temporalio.api.history.v1 import HistoryEvent

from sklo.trace.projection import Trace
from sklo.upgrades.executions import REASON, format_of, shared
from sklo.upgrades.records import HAND_OVER, HandoverResult


def feed(trace: Trace, execution: str, events: Sequence[HistoryEvent]) -> None:
    """Feeds an execution's next events, without the copies that it begins with and the termination of a hand-over."""
    known = trace.executions[:]
    if events and events[0].event_id == 1:
        trace.format = format_of(events)
    for event in events[shared(events) if trace.events else 0 :]:
        if event.workflow_execution_terminated_event_attributes.reason == REASON:
            trace.interrupt()
            continue
        completed = event.activity_task_completed_event_attributes
        if (scheduled := trace.pending.get(completed.scheduled_event_id)) and scheduled.name == HAND_OVER.name:
            found = HandoverResult.model_validate_json(completed.result.payloads[0].data)
            if found.handover:
                trace.take_over(found.handover.resume, event.event_time.ToDatetime(UTC))
        trace.feed(event)
    if events and execution not in known:  # After a reset, history itself names the execution that it came from.
        trace.executions = [*known, execution]
