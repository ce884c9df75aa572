"""A run's events as a tree of step → turn → round → tool call. Pure, and fed one event at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from sklo.history import events as ev
from sklo.history.rounds import Position
from sklo.record import Actor, JsonObject, Ref
from sklo.text import count, one_line

Kind = Literal["step", "plan", "turn", "round", "call", "completion", "decision", "signal", "review", "note", "end"]
Tone = Literal["good", "warn", "bad"]
_ROW = ("key", "kind", "label", "note", "role", "by", "turn", "round", "tone", "fault", "revision", "order", "form")
_NOTE_CHARS = 100
_REOPENED = {
    "retry": ("Retried", "with a fresh budget"),
    "correction": ("Reopened", "for a person's correction"),
    "audit": ("Reopened", "for its batch's audit"),
}


@dataclass(eq=False)
class Node:
    key: str
    """What a link names it by."""
    kind: Kind
    label: str
    parent: "Node | None" = None
    note: str = ""
    role: str | None = None
    by: Actor | None = None
    turn: int | None = None
    round: int | None = None
    tone: Tone | None = None
    fault: str | None = None
    seconds: float = 0
    """Spent by models and tools, here and below. A wait for a person would dwarf them, and is left out."""
    revision: int = 0
    """The last event that changed it."""
    order: float = 0
    """Its place among its siblings."""
    form: Literal["aside", "schema"] | None = None
    """Of a round that stood outside the transcript, or whose reply was held to a schema."""
    events: list[ev.Event] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)
    sequel: "Node | None" = None
    """The round that read a call's result, or the turn that answered a refusal."""
    earlier_request: Ref | None = None
    """What a round's role had sent before it."""
    context_size: int | None = None
    """Of a round's model, if its server has reported one in an error."""

    def row(self) -> JsonObject:
        given = {name: value for name in _ROW if (value := getattr(self, name)) not in (None, "")}
        return {**given, "parent": self.parent.key if self.parent else None, "seconds": round(self.seconds, 4)}

    def has(self, *kinds: type[ev.Event]) -> bool:
        return any(isinstance(event, kinds) for event in self.events)

    def all_events(self) -> Iterator[ev.Event]:
        yield from self.events
        for child in self.children:
            yield from child.all_events()


