"""A run's report: where it stands, folded from its events."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal, cast

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from sklo.errors import RunError
from sklo.history import events as ev
from sklo.history.grounding import Unsupported, Violation
from sklo.history.notifications import Notified
from sklo.history.review import Value, Values
from sklo.history.setup import Origin
from sklo.history.state import Spent
from sklo.record import Body, Failure, JsonObject, Record, RoleName
from sklo.store import Store
from sklo.store.changes import Change
from sklo.trace import journal
from sklo.trace.bodies import whole_text
from sklo.trace.metrics import Metrics, measure
from sklo.trace.projection import Trace
from sklo.trace.reader import Live

Status = Literal["running", "waiting", "completed", "failed", "cancelled"]
Wait = ev.SignalAwaited | ev.ApprovalRequested | ev.ReviewRequested
NO_WORKER = "No worker is taking this run's work. Start one with `sklo up` or `sklo-worker`."


class ArtifactStatus(Record):
    path: str
    sha256: str | None = None
    size: int | None = None
    checked: bool = False
    violations: tuple[Violation, ...] = ()
    unsupported: tuple[Unsupported, ...] = ()
    """Its literals that are in no evidence."""
    values: tuple[Value, ...] = ()
    """Of a structured file, each value with who gave it and its source. One that is in doubt is not among them."""


class StepStatus(Record):
    text: str
    done: bool


class Allowance(Record):
    used: int
    limit: int


class Report(BaseModel):
    model_config = ConfigDict(defer_build=True)

    id: str
    status: Status = "running"
    error: Failure | None = None
    waiting_for: JsonObject | None = None
    doing: str | None = None
    """What an open run is busy with, or what holds it up."""
    config: JsonObject
    summary: str = ""
    assurance: str | None = None
    checked_by: tuple[str, ...] = ()
    scripted: bool = False
    guided: bool = False
    steps: list[StepStatus] = Field(default_factory=list)
    memory: dict[str, str] = Field(default_factory=dict)
    artifacts: list[ArtifactStatus] = Field(default_factory=list)
    changes: list[Change] = Field(default_factory=list)
    undone: bool = False
    """Whether `sklo undo` has since taken back any of them."""
    violations: tuple[Violation, ...] = ()
    """All that the last checks found, unread inputs and failed commands included."""
    verdict: JsonObject | None = None
    warnings: tuple[str, ...] = ()
    sent_to: tuple[str, ...] = ()
    """The other machines that have got some of the run's text."""
    forked_from: Origin | None = None
    continues: str | None = None
    started: str
    finished: str | None = None
    seconds: float = 0
    budget_used: dict[str, Allowance] = Field(default_factory=dict)
    """Turns and repairs, since the start or the last retry."""
    metrics: Metrics

    @property
    def is_open(self) -> bool:
        return self.status in ("running", "waiting")


def report(trace: Trace, store: Store, live: Live | None = None) -> Report:
    created = cast(ev.RunCreated, trace.events[0])
    roles = trace.prepared.config.roles if trace.prepared else None
    folded = Report(
        id=trace.id,
        config=created.config,
        scripted=created.config.get("scripted") is True,
        artifacts=[ArtifactStatus(path=a.path) for a in trace.prepared.config.artifacts] if trace.prepared else [],
        guided=bool(trace.origin and trace.origin.state.guided),
        changes=journal.changed(trace, store),
        undone=any(undo.run == trace.id for undo in journal.undos(trace, store)),
        warnings=warnings(trace),
        sent_to=_sent_to(trace, live),
        forked_from=created.forked_from,
        continues=trace.origin.continues if trace.origin else None,
        started=created.time or "",
        budget_used=_budget_used(trace),
        metrics=measure(trace.events, lambda role: roles[cast(RoleName, role)].model if roles else None),
    )
    for event in trace.events:
        _apply(folded, event, store)
    _add_values(folded, trace, store)
    if folded.is_open:
        folded.waiting_for = _describe_wait(awaited(trace), store)
        folded.status = "waiting" if folded.waiting_for else "running"
        folded.doing = doing(trace, live or Live())
    end = datetime.fromisoformat(folded.finished) if folded.finished else datetime.now(UTC)
    folded.seconds = round((end - datetime.fromisoformat(folded.started)).total_seconds(), 3)
    return folded


def _sent_to(trace: Trace, live: Live | None) -> tuple[str, ...]:
    events = [*trace.events, live.request if live else None]
    users = [str(event.role) for event in events if isinstance(event, ev.ProviderRequest)]
    users += [event.name for event in events if isinstance(event, ev.ToolReturned)]
    users += ["notify" for record in trace.records if isinstance(record, Notified)]
    hosts = trace.prepared.other_hosts if trace.prepared else {}
    return tuple(dict.fromkeys(host for user in users for host in hosts.get(user, ())))


def _add_values(folded: Report, trace: Trace, store: Store) -> None:
    by_path = {artifact.path: artifact for artifact in folded.artifacts}
    doubts = waiting.doubts if isinstance(waiting := awaited(trace), ev.ReviewRequested) else ()
    doubted = {(doubt.artifact, doubt.pointer) for doubt in doubts}
    for path, body in trace.values.items():
        with suppress(RunError):  # `sklo verify` says what the store has lost.
            recorded = Values.model_validate_json(store.text(body)).values
            values = tuple(value for value in recorded if (path, value.pointer) not in doubted)
            by_path[path] = by_path.get(path, ArtifactStatus(path=path)).model_copy(update={"values": values})
    folded.artifacts = list(by_path.values())


