"""From Temporal's history events to the trace's. Pure, and fed one event at a time."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter
from temporalio.api.common.v1 import Payload
from temporalio.api.history.v1 import HistoryEvent

from sklo.history import events as ev
from sklo.history import operations as ops
from sklo.history.calls import ToolRequest
from sklo.history.checkpoints import CheckpointRequest, FinishRequest
from sklo.history.checks import Assertions, AssertRequest, Recheck
from sklo.history.inquiries import Drafted
from sklo.history.review import Reviewed, Sourced, with_answers
from sklo.history.rounds import Fault, ModelRequest, ModelResult, Position, Progress
from sklo.history.setup import Prepared, Resume
from sklo.history.state import RunState
from sklo.record import Body, Failure, Record, Ref
from sklo.temporal import DUE_PREFIX
from sklo.trace.skipped import skipped_assertions
from sklo.upgrades.executions import signal_of
from sklo.upgrades.formats import FORMAT

R = TypeVar("R", bound=Record)
_LOST = Fault(kind="transient", message="the worker was lost during this attempt, perhaps before it was sent")


@cache
def _notes() -> TypeAdapter[ev.Note]:
    return TypeAdapter(ev.Note)


def _as_taken(request: ModelRequest, result: ModelResult) -> ModelResult:
    """A short question is stopped at a limit on purpose, and its answer is read as far as it goes."""
    is_cut = result.finish_reason == "length" and result.fault and result.fault.kind == "model"
    if not (is_cut and result.text and request.brief and request.system is not None):
        return result
    notes = (*(result.normalised or ()), "stopped this answer at its token limit, and read what there was")
    return result.model_copy(update={"fault": None, "normalised": notes})


def _read(kind: type[R], payloads: Sequence[Payload]) -> R:
    return kind.model_validate_json(payloads[0].data)


@dataclass(frozen=True)
class Scheduled:
    name: str
    payloads: Sequence[Payload]
    time: datetime
    summary: str
    activity_id: str


class Trace:
    """A run's events, across all of its executions. Only the first, `run.created`, is ever revised."""

    def __init__(self, run_id: str) -> None:
        self.id = run_id
        self.events: list[ev.Event] = []
        self.prepared: Prepared | None = None
        self.executions: list[str] = []
        self.format = FORMAT
        """Of the execution that is being fed."""
        self.input: Any = None
        self.origin: Resume | None = None
        """What the first execution began from, if not from nothing."""
        self.parent: str | None = None
        """The workflow that started it, such as an eval."""
        self.answers: dict[str, bool] = {}
        """Whether each signal was granted, by the answer that stands."""
        self.values: dict[str, Body] = {}
        """Each artifact's latest values, with their sources."""
        self.reviewed: list[Reviewed] = []
        """People's answers that stand."""
        self.audited: list[Reviewed] = []
        """Those that were given to an audit."""
        self._in_audit = False
        self.pending: dict[int, Scheduled] = {}
        """The activities that have not ended, by the id of the event that scheduled each."""
        self.stalled: str | None = None
        """Why the workflow's own code can't go on."""
        self.records: list[Record] = []
        """All that may refer to the store."""
        self._abandoned: set[int] = set()
        self._answered_calls: set[str] = set()
        self._checkpoints: dict[int, tuple[Scheduled, Ref]] = {}
        self._last_state: Scheduled | RunState | None = None
        self._unmatched: list[tuple[ModelRequest, datetime]] = []
        self._now = datetime.min.replace(tzinfo=UTC)

    def feed(self, event: HistoryEvent) -> None:
        kind = event.WhichOneof("attributes") or ""
        if handle := _ON_EVENT.get(kind.removesuffix("_event_attributes")):
            handle(self, getattr(event, kind), event.event_time.ToDatetime(UTC), event)

    @property
    def every_execution(self) -> tuple[str, ...]:
        """Also those that Temporal has expired."""
        return tuple(dict.fromkeys([*(self.origin.earlier if self.origin else ()), *self.executions]))

    @property
    def in_flight(self) -> Scheduled | None:
        """The oldest activity that the run is waiting for."""
        return next((scheduled for key, scheduled in self.pending.items() if key not in self._abandoned), None)

    def interrupt(self) -> None:
        """The execution was handed over, so what it had scheduled never ends."""
        self.pending, self._abandoned = {}, set()
        self._add_lost_attempts()

    def take_over(self, resume: Resume, time: datetime) -> None:
        """The state that a hand-over rebuilt, which is all that is left once the old execution has expired."""
        self._last_state = resume.state
        self.records += [resume.state.worker.transcript, resume]
        if resume.prepared and not self.prepared:
            self.origin = resume
            self._inherit(resume, time)

    def checkpoint(self, turn: int) -> RunState | None:
        """The state at the end of a worker turn."""
        if turn not in self._checkpoints:
            return None
        scheduled, snapshot = self._checkpoints[turn]
        return _read(CheckpointRequest, scheduled.payloads).state.model_copy(update={"snapshot": snapshot})

    @property
    def checkpoint_turns(self) -> list[int]:
        return sorted(self._checkpoints)

    def last_state(self) -> RunState:
        """The state that the run ended in; for one that was terminated, its last checkpoint."""
        match self._last_state:
            case Scheduled(name=ops.FINISH.name) as scheduled:
                return _read(FinishRequest, scheduled.payloads).state
            case Scheduled() as scheduled:
                return _read(CheckpointRequest, scheduled.payloads).state
            case state:
                return state or RunState()

    def model_of(self, at: Position) -> str | None:
        return self.prepared.config.roles[at.role].model if self.prepared else None

    def _add(self, event: ev.Event, time: datetime, at: Position | None = None) -> None:
        self._now = max(self._now, time)
        stamp = {
            "seq": len(self.events),
            "time": self._now.isoformat(timespec="milliseconds"),
            **(vars(at) if at else {}),
        }
        self.events.append(event.model_copy(update=stamp))

    def _on_workflow_task_failed(self, failed: Any, *_: Any) -> None:
        self.stalled = failed.failure.message if failed.failure.HasField("application_failure_info") else None

    def _on_workflow_task_completed(self, *_: Any) -> None:
        self.stalled = None

    def _on_workflow_execution_started(self, started: Any, time: datetime, _: HistoryEvent) -> None:
        given, resume = start_input(started.input.payloads)
        self.executions.append(started.original_execution_run_id)
        self.input, self.pending, self._abandoned = given, {}, set()
        if resume:
            self._last_state, self.values = resume.state, dict(resume.state.values)
            self.reviewed = list(resume.state.reviewed)
            self._in_audit = resume.audit or (self._in_audit and not resume.state.reviews)
            self.answers = {name: answer.granted for name, answer in resume.state.signals.items()}
            self.records += [resume.state.worker.transcript, resume]
        if not self.events:
            self.origin, self.parent = resume, started.parent_workflow_execution.workflow_id or None
            self.parent = None if self.parent == DUE_PREFIX + self.id else self.parent
            config = given if isinstance(given, dict) else {}
            self._add(ev.RunCreated(config=config, forked_from=resume.origin if resume else None), time)
            if resume:
                self._inherit(resume, time)
        elif resume and resume.reason == "retry":
            reason = "correction" if resume.state.reviews else "audit" if resume.audit else "retry"
            self._add(ev.RunRetried.model_validate({"reason": reason}), time)

    def _inherit(self, resume: Resume, time: datetime) -> None:
        """A fork begins with a plan and a memory. So does a run whose first executions are past their retention."""
        if resume.prepared:
            lost = "The start of this run's history is gone: it is past the namespace's retention."
            self._freeze(resume.prepared.model_copy(update={"warnings": (*resume.prepared.warnings, lost)}))
        if len(resume.state.steps) > 1:
            self._add(ev.PlanCreated(steps=tuple(resume.state.steps), by="runtime", done=resume.state.step), time)
        if resume.state.memory:
            self._add(ev.MemorySaved(memory=resume.state.memory), time)

    def _freeze(self, prepared: Prepared) -> None:
        self.prepared = prepared
        self.records.append(prepared)
        frozen = prepared.model_dump(
            include={"version", "contracts", "plugins", "inputs", "sandboxed", "setup", "warnings"}
        )
        frozen |= {"config": prepared.config.model_dump(mode="json"), "tools": prepared.tool_definitions}
        self.events[0] = self.events[0].model_copy(update=frozen)

    def _on_workflow_properties_modified(self, modified: Any, time: datetime, _: HistoryEvent) -> None:
        if "note" in modified.upserted_memo.fields:
            note = _notes().validate_json(modified.upserted_memo.fields["note"].data)
            if isinstance(note, ev.RunFinished):
                self._add_lost_attempts()
                note = self._credited(note)
            elif isinstance(note, ev.ReviewTaken):
                self.reviewed = with_answers(self.reviewed, note.answers)
                self.audited = with_answers(self.audited, note.answers if self._in_audit else ())
            elif isinstance(note, ev.ApprovalRequested):
                self._answered_calls.discard(note.call_id)
            self._add(note, time)

    def _credited(self, ending: ev.RunFinished) -> ev.RunFinished:
        """A fork from after the last claim only checks it, and its worker gets no credit for the result."""
        origin = self.origin.origin if self.origin else None
        if not origin or not self.prepared or ending.status != "completed":
            return ending
        if any(isinstance(event, ev.ProviderRequest) and event.role == "worker" for event in self.events):
            return ending
        unasked = (
            f"The worker's model {self.prepared.config.roles.worker.model} wasn't asked: the work is that of "
            f"{origin.run}. To have this model do it, fork that run from turn 0."
        )
        return ending.model_copy(update={"assurance": f"{unasked} {ending.assurance or ''}".rstrip()})

    def _on_workflow_execution_signaled(self, signaled: Any, time: datetime, event: HistoryEvent) -> None:
        signal = signal_of(event, self.format)
        asking = next((task for task in self.pending.values() if task.name == ops.CALL_MODEL.name), None)
        circumstances = {
            "sender": signal.sender or signaled.identity or None,
            "too_late": not self._take_answer(signal),
            "during": _read(ModelRequest, asking.payloads).at if asking else None,
        }
        self._add(signal.model_copy(update=circumstances), time)

    def _take_answer(self, signal: ev.SignalReceived) -> bool:
        """False if the same question has an answer already."""
        if signal.kind == "signal":
            if signal.name in self.answers:
                return False
            self.answers[signal.name] = bool(signal.granted)
        elif signal.kind == "approval" and signal.call_id:
            if signal.call_id in self._answered_calls:
                return False
            self._answered_calls.add(signal.call_id)
        return True

    def _on_activity_task_scheduled(self, task: Any, time: datetime, event: HistoryEvent) -> None:
        summary = event.user_metadata.summary.data[1:-1].decode(errors="replace").replace('\\"', '"')
        scheduled = Scheduled(task.activity_type.name, task.input.payloads, time, summary, task.activity_id)
        self.pending[event.event_id] = scheduled
        if scheduled.name in (ops.CHECKPOINT.name, ops.FINISH.name):
            self._last_state = scheduled
        elif scheduled.name == ops.CALL_TOOL.name and b'"by":"runtime"' in scheduled.payloads[0].data:
            request = _read(ToolRequest, scheduled.payloads)
            if request.call.by == "runtime":
                self._add(ev.ToolCalled.of(request.call), time, request.at)

    def _on_activity_task_completed(self, completed: Any, time: datetime, _: HistoryEvent) -> None:
        scheduled = self.pending.pop(completed.scheduled_event_id, None)
        if not scheduled or not (operation := ops.BY_NAME.get(scheduled.name)):
            return
        result = _read(operation.result, completed.result.payloads)
        self.records.append(result)
        if project := _ON_RESULT.get(operation.name):
            project(self, _read(operation.request, scheduled.payloads), result, scheduled, time)

    def _on_activity_task_timed_out(self, ended: Any, time: datetime, _: HistoryEvent) -> None:
        scheduled = self.pending.pop(ended.scheduled_event_id, None)
        if scheduled and scheduled.name == ops.CALL_MODEL.name:
            request = _read(ModelRequest, scheduled.payloads)
            self._unmatched.append((request, scheduled.time))
            if details := ended.failure.timeout_failure_info.last_heartbeat_details.payloads:
                self.records.append(progress := _read(Progress, details))
                if progress.request:
                    self._add_lost_attempts(request.at, progress.request, progress.url)

    def _on_activity_task_failed(self, ended: Any, *_: Any) -> None:
        self.pending.pop(ended.scheduled_event_id, None)

    def _on_activity_task_cancel_requested(self, requested: Any, *_: Any) -> None:
        self._abandoned.add(requested.scheduled_event_id)

    def _add_lost_attempts(
        self, at: Position | None = None, request: Ref | None = None, url: str | None = None
    ) -> None:
        """Of one round, or of all. A worker that died at once left no word of its request,
        but the round's next attempt sent the same bytes."""
        for lost, time in [attempt for attempt in self._unmatched if at in (None, attempt[0].at)]:
            self._add_request(lost, request, url, time)
            model = self.model_of(lost.at)
            self._add(ev.ProviderResponse(attempt=lost.attempt, model=model, fault=_LOST), time, lost.at)
            self._unmatched.remove((lost, time))

    def _add_request(self, asked: ModelRequest, body: Ref | None, url: str | None, time: datetime) -> None:
        request = ev.ProviderRequest(
            attempt=asked.attempt,
            model=self.model_of(asked.at),
            url=url,
            request=body,
            aside=asked.system is not None,
            has_schema=asked.reply_schema is not None,
        )
        self._add(request, time, asked.at)

    def _did_prepare(self, _request: Any, result: Any, *_: Any) -> None:
        if result.prepared:
            self._freeze(result.prepared)

    def _did_call_model(self, request: ModelRequest, result: Any, scheduled: Scheduled, time: datetime) -> None:
        sent, model, at = result.transcript.request, self.model_of(request.at), request.at
        self._add_lost_attempts(at, sent, result.url)
        self._add_request(request, sent, result.url, scheduled.time)
        self._add(ev.ProviderResponse.of(_as_taken(request, result), request.attempt, model), time, at)
        for call in result.calls:
            self._add(ev.ToolCalled.of(call), time, at)

    def _did_call_tool(self, request: ToolRequest, result: Any, _: Scheduled, time: datetime) -> None:
        self._add(ev.ToolReturned.of(request.call, result.outcome), time, request.at)

    def _did_compact(self, request: Any, result: Any, _: Scheduled, time: datetime) -> None:
        if result.changed:
            compacted = ev.ContextCompacted(
                tokens_before=request.transcript.tokens,
                tokens_after=result.transcript.tokens,
                messages_before=result.messages_before,
                messages_after=result.messages_after,
            )
            self._add(compacted, time, request.at)

    def _did_check_assertions(
        self, request: AssertRequest | Recheck, result: Assertions, _: Any, time: datetime
    ) -> None:
        if result.violations or isinstance(request, AssertRequest):
            skipped = skipped_assertions(self.prepared.config, result) if self.prepared else {}
            self._add(ev.AssertionsChecked(**dict(result), skipped=skipped, turn=request.turn), time)

    def _did_draft(self, _request: Any, result: Drafted, *_: Any) -> None:
        if result.file and result.file.values:
            self.values[result.file.artifact.path] = result.file.values

    def _did_find_sources(self, _request: Any, result: Sourced, *_: Any) -> None:
        self.values |= result.values

    def _did_baseline(self, request: CheckpointRequest, result: Any, scheduled: Scheduled, _: datetime) -> None:
        if not request.state.turn:
            self._checkpoints[0] = (scheduled, result.snapshot)
        if self.prepared and result.warnings:
            self._freeze(self.prepared.model_copy(update={"warnings": (*self.prepared.warnings, *result.warnings)}))

    def _did_checkpoint(self, request: CheckpointRequest, result: Any, scheduled: Scheduled, time: datetime) -> None:
        self._checkpoints[request.state.turn] = (scheduled, result.snapshot)
        self._add(ev.CheckpointSaved(**dict(result), turn=request.state.turn), time)

    def _on_workflow_execution_terminated(self, terminated: Any, time: datetime, _: HistoryEvent) -> None:
        reason = f"It was terminated in Temporal: {terminated.reason or 'no reason given'}."
        self._end(ev.RunFinished(status="cancelled", assurance=reason), time)

    def _on_workflow_execution_canceled(self, _: Any, time: datetime, __: HistoryEvent) -> None:
        self._end(ev.RunFinished(status="cancelled"), time)

    def _on_workflow_execution_failed(self, failed: Any, time: datetime, _: HistoryEvent) -> None:
        self._fail(failed.failure.message, time)

    def _on_workflow_execution_timed_out(self, _: Any, time: datetime, __: HistoryEvent) -> None:
        self._fail("The workflow's own timeout passed.", time)

    def _fail(self, message: str, time: datetime) -> None:
        self._end(ev.RunFinished(status="failed", error=Failure(code="internal_error", message=message)), time)

    def _end(self, ending: ev.RunFinished, time: datetime) -> None:
        """For an execution that closed without saying so itself."""
        self.pending = {}
        if not isinstance(self.events[-1], ev.RunFinished):
            self._add_lost_attempts()
            self._add(ending, time)