class Outline:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.placed: list[tuple[str, ev.Event]] = []
        """Each event in order, with the key of the node that shows it."""
        self.seen = 0
        self._step: Node | None = None
        self._turn: Node | None = None
        self._completion: Node | None = None
        self._end: Node | None = None
        self._review: Node | None = None
        self._rounds: dict[str, Node] = {}
        self._awaited: dict[str, Node] = {}
        self._unanswered: list[Node] = []
        self._overtaken: dict[str, int] = {}
        """By round in flight, the place of the first signal that arrived after it was sent."""
        self._last_requests: dict[tuple[str | None, bool], Ref | None] = {}
        self._context_sizes: dict[str | None, int] = {}

    def feed(self, event: ev.Event) -> None:
        if node := _PLACES.get(type(event), Outline._on_anything_else)(self, event):
            node.events.append(event)
            self.placed.append((node.key, event))
            self._touch(node)
        self.seen += 1

    def pending(self, request: ev.ProviderRequest) -> list[Node]:
        """The round that a request in flight will belong to, after any node above it that is not there yet."""
        if request.attempt > 1 and (known := self._rounds.get(_round_name(request))):
            return [known]
        parent = self._completion or self._turn or self.nodes.get("plan")
        above = [] if parent else [parent := Node("plan", "plan", "Plan", order=-1)]
        return [*above, self._new_round(request, parent)]

    def _add(self, node: Node) -> Node:
        node.key, node.order = self._free(node.key), node.order or self.seen
        self.nodes[node.key] = node
        if node.parent:
            node.parent.children.append(node)
        self._touch(node)
        return node

    def _free(self, name: str) -> str:
        """A retry may hold a turn or a round again, under the same number."""
        key, times = name, 1
        while key in self.nodes:
            key = f"{name}~{(times := times + 1)}"
        return key

    def _touch(self, node: Node | None, seconds: float = 0) -> None:
        while node:
            node.revision, node.seconds, node = self.seen, node.seconds + seconds, node.parent

    def _place(self, event: ev.Event) -> Node | None:
        """The node that work goes under now."""
        if event.role == "planner" and not self._turn:
            return self._plan()
        is_drafting = self._turn and not self._turn.has(ev.TurnFinished)
        if event.role == "validator" and not is_drafting:
            return self._judged(event)
        return self._completion or self._turn or self.nodes.get("plan")

    def _plan(self) -> Node:
        return self.nodes.get("plan") or self._add(Node("plan", "plan", "Plan", order=-1))

    def _judged(self, event: ev.Event) -> Node:
        """The open completion. A fork starts with the checks of a claim that its origin made."""
        if not self._completion:
            node = Node(f"completion-{event.turn}", "completion", "checks", self._turn, turn=event.turn)
            self._completion = self._add(node)
        return self._completion

    def _note(self, event: ev.Event, label: str, note: str = "", kind: Kind = "note") -> Node:
        node = Node(f"event-{self.seen}", kind, label, self._place(event), one_line(note, _NOTE_CHARS), turn=event.turn)
        return self._add(node)

    def _on_anything_else(self, event: ev.Event) -> Node:
        return self._note(event, event.type)

    def _on_run_created(self, _: ev.RunCreated) -> None:
        return None

    def _on_run_retried(self, event: ev.RunRetried) -> Node:
        """The ending was none, so it moves to where the work stopped, and the work goes on below it."""
        if event.reason != "retry":
            self._completion = None
        is_judging = self._completion and not self._completion.has(ev.ClaimRefused, ev.StepFinished)
        parent = self._completion if is_judging else self._turn or self.nodes.get("plan")
        if self._end and parent:
            self._end.parent = parent
            parent.children.append(self._end)
            self._touch(self._end)
        label, note = _REOPENED[event.reason]
        return self._add(Node(f"event-{self.seen}", "note", label, parent, note))

    def _on_run_handed_over(self, event: ev.RunHandedOver) -> Node:
        return self._note(event, "Handed over", f"to Sklo {event.version}")

    def _on_warning(self, event: ev.Warned) -> Node:
        node = self._note(event, "Warning", event.message)
        node.tone = "warn"
        return node

    def _on_run_finished(self, event: ev.RunFinished) -> Node:
        for awaited in filter(None, [*self._awaited.values(), self._review]):
            awaited.note = "not answered"
            self._touch(awaited)
        self._awaited, self._overtaken, self._review = {}, {}, None
        node = self._end = self._add(Node("end", "end", event.status.capitalize()))
        node.tone = "good" if event.status == "completed" else "bad" if event.error else "warn"
        if event.error:
            node.note, node.fault = event.error.code, event.error.message
        return node

    def _on_plan_created(self, event: ev.PlanCreated) -> Node:
        node = self._note(event, "Plan amended", kind="plan") if self._turn else self._plan()
        node.note, node.by = count(len(event.steps), "step"), None if event.by == "config" else event.by
        return node

    def _on_turn_started(self, event: ev.TurnStarted) -> Node:
        label = f"Step {event.step}"
        if not self._step or self._step.label != label:
            note = one_line(event.step_text, _NOTE_CHARS)
            self._step = self._add(Node(f"step-{event.step}", "step", label, note=note))
        node = Node(f"turn-{event.turn}", "turn", f"Turn {event.turn}", self._step, turn=event.turn)
        node.note = "repair" if event.repair else ""
        self._turn = self._add(node)
        if self._completion and self._completion.has(ev.ClaimRefused):
            self._completion.sequel = node
            self._touch(self._completion)
        self._completion = None
        return node

    def _on_turn_finished(self, event: ev.TurnFinished) -> Node:
        turn = self._turn or self._on_anything_else(event)
        turn.by = event.by
        turn.note = " · ".join(filter(None, [turn.note, event.action, one_line(event.summary, _NOTE_CHARS)]))
        if event.action in ("complete", "step_done"):
            completion = self._judged(event)
            completion.label, completion.by = event.action, event.by
            completion.events.append(event)
        return turn

    def _on_step_finished(self, event: ev.StepFinished) -> Node:
        completion = self._judged(event)
        completion.tone, completion.note = "good", f"step {event.step} is done"
        if self._step:
            self._step.tone = "good"
        return completion

    def _on_checkpoint_saved(self, _: ev.Event) -> Node | None:
        return self._turn

    def _on_guidance_started(self, event: ev.GuidanceStarted) -> Node:
        node = self._note(event, "Guidance", event.reason)
        node.by = "runtime"
        return node

    def _on_guidance_decided(self, event: ev.GuidanceDecided) -> Node:
        chosen = "" if event.chosen is None else f"{event.chosen} · "
        node = self._note(event, event.path + event.pointer, chosen + event.how, "decision")
        node.by = "runtime"
        if event.answers and event.chosen is None:
            node.tone, node.fault = "warn", f"In doubt: {event.how}"
        return node

    def _on_context_compacted(self, event: ev.ContextCompacted) -> Node:
        return self._note(event, "Context compacted", f"about {event.tokens_before:,} → {event.tokens_after:,} tokens")

    def _new_round(self, event: ev.Event, parent: Node | None) -> Node:
        name = _round_name(event)
        node = Node(self._free(name), "round", f"Round {event.round}", parent, role=event.role)
        node.turn, node.round, node.order = event.turn, event.round, self._overtaken.get(name, self.seen) - 0.5
        if isinstance(event, ev.ProviderRequest):
            node.form = "aside" if event.aside else "schema" if event.has_schema else None
            node.earlier_request = self._last_requests.get((event.role, event.aside))
        return node

    def _round(self, event: ev.Event, *, is_new: bool = False) -> Node:
        name = _round_name(event)
        if is_new or name not in self._rounds:
            self._rounds[name] = self._add(self._new_round(event, self._place(event)))
            self._overtaken.pop(name, None)
        return self._rounds[name]

    def _on_provider_request(self, event: ev.ProviderRequest) -> Node:
        node = self._round(event, is_new=event.attempt == 1)
        self._last_requests[event.role, event.aside] = event.request
        if not event.aside:
            for call in self._unanswered:
                if call.role == event.role:
                    call.sequel = node
                    self._touch(call)
            self._unanswered = [call for call in self._unanswered if not call.sequel]
        return node

    def _on_provider_response(self, event: ev.ProviderResponse) -> Node:
        node = self._round(event)
        self._touch(node, event.seconds or 0)
        if event.fault and event.fault.context_size:
            self._context_sizes[event.role] = event.fault.context_size
        node.context_size = self._context_sizes.get(event.role)
        if event.fault:
            node.tone, node.fault = "bad", f"Attempt {event.attempt} failed: {event.fault.message}"
            node.note = one_line(event.fault.message, _NOTE_CHARS)
        else:
            said = event.text or event.reasoning
            attempt = f"attempt {event.attempt}" if event.attempt > 1 else ""
            notes = [attempt, one_line(said.text, _NOTE_CHARS) if said else ""]
            node.tone, node.note = "warn" if node.fault else None, " · ".join(filter(None, notes))
        return node

    def _on_provider_waiting(self, event: ev.ProviderWaiting) -> Node:
        return self._rounds.get(_round_name(event)) or self._note(event, "Waiting for the model server", event.reason)

    def _on_reply_rejected(self, event: ev.ReplyRejected) -> Node:
        node = self._round(event)
        node.tone, node.fault, node.note = "bad", f"Invalid reply: {event.problem}", "invalid reply"
        return node

    def _on_tool_call(self, event: ev.ToolCalled) -> Node:
        """The runtime's own call stands beside the rounds, never under one: no model asked for it."""
        by_model = event.type == "model.tool_call"
        parent = self._round(event) if by_model else self._place(event)
        node = Node(f"call-{event.call_id}", "call", event.name or "(no name)", parent, turn=event.turn)
        node.note = one_line(event.raw_arguments.text, _NOTE_CHARS) if event.raw_arguments else ""
        node.by, node.role, node.round = ("model", event.role, event.round) if by_model else ("runtime", None, None)
        return self._add(node)

    def _on_tool_result(self, event: ev.ToolReturned) -> Node:
        node = self.nodes.get(f"call-{event.call_id}") or self._note(event, event.name)
        self._touch(node, event.seconds)
        if not event.ok:
            node.tone, node.fault = "bad", f"{event.name} failed: {one_line(event.output.text, 300)}"
        if event.by == "model":
            self._unanswered.append(node)
        return node

    def _on_approval_requested(self, event: ev.ApprovalRequested) -> Node:
        self._show_at_call(event)
        return self._await(event, event.call_id, "Approval", f"of {event.tool}")

    def _await(self, event: ev.Event, name: str, label: str, note: str) -> Node:
        """After a hand-over the same thing is asked for again, and stays one row."""
        if name not in self._awaited:
            self._awaited[name] = self._note(event, label, note, "signal")
            self._awaited[name].tone = "warn"
        return self._awaited[name]

    def _on_approval_decided(self, event: ev.ApprovalDecided) -> Node:
        node = self._awaited.pop(event.call_id, None) or self._note(event, "Approval", kind="signal")
        node.tone, node.note = ("good", f"{node.note}: given") if event.approved else ("bad", f"{node.note}: refused")
        self._show_at_call(event)
        return node

    def _show_at_call(self, event: ev.ApprovalRequested | ev.ApprovalDecided) -> None:
        if call := self.nodes.get(f"call-{event.call_id.partition('.')[0]}"):
            call.events.append(event)
            self._touch(call)

    def _on_signal_awaited(self, event: ev.SignalAwaited) -> Node:
        return self._await(event, event.name, event.name, "awaited")

    def _on_signal_received(self, event: ev.SignalReceived) -> Node:
        if event.during:
            self._overtaken.setdefault(_round_name(event.during), self.seen)
        if event.too_late:
            return self._note(event, event.name, "too late: the first answer stands", "signal")
        if event.kind == "review":
            return self._review or self._note(event, "Review", "sent while nothing was in doubt", "review")
        if event.kind == "unclear":
            return self._note(event, event.name, "neither a yes nor a no", "signal")
        if event.kind == "say":
            return self._note(event, "Message", event.message or "", "signal")
        if event.kind == "approval":
            return self._awaited.get(event.call_id or "") or self._note(event, event.name, kind="signal")
        node = self._awaited.pop(event.name, None) or self._note(event, event.name, kind="signal")
        node.tone, node.note = ("good", "granted") if event.granted else ("bad", "rejected")
        return node

    def _on_review_requested(self, event: ev.ReviewRequested) -> Node:
        """What is left after an answer is asked again, and stays one row."""
        node = self._review = self._review or self._note(event, "Review", kind="review")
        node.tone, node.note = "warn", count(len(event.doubts), "doubt")
        return node

    def _on_review_taken(self, event: ev.ReviewTaken) -> Node:
        node = self._review or self._note(event, "Correction", kind="review")
        asked = [one.doubts for one in node.events if isinstance(one, ev.ReviewRequested)]
        if all(any(answer.settles(doubt) for answer in event.answers) for doubt in (asked[-1] if asked else ())):
            node.tone, node.note, self._review = "good", f"by {event.sender or 'someone'}", None
        return node

    def _on_assertions_checked(self, event: ev.AssertionsChecked) -> Node:
        node = self._judged(event)
        if event.violations:
            first = event.violations[0]
            node.note = count(event.total, "violation")
            node.tone, node.fault = "bad", one_line(f"{first.artifact}: {first.message}".removeprefix(": "), 300)
        return node

    def _on_validator_verdict(self, event: ev.VerdictGiven) -> Node:
        node = self._judged(event)
        self._unanswered = [call for call in self._unanswered if call.role != "validator"]
        if event.verdict != "pass":
            problem = event.issues[0].problem if event.issues else event.verdict
            node.note = f"validator: {event.verdict}"
            who = "Validator (advisory)" if event.advisory else "Validator"
            node.tone, node.fault = "bad", one_line(f"{who}: {problem}", 300)
        return node

    def _on_claim_refused(self, event: ev.ClaimRefused) -> Node:
        node = self._judged(event)
        node.tone, node.note, node.by = "bad", f"refused · {node.note}".removesuffix(" · "), event.by
        return node

    def _on_repair_requested(self, event: ev.RepairRequested) -> Node:
        return self._judged(event)


