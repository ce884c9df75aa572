"""A run's events as a tree of step → turn → round → tool call. Pure, and fed one event at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from sklo.history import events as ev
from sklo.record import Actor, JsonObject, Ref
from sklo.text import count, one_line

Kind = Literal["step", "plan", "turn", "round", "call", "completion", "decision", "signal", "note", "end"]
Tone = Literal["good", "warn", "bad"]
_ROW = ("key", "kind", "label", "note", "role", "by", "turn", "round", "tone", "fault", "revision")
_NOTE_CHARS = 100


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

    def all_events(self) -> Iterator[ev.Event]:
        yield from self.events
        for child in self.children:
            yield from child.all_events()


class Outline:
    def __init__(self, *, guided: bool = False) -> None:
        self.nodes: dict[str, Node] = {}
        self.seen = 0
        self._step: Node | None = None
        self._turn: Node | None = None
        self._completion: Node | None = None
        self._rounds: dict[str, Node] = {}
        self._awaited: dict[str, Node] = {}
        self._unanswered: list[Node] = []
        self._last_requests: dict[str | None, Ref | None] = {}
        self._context_sizes: dict[str | None, int] = {}
        self._guided = guided

    def feed(self, event: ev.Event) -> None:
        place = getattr(self, f"_on_{event.type.replace('.', '_')}", self._on_anything_else)
        if node := place(event):
            node.events.append(event)
            self._touch(node)
        self.seen += 1

    def pending(self, request: ev.ProviderRequest) -> list[Node]:
        """The round that a request in flight will belong to, after any node above it that is not there yet."""
        if known := self._rounds.get(_round_name(request)):
            return [known]
        parent = self._completion or self._turn or self.nodes.get("plan")
        above = [] if parent else [parent := Node("plan", "plan", "Plan")]
        return [*above, self._new_round(request, parent)]

    def _add(self, node: Node) -> Node:
        node.key = self._free(node.key)
        self.nodes[node.key] = node
        if node.parent:
            node.parent.children.append(node)
        self._touch(node)
        return node

    def _free(self, name: str) -> str:
        """A retry may hold the planner's or the validator's rounds again, under the same numbers."""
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
        if event.role == "validator":
            return self._judged(event)
        return self._completion or self._turn

    def _plan(self) -> Node:
        return self.nodes.get("plan") or self._add(Node("plan", "plan", "Plan"))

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

    def _on_run_retried(self, _: ev.RunRetried) -> Node:
        self._rounds = {name: node for name, node in self._rounds.items() if node.role == "worker"}
        return self._add(Node(f"event-{self.seen}", "note", "Retried", note="with a fresh budget"))

    def _on_run_finished(self, event: ev.RunFinished) -> Node:
        node = self._add(Node("end", "end", event.status.capitalize()))
        node.tone = "good" if event.status == "completed" else "bad" if event.error else "warn"
        if event.error:
            node.note, node.fault = event.error.code, event.error.message
        return node

    def _on_plan_created(self, event: ev.PlanCreated) -> Node:
        node = self._note(event, "Plan amended", kind="plan") if self._turn else self._plan()
        node.note, node.by = count(len(event.steps), "step"), None if event.by == "config" else event.by
        return node

    def _on_turn_started(self, event: ev.TurnStarted) -> Node:
        key = f"step-{event.step}"
        self._step = self.nodes.get(key) or self._add(
            Node(key, "step", f"Step {event.step}", note=one_line(event.step_text, _NOTE_CHARS))
        )
        node = Node(f"turn-{event.turn}", "turn", f"Turn {event.turn}", self._step, turn=event.turn)
        node.note, node.by = "repair" if event.repair else "", "runtime" if self._guided else None
        self._turn = self._add(node)
        if self._completion and self._completion.fault:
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

    _on_memory_saved = _on_checkpoint_saved

    def _on_guidance_started(self, event: ev.GuidanceStarted) -> Node:
        self._guided, self._unanswered = True, []
        if self._turn and not self._turn.by:
            self._turn.by = "runtime"
        node = self._note(event, "Guidance takes over", event.reason)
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
        node = Node(self._free(_round_name(event)), "round", f"Round {event.round}", parent, role=event.role)
        node.turn, node.round, node.earlier_request = event.turn, event.round, self._last_requests.get(event.role)
        return node

    def _round(self, event: ev.Event) -> Node:
        if (name := _round_name(event)) not in self._rounds:
            self._rounds[name] = node = self._add(self._new_round(event, self._place(event)))
            for call in self._unanswered:
                if call.role == event.role:
                    call.sequel = node
                    self._touch(call)
            self._unanswered = []
        return self._rounds[name]

    def _on_provider_request(self, event: ev.ProviderRequest) -> Node:
        node = self._round(event)
        self._last_requests[event.role] = event.request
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
            notes = [f"attempt {event.attempt}" * (event.attempt > 1), one_line(said.text, _NOTE_CHARS) if said else ""]
            node.tone, node.note = "warn" if node.fault else None, " · ".join(filter(None, notes))
        return node

    def _on_provider_waiting(self, event: ev.ProviderWaiting) -> Node:
        return self._rounds.get(_round_name(event)) or self._note(event, "Waiting for the model server", event.reason)

    def _on_reply_rejected(self, event: ev.ReplyRejected) -> Node:
        node = self._round(event)
        node.tone, node.fault, node.note = "bad", f"Invalid reply: {event.problem}", "invalid reply"
        return node

    def _on_model_tool_call(self, event: ev.ToolCalled) -> Node:
        """The runtime's own call stands beside the rounds, never under one: no model asked for it."""
        by_model = event.type == "model.tool_call"
        parent = self._round(event) if by_model else self._place(event)
        node = Node(f"call-{event.call_id}", "call", event.name or "(no name)", parent, turn=event.turn)
        node.note = one_line(event.raw_arguments.text, _NOTE_CHARS) if event.raw_arguments else ""
        node.by, node.role, node.round = ("model", event.role, event.round) if by_model else ("runtime", None, None)
        return self._add(node)

    _on_runtime_tool_call = _on_model_tool_call

    def _on_tool_result(self, event: ev.ToolReturned) -> Node:
        node = self.nodes.get(f"call-{event.call_id}") or self._note(event, event.name)
        self._touch(node, event.seconds)
        if not event.ok:
            node.tone, node.fault = "bad", f"{event.name} failed: {one_line(event.output.text, 300)}"
        if event.by == "model":
            self._unanswered.append(node)
        return node

    def _on_approval_requested(self, event: ev.ApprovalRequested) -> Node:
        node = self._awaited[event.call_id] = self._note(event, "Approval", f"of {event.tool}", "signal")
        node.tone = "warn"
        self._show_at_call(event)
        return node

    def _on_approval_decided(self, event: ev.ApprovalDecided) -> Node:
        node = self._awaited.pop(event.call_id, None) or self._note(event, "Approval", kind="signal")
        node.tone, node.note = ("good", f"{node.note}: given") if event.approved else ("bad", f"{node.note}: refused")
        self._show_at_call(event)
        return node

    def _show_at_call(self, event: ev.ApprovalRequested | ev.ApprovalDecided) -> None:
        if call := self.nodes.get(f"call-{event.call_id}"):
            call.events.append(event)
            self._touch(call)

    def _on_signal_awaited(self, event: ev.SignalAwaited) -> Node:
        node = self._awaited[event.name] = self._note(event, event.name, "awaited", "signal")
        node.tone = "warn"
        return node

    def _on_signal_received(self, event: ev.SignalReceived) -> Node:
        if event.kind == "say":
            return self._note(event, "Message", event.message or "", "signal")
        if event.kind == "approval":
            return self._awaited.get(event.call_id or "") or self._note(event, event.name, kind="signal")
        node = self._awaited.pop(event.name, None) or self._note(event, event.name, kind="signal")
        node.tone, node.note = ("good", "granted") if event.granted else ("bad", "rejected")
        return node

    def _on_assertions_checked(self, event: ev.AssertionsChecked) -> Node:
        node = self._judged(event)
        if event.violations:
            first = event.violations[0]
            node.note = count(event.total, "violation")
            node.tone, node.fault = "bad", one_line(f"{first.artifact}: {first.message}".removeprefix(": "), 300)
        return node

    def _on_validator_verdict(self, event: ev.VerdictGiven) -> Node:
        node, self._unanswered = self._judged(event), []
        if event.verdict != "pass":
            problem = event.issues[0].problem if event.issues else event.verdict
            node.note = f"validator: {event.verdict}"
            node.tone, node.fault = "bad", one_line(f"Validator{' (advisory)' * event.advisory}: {problem}", 300)
        return node

    def _on_claim_refused(self, event: ev.ClaimRefused) -> Node:
        node = self._judged(event)
        node.tone, node.note, node.by = "bad", f"refused · {node.note}".removesuffix(" · "), event.by
        return node

    def _on_repair_requested(self, event: ev.RepairRequested) -> Node:
        return self._judged(event)


def _round_name(event: ev.Event) -> str:
    return f"{event.role}-{event.turn}.{event.round}"