_ON_EVENT: dict[str, Callable[[Trace, Any, datetime, HistoryEvent], None]] = {
    "workflow_execution_started": Trace._on_workflow_execution_started,
    "workflow_execution_signaled": Trace._on_workflow_execution_signaled,
    "workflow_execution_terminated": Trace._on_workflow_execution_terminated,
    "workflow_execution_canceled": Trace._on_workflow_execution_canceled,
    "workflow_execution_failed": Trace._on_workflow_execution_failed,
    "workflow_execution_timed_out": Trace._on_workflow_execution_timed_out,
    "workflow_properties_modified": Trace._on_workflow_properties_modified,
    "workflow_task_failed": Trace._on_workflow_task_failed,
    "workflow_task_completed": Trace._on_workflow_task_completed,
    "activity_task_scheduled": Trace._on_activity_task_scheduled,
    "activity_task_completed": Trace._on_activity_task_completed,
    "activity_task_timed_out": Trace._on_activity_task_timed_out,
    "activity_task_failed": Trace._on_activity_task_failed,
    "activity_task_cancel_requested": Trace._on_activity_task_cancel_requested,
    "activity_task_canceled": Trace._on_activity_task_failed,
}
_ON_RESULT: dict[str, Callable[[Trace, Any, Any, Scheduled, datetime], None]] = {
    ops.PREPARE.name: Trace._did_prepare,
    ops.CALL_MODEL.name: Trace._did_call_model,
    ops.CALL_TOOL.name: Trace._did_call_tool,
    ops.COMPACT.name: Trace._did_compact,
    ops.ASSERT.name: Trace._did_check_assertions,
    ops.RECHECK.name: Trace._did_check_assertions,
    ops.DRAFT.name: Trace._did_draft,
    ops.FIND_SOURCES.name: Trace._did_find_sources,
    ops.BASELINE.name: Trace._did_baseline,
    ops.CHECKPOINT.name: Trace._did_checkpoint,
}
"""What an activity adds to the trace, given its request and its result."""


def start_input(payloads: Sequence[Payload]) -> tuple[Any, Resume | None]:
    """A workflow's config, which may be anything that someone sent, and its Resume."""
    try:
        given = json.loads(payloads[0].data)
        return given, _read(Resume, payloads[1:]) if len(payloads) > 1 and payloads[1].data else None
    except (IndexError, ValueError):
        return None, None
