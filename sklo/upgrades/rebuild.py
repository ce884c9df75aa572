"""Rebuilds where an open execution stood from its history: its last whole state, and then all that happened since.

This reads formats 1 and 2, which had no safe points, and never has to learn another. It decides nothing: what those
workflows decided is in their notes and their activities' inputs.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC
from typing import Any

from pydantic import TypeAdapter
from temporalio.api.history.v1 import HistoryEvent

from sklo.config import Step
from sklo.history import events as ev
from sklo.history import operations as ops
from sklo.history.calls import ToolOutcome, ToolRequest, ToolResult
from sklo.history.checkpoints import Checkpoint, CheckpointRequest, FinishRequest
from sklo.history.checks import Assertions
from sklo.history.grounding import Violation
from sklo.history.inquiries import Drafted, DraftRequest, Progressed
from sklo.history.messages import ToolCall, Transcript
from sklo.history.protocol import AgentTurn, InvalidReply, Plan, read_reply
from sklo.history.rounds import Compaction, CompactRequest, ModelRequest, ModelResult, Position
from sklo.history.setup import Prepared, PrepareResult, Resume
from sklo.history.signals import MAX_SIGNALS
from sklo.history.state import Claim, Conversation, Decision, Repeats, RunState, Spent, StepRecord
from sklo.record import Record
from sklo.text import clip, one_line
from sklo.trace.projection import start_input
from sklo.upgrades.executions import format_of, replaced, signal_of
from sklo.upgrades.records import HAND_OVER, BegunCall, Handover, HandoverResult, Replied, failed_write

_NOTES: TypeAdapter[ev.Note] = TypeAdapter(ev.Note)
_INBOX_CHARS = 200_000
_DEEDS_A_STEP = 40


class Rebuild:
    def __init__(self, events: Sequence[HistoryEvent]) -> None:
        self._format = format_of(events)
        self.state = RunState()
        self.prepared: Prepared | None = None
        self.plan: Plan | None = None
        """The planner's reply, until the run has taken it as its plan."""
        self._early: list[ev.SignalReceived] | None = [] if replaced(events) else None
        """The signals that came before the execution took over from the one that it replaced."""
        self._taken = HandoverResult()
        self._resume: Resume | None = None
        self._gates: object = None
        self._request: Record | None = None
        self._operation: ops.Operation[Any, Any] | None = None
        self._reply: ModelResult | None = None
        self._answered: Replied | None = None
        """The reply to an inquiry's last question."""
        self._begun: dict[str, BegunCall] = {}
        self._held_call: str | None = None
        self._decision: Decision | None = None
        self._objections: list[Violation] = []
        self._guided_writes: int | None = None
        """How many files a guided turn has yet to write, once it has begun to."""
        self._drafted: list[str] = []
        """What `help.drafted` gains with the write that is under way."""
        self._untold: str | None = None
        """The repair that opened this turn, until a request shows it in the transcript."""
        self._checkpoint_due = False
        for event in events:
            self._feed(event)

    def handover(self, executions: Iterable[str] = ()) -> Handover:
        state, before = self.state.model_copy(deep=True), self._resume
        write = next((begun.call for begun in self._begun.values() if _is_guided_write(begun.call)), None)
        claim = self._guided_claim(write) or self._claim(state.worker)
        if self._guided_outside:
            state.worker = Conversation(role="worker", round=state.worker.round)
            if not claim and not state.claim:  # It goes on working, and has yet to see its inputs.
                state.unread = self._inputs
        elif self._untold and not claim:
            state.worker.transcript = state.worker.transcript.tell(self._untold)
        if write:
            state.help.keep(*self._drafted)
        resume = Resume(
            reason="continued",
            state=state,
            prepared=self.prepared,
            earlier=(*(before.earlier if before else ()), *executions),
            inherit=before.inherit if before else None,
        )
        return Handover(
            resume=resume,
            replied=self._answered,
            begun=tuple(self._begun.values()),
            held_call=self._held_call,
            decision=self._decision,
            write=write,
            claim=claim,
            checkpoint_due=self._checkpoint_due,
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
    def _guided_outside(self) -> bool:
        """Format 1 asked a guided worker outside its transcript, and for the rest of the run."""
        return self.state.guided and self._format == 1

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
                self._receive(signal_of(event, self._format))
            case "workflow_properties_modified_event_attributes":
                if "note" in (memo := event.workflow_properties_modified_event_attributes.upserted_memo.fields):
                    self.note(_NOTES.validate_json(memo["note"].data))
            case "activity_task_scheduled_event_attributes":
                scheduled = event.activity_task_scheduled_event_attributes
                self._operation = ops.BY_NAME.get(scheduled.activity_type.name)
                if self._operation:
                    self._request = self._operation.request.model_validate_json(scheduled.input.payloads[0].data)
                    self._ask(self._request)
                elif scheduled.activity_type.name == HAND_OVER.name:
                    self._operation = HAND_OVER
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
        """The texts are those formats' to the letter, so that they are recognised when they reach the transcript."""
        if self._early is not None:
            self._early.append(signal)
            return
        state, sender, message = self.state, signal.sender, signal.message
        decision = Decision(granted=bool(signal.granted), sender=sender, message=message)
        text = f"Message from {sender or 'the user'}: {message}" if message and signal.granted is not False else None
        if signal.kind == "approval":
            if not self._held_call or self._decision or signal.call_id not in (None, self._held_call):
                return
            self._decision = decision
        elif signal.kind == "signal" and signal.name not in state.signals:
            is_gate = signal.name in state.gates or (isinstance(self._gates, list) and signal.name in self._gates)
            if is_gate or len(state.signals) < MAX_SIGNALS:
                state.signals[signal.name] = decision.model_copy(update={"message": message and clip(message, 1000)})
            by, said = f" by {sender}" if sender else "", f" Their message: {message}" if message else ""
            is_told = decision.granted and (is_gate or not self._gates)
            text = f'The signal "{signal.name}" was granted{by}.{said}' if is_told else None
        if text and sum(map(len, state.inbox)) < _INBOX_CHARS:
            state.inbox.append(text)
        if text and message:
            state.must_hear, state.heard = True, [*state.heard, text]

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
                self._reply, self._begun, self._guided_writes, self._untold = None, {}, None, state.repair
                if not note.repair:
                    state.objections = []
            case ev.StepFinished() if not self._on_last_step:
                state.step, state.claim, talk.repeats = state.step + 1, None, Repeats()
            case ev.GuidanceStarted():
                state.guided, state.help.stall, talk.calls, self._reply = True, note.reason, [], None
            case ev.MemorySaved():
                state.memory |= note.memory
            case ev.RunHandedOver() if self._taken.handover:
                self._take_over(self._taken.handover)
            case ev.VerdictGiven():
                faults = ((issue.artifact, f"{issue.problem} {issue.fix}".strip()) for issue in note.issues)
                self._objections = [Violation(artifact=at, assertion="validator", message=why) for at, why in faults]
            case ev.RepairRequested():
                state.claim, state.repair, state.objections = None, note.message, self._objections
                state.spent.repairs += 1
                for found in self._objections:
                    for path in [found.artifact] if found.artifact else state.owed:
                        state.help.drop(path)
            case ev.ApprovalRequested():
                self._held_call, self._decision = note.call_id, None
                if not talk.calls:
                    call = ToolCall(id=note.call_id, name=note.tool, arguments=note.arguments, by="runtime")
                    self._begin(BegunCall(call=call))
            case ev.ApprovalDecided():
                self._held_call = self._decision = None

    def _take_over(self, handover: Handover) -> None:
        self.state, self.prepared = handover.resume.state, handover.resume.prepared
        self._held_call, self._decision = handover.held_call, handover.decision
        for begun in handover.begun:
            self._begin(begun)
        early, self._early = self._early or [], None
        for signal in early[self._taken.shared_signals :]:
            self._receive(signal)

    def _adopt(self, plan: ev.PlanCreated) -> None:
        state, self.plan = self.state, None
        named = [*plan.artifacts, *(path for step in plan.steps for path in step.artifacts)]
        state.owed = list(dict.fromkeys([*state.owed, *(path for path in named if path not in self._inputs)]))
        inputs = [path for path in plan.inputs if path not in self._inputs and path not in state.owed]
        state.inputs, state.unread = [*state.inputs, *inputs], [*state.unread, *inputs]
        state.gates = list(dict.fromkeys([*state.gates, *plan.signals]))
        state.contracts |= plan.contracts
        state.steps = [
            step.model_copy(update={"artifacts": tuple(path for path in step.artifacts if path in state.owed)})
            for step in plan.steps
        ]

    def _ask(self, request: Record) -> None:
        """A run that was failing is left just before that, where it meets the same end or gets past it."""
        match request:
            case CheckpointRequest() | FinishRequest(completed=True):
                self.state, self._reply, self._untold = request.state, None, None
                self._checkpoint_due = self._operation is ops.CHECKPOINT
            case DraftRequest():
                self._deliver()
            case ModelRequest(at=Position(role="worker"), system=str()) if self._format == 2:
                self.state.worker.round = request.at.round + 1
            case ModelRequest() | CompactRequest() if request.at.role == "worker":
                self._ask_worker(request)
            case ToolRequest() if request.at.role == "worker":
                cleared = self._operation is ops.CALL_TOOL
                self._begin(BegunCall(call=request.call, cleared=cleared, refusal=request.refusal))

    def _deliver(self) -> None:
        """A draft has heard all that people have said."""
        state, talk = self.state, self.state.worker
        if state.must_hear:
            state.help.drafted = []
        if talk.transcript.head or talk.transcript.unsent:  # An empty one is opened with what was heard.
            for text in state.inbox:
                talk.transcript = talk.transcript.tell(text)
        state.inbox, state.must_hear = [], False

    def _ask_worker(self, request: ModelRequest | CompactRequest) -> None:
        state, talk, self._reply = self.state, self.state.worker, None
        if self._guided_outside:
            if talk.round == 0:  # What people had said by then was in every guided request.
                state.inbox, state.must_hear = [], False
        else:
            told = [message.content for message in request.transcript.unsent[len(talk.transcript.unsent) :]]
            state.inbox = [text for text in state.inbox if text not in told]
            state.must_hear = state.must_hear and bool(state.inbox)
            talk.transcript, self._untold = request.transcript, None
            talk.wrapping_up = bool(self.prepared and talk.rounds_used >= self.prepared.config.budget.rounds_per_turn)
        if isinstance(request, ModelRequest):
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
            case _, PrepareResult(prepared=Prepared() as prepared):
                self.prepared, state.toolless = prepared, list(prepared.toolless)
                state.unread = [name for name in self._inputs if name in state.unread or not state.steps]
                state.owed = list(dict.fromkeys([*(found.path for found in prepared.config.artifacts), *state.owed]))
            case _, HandoverResult() as taken:
                self._taken = taken
            case _, Progressed() as progressed:
                state.help.answers = progressed.answers
                if isinstance(request, DraftRequest) and isinstance(progressed, Drafted) and request.artifact:
                    self._drafted = [request.artifact.path]
            case ModelRequest() as asked, ModelResult() as reply:
                self._hear(asked, reply)
            case CompactRequest(at=Position(role="worker")), Compaction(changed=True) as compaction:
                state.worker.compacted += filter(None, [state.worker.transcript.head])
                state.worker.transcript = compaction.transcript
            case ToolRequest(at=Position(role="worker"), call=call), ToolResult() as returned:
                self._credit(call, returned.outcome, returned.transcript)
            case _, Assertions(violations=violations) if violations:
                self._objections = list(violations)
            case _, Checkpoint(snapshot=snapshot):
                state.snapshot, self._checkpoint_due = snapshot, False
                if self._operation is ops.BASELINE:
                    state.baseline = snapshot

    def _hear(self, request: ModelRequest, reply: ModelResult) -> None:
        state, talk, role, fault = self.state, self.state.worker, request.at.role, reply.fault
        if used := (reply.usage.prompt_tokens or 0) + (reply.usage.output_tokens or 0):
            state.tokens = (state.tokens or 0) + used
        if fault and fault.kind == "no_tools":
            state.toolless.append(role)
        is_final = not fault and not reply.calls
        if request.system is not None:
            self._answered = Replied(request=request, result=reply)
        elif role == "planner" and is_final:
            try:
                self.plan = read_reply(Plan, _text(reply))
            except InvalidReply:
                self.plan = None
        elif role == "worker" and not self._guided_outside:
            talk.transcript, self._reply, state.help.stall = reply.transcript, reply if is_final else None, None
            if not fault or fault.kind == "model":
                talk.calls, talk.correcting, talk.rounds_used = list(reply.calls), False, talk.rounds_used + 1

    def _credit(self, call: ToolCall, outcome: ToolOutcome, transcript: Transcript | None) -> None:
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
        if outcome.seen:
            state.seen, state.opened = outcome.seen, {}
        state.opened |= outcome.opened or {}
        state.help.has_called |= call.by == "model"
        for path in outcome.written or ():
            state.help.drop(path)
        if outcome.ok and _is_guided_write(call):
            state.help.keep(*self._drafted)
            state.objections = [found for found in state.objections if found.artifact not in self._drafted]
        state.unread = [name for name in state.unread if name not in (outcome.read or ())]
        if self._format == 1 or call.by == "model" or _is_guided_write(call):  # What a check writes is nobody's work.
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


def _is_guided_write(call: ToolCall) -> bool:
    return call.by == "runtime" and call.name == "write_file"


def _text(reply: ModelResult) -> str:
    return reply.answer if reply.answer is not None else reply.text.text if reply.text else ""
