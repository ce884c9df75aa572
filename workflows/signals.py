"""What people send to a run, and how the run waits for it."""

from collections.abc import Callable

from temporalio import workflow

from sklo.errors import RunError
from sklo.history.events import ApprovalDecided, ApprovalRequested, HeldCall, SignalAwaited, SignalReceived, Warned
from sklo.history.signals import INBOX_CHARS, MAX_SIGNALS
from sklo.history.state import Decision
from sklo.text import clip
from workflows import endings, guards, prompts
from workflows.notifying import notify
from workflows.runtime import Runtime, heed_cancel


def receive(run: Runtime, signal: SignalReceived) -> None:
    state = run.state
    decision = Decision(granted=bool(signal.granted), sender=signal.sender, message=signal.message)
    match signal.kind:
        case "say" if signal.message:
            _tell(run, prompts.said(decision), own_words=True)
        case "review" if signal.review and len(state.reviews) < MAX_SIGNALS:
            state.reviews.append(signal.review)
        case "unclear":
            run.note(Warned(message=endings.unclear_signal(signal.name, signal.message)))
        case "approval" if run.held_call and not run.decision and signal.call_id in (None, run.held_call):
            run.decision = decision
            if decision.granted and decision.message:
                _tell(run, prompts.said(decision), own_words=True)
        case "signal" if signal.name not in state.signals:  # The first answer stands.
            required = run.given.get("required_signals") if isinstance(run.given, dict) else None
            expected = (
                not required or signal.name in state.gates or (isinstance(required, list) and signal.name in required)
            )
            if len(state.signals) < MAX_SIGNALS or (required and expected):
                state.signals[signal.name] = decision.model_copy(update={"message": _short(decision.message)})
            if decision.granted and expected:
                _tell(run, prompts.granted(signal.name, decision), own_words=bool(decision.message))
        case "signal" if signal.granted and signal.message:
            _tell(run, prompts.said(decision), own_words=True)


def _short(message: str | None) -> str | None:
    return message and clip(message, 1000)


def _tell(run: Runtime, text: str, *, own_words: bool) -> None:
    state = run.state
    if sum(map(len, [*state.inbox, text])) > INBOX_CHARS:
        run.note(Warned(message=endings.inbox_full(text)))
        return
    state.inbox.append(text)
    if own_words:
        state.must_hear = True
        remember(run, text)


def remember(run: Runtime, text: str) -> None:
    """Keeps words for guided requests and for after a compaction. Past the limit, the oldest that were passed on go."""
    heard = run.state.heard
    heard.append(text)
    while sum(map(len, heard)) > INBOX_CHARS and heard[0] not in run.state.inbox:
        del heard[0]


def deliver(run: Runtime) -> None:
    """Gives the worker what has arrived since its last round. A required signal that was rejected ends the run here."""
    state, talk = run.state, run.state.worker
    for name in run.blocking_gates:
        if name in state.signals:
            raise RunError("signal_rejected", endings.rejected(name, state.signals[name]))
    for text in state.inbox:
        talk.transcript = talk.transcript.tell(text)
    if state.must_hear:
        state.help.drafted.clear()  # Those drafts didn't know of it.
    state.inbox, state.must_hear = [], False


async def answer_wait(run: Runtime, name: str) -> None:
    """The worker's own `wait`. One for a signal that has arrived is answered at once."""
    state = run.state
    if name in state.signals and state.signals[name].granted:
        state.inbox.append(prompts.already_granted(name))
        if state.worker.repeats.idle_turns >= guards.NEEDLESS_WAITS:
            state.claim = None
            raise RunError("no_progress", endings.stalled("worker", f"keeps waiting for {name!r}, which was granted"))
    else:
        await _await_signal(run, name)
        state.worker.repeats.idle_turns = 0


async def pass_gates(run: Runtime, held: HeldCall | None = None) -> None:
    for name in run.blocking_gates:
        await _await_signal(run, name, held)


async def _await_signal(run: Runtime, name: str, held: HeldCall | None = None) -> None:
    state = run.state
    if name not in state.signals:
        run.note(SignalAwaited(name=name, summary=state.summary, held_call=held, turn=state.turn))
        await until(run, lambda: name in state.signals, f"The signal {name!r}")
    if not state.signals[name].granted:
        raise RunError("signal_rejected", endings.rejected(name, state.signals[name]))


async def await_approval(run: Runtime, request: ApprovalRequested) -> Decision:
    """A decision counts only for the call that is held when it arrives."""
    if run.held_call != request.call_id:  # One that was handed over is held already, and may have been decided.
        run.held_call, run.decision = request.call_id, None
    if not run.decision:
        run.note(request)
    try:
        await until(run, lambda: run.decision is not None, f"A decision on the call to {request.tool}")
    finally:
        run.held_call = None
    decision = run.decision or Decision(granted=False)
    run.note(
        ApprovalDecided(
            call_id=request.call_id,
            approved=decision.granted,
            sender=decision.sender,
            message=decision.message,
            **request.model_dump(include={"role", "turn", "round"}),
        )
    )
    return decision


async def until(run: Runtime, arrived: Callable[[], bool], what: str, *, tell: bool = True) -> None:
    heed_cancel()
    if tell and not arrived():
        await notify(run)
        heed_cancel()
    seconds = run.config.budget.signal_timeout_seconds
    try:
        await workflow.wait_condition(arrived, timeout=seconds)
    except TimeoutError:
        message = f"{what} did not arrive within {seconds:g} s (budget.signal_timeout_seconds)."
        raise RunError("signal_timeout", f"{message} A retry waits for it again.") from None
    run.show()