def _budget_used(trace: Trace) -> dict[str, Allowance]:
    if not trace.prepared:
        return {}
    inherited = trace.origin.state.spent if trace.origin else Spent()
    turns, repairs = inherited.turns, inherited.repairs
    for event in trace.events:
        if event.type == "run.retried":
            turns = repairs = 0
        turns, repairs = turns + (event.type == "turn.started"), repairs + (event.type == "repair.requested")
    budget = trace.prepared.config.budget
    return {
        "turns": Allowance(used=turns, limit=budget.turns),
        "repairs": Allowance(used=repairs, limit=budget.repairs),
    }


def _apply(folded: Report, event: ev.Event, store: Store) -> None:
    match event:
        case ev.PlanCreated():
            folded.steps = [StepStatus(text=step.text, done=n < event.done) for n, step in enumerate(event.steps)]
        case ev.StepFinished() if event.step <= len(folded.steps):
            folded.steps[event.step - 1] = StepStatus(text=event.step_text, done=True)
        case ev.TurnFinished():
            folded.summary = event.summary
        case ev.MemorySaved():
            folded.memory |= event.memory
        case ev.Warned():
            folded.warnings = (*folded.warnings, event.message)
        case ev.GuidanceStarted():
            folded.guided = True
        case ev.AssertionsChecked():
            by_path = {artifact.path: artifact for artifact in folded.artifacts}
            for found in event.artifacts:
                own = tuple(violation for violation in event.violations if violation.artifact == found.path)
                by_path[found.path] = ArtifactStatus(
                    path=found.path,
                    sha256=found.sha256,
                    size=found.size,
                    checked=True,
                    violations=own,
                    unsupported=found.unsupported,
                )
            folded.artifacts, folded.violations, folded.verdict = list(by_path.values()), event.violations, None
        case ev.VerdictGiven():
            folded.verdict = event.model_dump(mode="json", include={"verdict", "issues", "advisory", "parts"})
        case ev.RunRetried():
            folded.status, folded.error, folded.finished, folded.assurance = "running", None, None, None
        case ev.RunFinished():
            folded.status, folded.error, folded.finished = event.status, event.error, event.time
            folded.assurance, folded.checked_by = event.assurance, event.checked_by
            folded.summary = whole_text(event.answer, store) if event.answer else folded.summary


def warnings(trace: Trace) -> tuple[str, ...]:
    undelivered = (text for record in trace.records if isinstance(record, Notified) for text in record.warnings)
    return (*cast(ev.RunCreated, trace.events[0]).warnings, *undelivered)


def ending(trace: Trace) -> ev.RunFinished | None:
    return last if isinstance(last := trace.events[-1], ev.RunFinished) else None


def awaited(trace: Trace) -> Wait | None:
    """What the run needs of a person. An answer counts once it is in history, even if no worker has seen it."""
    answers: list[ev.SignalReceived] = []
    for event in reversed(trace.events):
        match event:
            case ev.SignalReceived():
                answers.append(event)
            case ev.RunHandedOver() | ev.Warned():
                continue
            case ev.SignalAwaited():
                return None if any(a.kind == "signal" and a.name == event.name for a in answers) else event
            case ev.ReviewRequested():
                return None if any(answer.kind == "review" for answer in answers) else event
            case ev.ApprovalRequested():
                decided = any(a.kind == "approval" and a.call_id in (None, event.call_id) for a in answers)
                return None if decided else event
            case _:
                return None
    return None


def is_in_review(trace: Trace) -> bool:
    return isinstance(awaited(trace), ev.ReviewRequested)


def doing(trace: Trace, live: Live) -> str | None:
    last = next((event for event in reversed(trace.events) if not isinstance(event, ev.SignalReceived)), None)
    if trace.stalled:
        return f"Stalled: the worker can't run this workflow ({trace.stalled}). It needs a newer or mended Sklo."
    if live.unclaimed:
        return NO_WORKER
    if live.failure:
        return f"Trying again: {live.failure}"
    if isinstance(last, ev.ProviderWaiting) and not (live.progress and live.progress.chunks):
        return f"Waiting for the model server, after attempt {last.attempt}: {last.reason}"
    if live.progress and live.progress.queued:
        return "Queued behind other requests to the model server (limits.requests_per_endpoint)"
    return trace.in_flight.summary if trace.in_flight else None


def _describe_wait(event: Wait | None, store: Store) -> JsonObject | None:
    def text(body: Body | None) -> str | None:
        return whole_text(body, store) if body else None

    def held(call: ev.HeldCall | ev.ApprovalRequested) -> JsonObject:
        try:
            arguments: JsonValue = json.loads(text(call.arguments) or "")
        except ValueError:
            arguments = None
        return {"call_id": call.call_id, "tool": call.tool, "arguments": arguments}

    match event:
        case ev.SignalAwaited(held_call=call):
            waiting: JsonObject = {"kind": "signal", "name": event.name, "summary": event.summary}
            return waiting | {"held_call": held(call) if call else None, "diff": text(call.diff) if call else None}
        case ev.ReviewRequested():
            return {"kind": "review", "doubts": [doubt.model_dump(mode="json") for doubt in event.doubts]}
        case ev.ApprovalRequested():
            return {"kind": "approval", **held(event), "diff": text(event.diff), "reason": event.reason}
    return None
