"""What a history tells of its execution: its format, and the executions that were handed over to it."""

import json
from collections.abc import Sequence

from temporalio.api.enums.v1 import WorkflowTaskFailedCause
from temporalio.api.history.v1 import HistoryEvent

from sklo.history.events import SignalReceived
from sklo.history.signals import interpret
from sklo.upgrades.formats import FORMAT, PATCH_PREFIX

REASON = "Handed over to a newer version of Sklo"
"""What tells a hand-over from a person's own reset. Histories hold it, so it never changes."""


def first_task(events: Sequence[HistoryEvent]) -> HistoryEvent | None:
    return next((event for event in events if event.HasField("workflow_task_completed_event_attributes")), None)


def format_of(events: Sequence[HistoryEvent]) -> int:
    """Of an execution's history, or its first page. One that no worker has begun will be of today's."""
    details = [event.marker_recorded_event_attributes.details for event in events]
    patches = [json.loads(found["patch-data"].payloads[0].data)["id"] for found in details if "patch-data" in found]
    formats = [int(patch.removeprefix(PATCH_PREFIX)) for patch in patches if patch.startswith(PATCH_PREFIX)]
    return max(formats, default=1) if first_task(events) else FORMAT


def is_older(events: Sequence[HistoryEvent]) -> bool:
    return format_of(events) < FORMAT


def signal_of(event: HistoryEvent, history_format: int) -> SignalReceived:
    """What a signal meant to the execution that got it. Up to format 2, whatever didn't refuse was a yes."""
    sent = event.workflow_execution_signaled_event_attributes
    signal = interpret(sent.signal_name, [payload.data for payload in sent.input.payloads])
    if signal.kind != "unclear" or history_format > 2:
        return signal
    return signal.model_copy(update={"kind": "approval" if signal.name == "approve" else "signal", "granted": True})


def is_hand_over(event: HistoryEvent) -> bool:
    """Whether this is the event at which a new execution parts from the old one's history."""
    failed = event.workflow_task_failed_event_attributes
    is_reset = failed.cause == WorkflowTaskFailedCause.WORKFLOW_TASK_FAILED_CAUSE_RESET_WORKFLOW
    return is_reset and failed.failure.message == REASON


def replaced(events: Sequence[HistoryEvent]) -> list[str]:
    """Temporal's ids of the executions that were handed over to this one, oldest first."""
    return [event.workflow_task_failed_event_attributes.base_run_id for event in events if is_hand_over(event)]


def shared(events: Sequence[HistoryEvent]) -> int:
    """How many events an execution begins with that are copies of the one that it replaced."""
    return max((number for number, event in enumerate(events) if is_hand_over(event)), default=0)


def has_taken_over(events: Sequence[HistoryEvent]) -> bool:
    """Whether an execution that replaced another has come as far as taking its state."""
    memos = (event.workflow_properties_modified_event_attributes.upserted_memo.fields for event in events)
    return any(json.loads(memo["note"].data)["type"] == "run.handed_over" for memo in memos if "note" in memo)


def signals_in(events: Sequence[HistoryEvent], start: int = 0) -> list[SignalReceived]:
    """Those of an execution's signals that come at `start` or after it."""
    its_format, kind = format_of(events), "workflow_execution_signaled_event_attributes"
    return [signal_of(event, its_format) for event in events[start:] if event.WhichOneof("attributes") == kind]


def is_cancelled(events: Sequence[HistoryEvent]) -> bool:
    return any(event.HasField("workflow_execution_cancel_requested_event_attributes") for event in events)
