"""Makes one story of an execution that was handed over and the one that replaced it."""

from collections.abc import Sequence

from temporalio.api.history.v1 import HistoryEvent

from sklo.history.handover import REASON, shared
from sklo.trace.projection import Trace


def feed(trace: Trace, execution: str, events: Sequence[HistoryEvent]) -> None:
    """Feeds an execution's next events, without the copies that it begins with and the termination of a hand-over."""
    known = trace.executions[:]
    for event in events[shared(events) if trace.events else 0 :]:
        if event.workflow_execution_terminated_event_attributes.reason == REASON:
            trace.interrupt()
        else:
            trace.feed(event)
    if events and execution not in known:  # After a reset, history itself names the execution that it came from.
        trace.executions = [*known, execution]
