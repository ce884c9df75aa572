"""Finds where an open execution stood from the state that it wrote down at its last safe point.

A safe point is where a run starts an activity or begins to wait. There it writes what has changed in its `RunState`:
as the activity's second argument, or to the memo. So this needs no copy of the workflow that wrote it.
"""

import json
from collections.abc import Sequence
from typing import Any

from temporalio.api.common.v1 import Payload
from temporalio.api.history.v1 import HistoryEvent

from sklo.history import operations as ops
from sklo.history.calls import ToolRequest, ToolResult
from sklo.history.events import ApprovalDecided, ApprovalRequested
from sklo.history.messages import ToolCall
from sklo.history.rounds import ModelRequest, ModelResult
from sklo.history.setup import Prepared, PrepareResult, Resume
from sklo.history.state import Decision
from sklo.trace.projection import start_input
from sklo.upgrades import differences
from sklo.upgrades.executions import signals_in
from sklo.upgrades.records import HAND_OVER, SAFE_POINT, BegunCall, Handover, HandoverResult, Replied


def last_safe_point(events: Sequence[HistoryEvent], replaced: Sequence[str] = ()) -> Handover | None:
    """None for an execution that wrote none, as those of formats 1 and 2 didn't."""
    points = {number: changes for number, event in enumerate(events) if (changes := _changes(event))}
    if not points:
        return None
    state: dict[str, Any] = {}
    for changes in points.values():
        differences.apply(state, json.loads(changes.data))
    last = max(points)
    work = _Work(events, last)
    _, before = start_input(events[0].workflow_execution_started_event_attributes.input.payloads)
    resume = Resume.model_validate(
        {
            "reason": "continued",
            "state": state,
            "prepared": work.prepared or (before and before.prepared),
            "earlier": (*(before.earlier if before else ()), *replaced),
            "inherit": before and before.inherit,
        }
    )
    talk, task = resume.state.worker, events[last].activity_task_scheduled_event_attributes
    if task.activity_type.name == ops.CALL_MODEL.name:
        at = ModelRequest.model_validate_json(task.input.payloads[0].data).at
        talk.round = at.round if at.role == "worker" else talk.round  # That round is taken again.
    if (unsent := talk.transcript.unsent) and unsent[-1].calls:  # The runtime's own read, which it makes anew.
        talk.transcript = talk.transcript.model_copy(update={"unsent": unsent[:-1]})
    pending = {call.id for call in talk.calls}
    return Handover(
        resume=resume,
        signals=tuple(signals_in(events, last)),
        replied=work.replied,
        begun=tuple(begun for begun in work.begun.values() if (begun.call.id in pending) == (begun.call.by == "model")),
        held_call=work.held_call,
        decision=work.decision,
        checkpoint_due=task.activity_type.name == ops.CHECKPOINT.name,
    )


def _changes(event: HistoryEvent) -> Payload | None:
    arguments = event.activity_task_scheduled_event_attributes.input.payloads
    memo = event.workflow_properties_modified_event_attributes.upserted_memo.fields
    return arguments[1] if len(arguments) > 1 else memo.get(SAFE_POINT)


class _Work:
    """What a state doesn't hold: the setup, the model's last reply, and how far this turn's calls have come."""

    def __init__(self, events: Sequence[HistoryEvent], last: int) -> None:
        self.prepared: Prepared | None = None
        self.replied: Replied | None = None
        self.begun: dict[str, BegunCall] = {}
        self.held_call: str | None = None
        self.decision: Decision | None = None
        for number, event in enumerate(events):
            scheduled = event.activity_task_scheduled_event_attributes
            if scheduled.activity_type.name == ops.CALL_TOOL.name:
                self._begin(ToolRequest.model_validate_json(scheduled.input.payloads[0].data))
            elif (completed := event.activity_task_completed_event_attributes).result.payloads:
                scheduled = events[completed.scheduled_event_id - 1].activity_task_scheduled_event_attributes
                request = next((payload.data for payload in scheduled.input.payloads), b"")
                result = completed.result.payloads[0].data
                self._end(scheduled.activity_type.name, request, result, is_in_state=number < last)
            elif note := event.workflow_properties_modified_event_attributes.upserted_memo.fields.get("note"):
                self._note(note.data)

    def _begin(self, request: ToolRequest) -> None:
        self.held_call = self.decision = None
        if request.call.by == "model" or not request.transcript:
            self.begun[request.call.id] = BegunCall(call=request.call, cleared=True, refusal=request.refusal)

    def _end(self, name: str, request: bytes, result: bytes, *, is_in_state: bool) -> None:
        match name:
            case ops.PREPARE.name if is_in_state:
                self.prepared = PrepareResult.model_validate_json(result).prepared
            case HAND_OVER.name if taken := HandoverResult.model_validate_json(result).handover:
                self.prepared, self.replied = taken.resume.prepared, taken.replied
                self.begun = {begun.call.id: begun for begun in taken.begun}
                self.held_call, self.decision = taken.held_call, taken.decision
            case ops.CALL_MODEL.name:
                asked = ModelRequest.model_validate_json(request)
                self.replied = Replied(request=asked, result=ModelResult.model_validate_json(result))
            case ops.CALL_TOOL.name if begun := self.begun.pop(ToolRequest.model_validate_json(request).call.id, None):
                returned = ToolResult.model_validate_json(result)
                if not is_in_state:
                    self.begun[begun.call.id] = begun.model_copy(update={"result": returned})
                elif begun.call.by == "runtime" and begun.call.name == "run_command":  # The checks begin again.
                    self.begun[begun.call.id] = begun.model_copy(update={"outcome": returned.outcome})

    def _note(self, note: bytes) -> None:
        match json.loads(note)["type"]:
            case "turn.started":
                self.begun = {}
            case "approval.requested":
                asked = ApprovalRequested.model_validate_json(note)
                self.held_call, self.decision = asked.call_id, None
                call_id = asked.call_id.partition(".")[0]
                call = ToolCall(id=call_id, name=asked.tool, arguments=asked.arguments, by="runtime")
                self.begun[call_id] = BegunCall(call=call)
            case "approval.decided":
                decided = ApprovalDecided.model_validate_json(note)
                self.decision = Decision(granted=decided.approved, sender=decided.sender, message=decided.message)