_PLACES: dict[type[ev.Event], Callable[[Outline, Any], Node | None]] = {
    ev.RunCreated: Outline._on_run_created,
    ev.RunRetried: Outline._on_run_retried,
    ev.RunHandedOver: Outline._on_run_handed_over,
    ev.Warned: Outline._on_warning,
    ev.RunFinished: Outline._on_run_finished,
    ev.PlanCreated: Outline._on_plan_created,
    ev.TurnStarted: Outline._on_turn_started,
    ev.TurnFinished: Outline._on_turn_finished,
    ev.StepFinished: Outline._on_step_finished,
    ev.GuidanceStarted: Outline._on_guidance_started,
    ev.GuidanceDecided: Outline._on_guidance_decided,
    ev.ContextCompacted: Outline._on_context_compacted,
    ev.ProviderRequest: Outline._on_provider_request,
    ev.ProviderResponse: Outline._on_provider_response,
    ev.ProviderWaiting: Outline._on_provider_waiting,
    ev.ReplyRejected: Outline._on_reply_rejected,
    ev.ToolCalled: Outline._on_tool_call,
    ev.ToolReturned: Outline._on_tool_result,
    ev.ApprovalRequested: Outline._on_approval_requested,
    ev.ApprovalDecided: Outline._on_approval_decided,
    ev.SignalAwaited: Outline._on_signal_awaited,
    ev.SignalReceived: Outline._on_signal_received,
    ev.ReviewRequested: Outline._on_review_requested,
    ev.ReviewTaken: Outline._on_review_taken,
    ev.AssertionsChecked: Outline._on_assertions_checked,
    ev.VerdictGiven: Outline._on_validator_verdict,
    ev.ClaimRefused: Outline._on_claim_refused,
    ev.RepairRequested: Outline._on_repair_requested,
    ev.CheckpointSaved: Outline._on_checkpoint_saved,
    ev.MemorySaved: Outline._on_checkpoint_saved,
}
"""The node that shows each kind of event. Any other kind gets a plain row."""


def _round_name(event: ev.Event | Position) -> str:
    return f"{event.role}-{event.turn}.{event.round}"
