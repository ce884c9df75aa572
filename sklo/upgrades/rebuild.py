"""Rebuilds where an open execution stood from its history: its last whole state, and then all that happened since.

This reads format 1. It decides nothing: what that workflow decided is in its notes and its activities' inputs.
"""

from collections.abc import Iterable
from datetime import UTC
from typing import Any

from pydantic import TypeAdapter
from temporalio.api.history.v1 import HistoryEvent

from sklo.config import Step
from sklo.history import events as ev
from sklo.history import operations as ops
from sklo.history import work
from sklo.history.messages import ToolCall, Transcript
from sklo.history.protocol import AgentTurn, InvalidReply, Plan, read_reply
from sklo.history.signals import MAX_SIGNALS, interpret
from sklo.history.state import Claim, Conversation, Decision, Repeats, RunState, Spent, StepRecord
from sklo.record import Record
from sklo.text import clip, one_line
from sklo.trace.projection import start_input
from sklo.upgrades.executions import BegunCall, Handover, failed_write

_NOTES: TypeAdapter[ev.Note] = TypeAdapter(ev.Note)
_INBOX_CHARS = 200_000
_HEARD = 10
_DEEDS_A_STEP = 40


class Rebuild:
    def __init__(self, events: Iterable[HistoryEvent]) -> None:
        self.state = RunState()
        self.prepared: work.Prepared | None = None
        self.plan: Plan | None = None
        """The planner's reply, until the run has taken it as its plan."""
        self._resume: work.Resume | None = None
        self._gates: object = None
        self._request: Record | None = None
        self._operation: ops.Operation[Any, Any] | None = None
        self._reply: work.ModelResult | None = None
        self._begun: dict[str, BegunCall] = {}
        self._held_call: str | None = None
        self._decision: Decision | None = None
        self._objections: list[work.Violation] = []
        self._guided_writes: int | None = None
        """How many files a guided turn has yet to write, once it has begun to."""
        self._checkpoint_due = self._cancelled = False
        for event in events:
            self._feed(event)

    def handover(self, replaced: Iterable[str] = ()) -> Handover:
        state, before = self.state.model_copy(deep=True), self._resume
        write = next((begun.call for begun in self._begun.values() if _is_guided_write(begun.call)), None)
        claim = self._guided_claim(write) if state.guided else self._claim(state.worker)
        if state.guided:
            forget_guided_requests(state, self.prepared, goes_on=not claim and not state.claim)
        resume = work.Resume(
            reason="continued",
            state=state,
            prepared=self.prepared,
            earlier=(*(before.earlier if before else ()), *replaced),
            inherit=before.inherit if before else None,
        )
        return Handover(
            resume=resume,
            begun=tuple(self._begun.values()),
            held_call=self._held_call,
            decision=self._decision,
            write=write,
            claim=claim,
            checkpoint_due=self._checkpoint_due,
            cancelled=self._cancelled,
        )

    def _claim(self, talk: Conversation) -> Claim | None:
        """Reads the reply that no worker has acted on. An invalid one is answered."""
        if not self._reply or not self.prepared:
            return None
        text, config = _text(self._reply), self.prepared.config
        if config.ask:
            return Claim(reply=AgentTurn(action="complete", summary=clip(text, 2000)), answer=self._reply.text)
        try:
            reply = read_reply(AgentTurn, text)
            if reply.signal and reply.signal not in (config.required_signals or [reply.signal]):
                raise InvalidReply(f'there is no signal "{reply.signal}"')
            if set(reply.artifacts) & set(self._inputs):
                raise InvalidReply("an input can't be an artifact")
        except InvalidReply as problem:
            talk.transcript = talk.transcript.tell(f"That reply is invalid: {problem}. Try again.")
            return None
        return Claim(reply=reply)

    def _guided_claim(self, write: ToolCall | None) -> Claim | None:
        """A guided turn ends with its last write."""
        if self._guided_writes != (1 if write else 0) or not self.state.in_turn:
            return None
        summary = "The runtime asked the model for the files and wrote what it gave."
        reply = AgentTurn(action="complete" if self._on_last_step else "step_done", summary=summary)
        return Claim(reply=reply, by="runtime")

    @property
    def _inputs(self) -> list[str]:
        return [*(self.prepared.inputs if self.prepared else ()), *self.state.inputs]

    @property
    def _on_last_step(self) -> bool:
        return self.state.step == len(self.state.steps) - 1

    def _feed(self, event: HistoryEvent) -> None:
        match event.WhichOneof("attributes"):
            case "workflow_execution_started_event_attributes":
                self._start(event)
            case "workflow_execution_signaled_event_attributes":
                signal = event.workflow_execution_signaled_event_attributes
                self._receive(interpret(signal.signal_name, [payload.data for payload in signal.input.payloads]))
            case "workflow_execution_cancel_requested_event_attributes":
                self._cancelled = True
            case "workflow_properties_modified_event_attributes":
                if "note" in (memo := event.workflow_properties_modified_event_attributes.upserted_memo.fields):
                    self.note(_NOTES.validate_json(memo["note"].data))
            case "activity_task_scheduled_event_attributes":
                scheduled = event.activity_task_scheduled_event_attributes
                self._operation = ops.BY_NAME.get(scheduled.activity_type.name)
                if self._operation:
                    self._request = self._operation.request.model_validate_json(scheduled.input.payloads[0].data)
                    self._ask(self._request)
            case "activity_task_completed_event_attributes" if self._operation:
                result = event.activity_task_completed_event_attributes.result.payloads[0]
                self._answer(self._request, self._operation.result.model_validate_json(result.data))

    def _start(self, event: HistoryEvent) -> None:
        given, self._resume = start_input(event.workflow_execution_started_event_attributes.input.payloads)
        self._gates = given.get("required_signals") if isinstance(given, dict) else None
        if self._resume:
            self.state, self.prepared = self._resume.state, self._resume.prepared
        state = self.state
        state.started = state.started or event.event_time.ToDatetime(UTC).isoformat()
        if self._resume and self._resume.reason != "continued":
            state.spent = Spent()
            state.worker = Conversation(**state.worker.model_dump(include={"role", "transcript", "round", "calls"}))
            if state.claim and state.claim.reply.action == "fail":
                state.claim = None

    def _receive(self, signal: ev.SignalReceived) -> None:
        """The texts are format 1's to the letter, so that they are recognised when they reach the transcript."""
        state, sender, message = self.state, signal.sender, signal.message
        decision = Decision(granted=bool(signal.granted), sender=sender, message=message)
        text = f"Message from {sender or 'the user'}: {message}" if message and signal.granted is not False else None
        if signal.kind == "approval":
            if not self._held_call or self._decision or signal.call_id not in (None, self._held_call):
                return
            self._decision = decision
        elif signal.kind == "signal" and signal.name not in state.signals:
            is_gate = isinstance(self._gates, list) and signal.name in self._gates
            if is_gate or len(state.signals) < MAX_SIGNALS:
                state.signals[signal.name] = decision.model_copy(update={"message": message and clip(message, 1000)})
            by, said = f" by {sender}" if sender else "", f" Their message: {message}" if message else ""
            is_told = decision.granted and (is_gate or not self._gates)
            text = f'The signal "{signal.name}" was granted{by}.{said}' if is_told else None
        if text and sum(map(len, state.inbox)) < _INBOX_CHARS:
            state.inbox.append(text)
        if text and message:
            state.must_hear, state.heard = True, [*state.heard, clip(text, 2000)][-_HEARD:]

    def note(self, note: ev.Note) -> None:
        state, talk = self.state, self.state.worker
        match note:
            case ev.PlanCreated():
                self._adopt(note)
            case ev.TurnStarted():
                state.steps = state.steps or [Step(text=note.step_text)]
                state.turn, state.in_turn, state.acted, state.claim = state.turn + 1, True, False, None
                state.spent.turns, state.briefed_step = state.spent.turns + 1, state.step
                talk.round = talk.rounds_used = 0
                talk.correcting = talk.wrapping_up = False
                self._reply, self._begun, self._guided_writes = None, {}, None
                if not note.repair:
                    state.objections = []
            case ev.StepFinished() if not self._on_last_step:
                state.step, state.claim, talk.repeats = state.step + 1, None, Repeats()
            case ev.GuidanceStarted():
                state.guided, talk.calls, self._reply = True, [], None
            case ev.VerdictGiven():
                self._blame((issue.artifact, f"{issue.problem} {issue.fix}".strip()) for issue in note.issues)
            case ev.RepairRequested():
                state.claim, state.repair, state.objections = None, note.message, self._objections
                state.spent.repairs += 1
            case ev.ApprovalRequested():
                self._held_call, self._decision = note.call_id, None
                if not talk.calls:
                    call = ToolCall(id=note.call_id, name=note.tool, arguments=note.arguments, by="runtime")
                    self._begin(BegunCall(call=call))
            case ev.ApprovalDecided():
                self._held_call = self._decision = None

    def _adopt(self, plan: ev.PlanCreated) -> None:
        state, self.plan = self.state, None
        named = [*plan.artifacts, *(path for step in plan.steps for path in step.artifacts)]
        state.owed = list(dict.fromkeys([*state.owed, *(path for path in named if path not in self._inputs)]))
        inputs = [path for path in plan.inputs if path not in self._inputs and path not in state.owed]
        state.inputs, state.unread = [*state.inputs, *inputs], [*state.unread, *inputs]
        state.steps = [
            step.model_copy(update={"artifacts": tuple(path for path in step.artifacts if path in state.owed)})
            for step in plan.steps
        ]

    def _blame(self, faults: Iterable[tuple[str, str]]) -> None:
        self._objections = [work.Violation(artifact=path, assertion="", message=text) for path, text in faults]

    def _ask(self, request: Record) -> None:
        """A run that was failing is left just before that, where it meets the same end or gets past it."""
        match request:
            case work.CheckpointRequest() | work.FinishRequest(completed=True):
                self.state, self._reply = request.state, None
                self._checkpoint_due = isinstance(request, work.CheckpointRequest)
            case work.ModelRequest() | work.CompactRequest() if request.at.role == "worker":
                self._ask_worker(request)
            case work.ToolRequest() if request.at.role == "worker":
                cleared = self._operation is ops.CALL_TOOL
                self._begin(BegunCall(call=request.call, cleared=cleared, refusal=request.refusal))

    def _ask_worker(self, request: work.ModelRequest | work.CompactRequest) -> None:
        state, talk, self._reply = self.state, self.state.worker, None
        if state.guided:
            if talk.round == 0:  # What people had said by then was in every guided request.
                state.inbox, state.must_hear = [], False
        else:
            told = [message.content for message in request.transcript.unsent[len(talk.transcript.unsent) :]]
            state.inbox = [text for text in state.inbox if text not in told]
            state.must_hear = state.must_hear and bool(state.inbox)
            talk.transcript = request.transcript
            talk.wrapping_up = bool(self.prepared and talk.rounds_used >= self.prepared.config.budget.rounds_per_turn)
        if isinstance(request, work.ModelRequest):
            talk.round, talk.correcting = request.at.round + 1, not request.with_tools and not talk.wrapping_up

    def _begin(self, begun: BegunCall) -> None:
        state = self.state
        if _is_guided_write(begun.call) and self._guided_writes is None:
            due = state.owed if self._on_last_step else state.steps[state.step].artifacts
            self._guided_writes = len(
                [
                    path
                    for path in due
                    if path in {found.artifact for found in state.objections} or path not in state.written
                ]
                or due
            )
        if begun.call.by == "model" or begun.call.name != "read_file":
            self._begun[begun.call.id] = begun

    def _answer(self, request: Record | None, result: Record) -> None:
        state = self.state
        match request, result:
            case _, work.PrepareResult(prepared=work.Prepared() as prepared):
                self.prepared, state.toolless = prepared, list(prepared.toolless)
                state.unread = [name for name in self._inputs if name in state.unread or not state.steps]
                state.owed = list(dict.fromkeys([*(found.path for found in prepared.config.artifacts), *state.owed]))
            case work.ModelRequest() as asked, work.ModelResult() as reply:
                self._hear(asked, reply)
            case work.CompactRequest(at=work.Position(role="worker")), work.Compaction(changed=True) as compaction:
                state.worker.transcript = compaction.transcript
            case work.ToolRequest(at=work.Position(role="worker"), call=call), work.ToolResult() as returned:
                self._credit(call, returned.outcome, returned.transcript)
            case _, work.Assertions(violations=violations) if violations:
                self._blame((found.artifact, f"{found.pointer} {found.message}".strip()) for found in violations)
            case _, work.Checkpoint(snapshot=snapshot):
                state.snapshot, self._checkpoint_due = snapshot, False

    def _hear(self, request: work.ModelRequest, reply: work.ModelResult) -> None:
        state, talk, role, fault = self.state, self.state.worker, request.at.role, reply.fault
        if used := (reply.usage.prompt_tokens or 0) + (reply.usage.output_tokens or 0):
            state.tokens = (state.tokens or 0) + used
        if fault and fault.kind == "no_tools":
            state.toolless.append(role)
        is_final = not fault and not reply.calls
        if role == "planner" and is_final:
            try:
                self.plan = read_reply(Plan, _text(reply))
            except InvalidReply:
                self.plan = None
        elif role == "worker" and not state.guided:
            talk.transcript, self._reply = reply.transcript, reply if is_final else None
            if not fault or fault.kind == "model":
                talk.calls, talk.correcting, talk.rounds_used = list(reply.calls), False, talk.rounds_used + 1

    def _credit(self, call: ToolCall, outcome: work.ToolOutcome, transcript: Transcript | None) -> None:
        state, talk = self.state, self.state.worker
        self._begun.pop(call.id, None)
        if transcript:
            talk.transcript = transcript.model_copy(update={"request": talk.transcript.request})
            talk.calls = [pending for pending in talk.calls if pending.id != call.id]
        elif self._guided_writes and _is_guided_write(call):
            self._guided_writes -= 1
            if not outcome.ok:
                state.inbox.append(failed_write(outcome))
        elif call.name == "run_command":
            self._begun[call.id] = BegunCall(call=call, cleared=True, outcome=outcome)
        state.unread = [name for name in state.unread if name not in (outcome.read or ())]
        state.written = list(dict.fromkeys([*state.written, *(outcome.written or ())]))
        traits = self.prepared.tools.get(call.name) if self.prepared and call.by == "model" else None
        state.acted |= outcome.ok and (_is_guided_write(call) or bool(traits and traits.changes))
        talk.repeats.idle_turns = 0

        deed = f"{call.name} {one_line(call.arguments.text, 100) if call.arguments else ''}"
        by = " (by the runtime)" if call.by == "runtime" else ""
        record = state.records.setdefault(state.step, StepRecord())
        record.deeds.append(f"{deed}{by} -> {'ok' if outcome.ok else 'FAILED'}: {one_line(outcome.output.text, 100)}")
        if len(record.deeds) > _DEEDS_A_STEP:
            del record.deeds[_DEEDS_A_STEP // 2]
            record.omitted += 1


def forget_guided_requests(state: RunState, prepared: work.Prepared | None, *, goes_on: bool) -> None:
    """Format 1 asked a guided worker outside its transcript. One that goes on working has yet to see its inputs."""
    state.worker = Conversation(role="worker", round=state.worker.round)
    if goes_on and prepared:
        state.unread = [*prepared.inputs, *state.inputs]


def _is_guided_write(call: ToolCall) -> bool:
    return call.by == "runtime" and call.name == "write_file"


def _text(reply: work.ModelResult) -> str:
    return reply.answer if reply.answer is not None else reply.text.text if reply.text else ""
