"""A tool call's way through gates and approvals, and what the run's state keeps of it."""

from temporalio import workflow

from sklo import jsontext
from sklo.history.calls import Preview, ToolOutcome, ToolRequest
from sklo.history.commands import COMMAND, why_held
from sklo.history.events import ApprovalRequested, HeldCall
from sklo.history.messages import ToolCall
from sklo.history.operations import CALL_TOOL, PREVIEW
from sklo.history.setup import ToolTraits
from sklo.history.state import FILES_REMEMBERED, Conversation, RunState, StepRecord
from sklo.record import Body
from sklo.text import one_line
from workflows import guards, lifecycle, prompts, signals
from workflows.runtime import Runtime, perform

_DEEDS_A_STEP = 40
_WRITTEN_REMEMBERED = 2000


def traits_of(name: str, frozen: ToolTraits | None) -> ToolTraits:
    """What a tool declared. The runtime's own calls may be to a built-in one that wasn't offered."""
    return frozen or ToolTraits(
        source="local", changes=name != "read_file", reach="sandbox" if name == COMMAND else "files"
    )


def runtime_call(name: str, **arguments: str | int) -> ToolCall:
    """A call that the runtime makes itself."""
    body = Body(text=jsontext.compact(arguments))
    return ToolCall(id=workflow.uuid4().hex[:9], name=name, arguments=body, by="runtime")


async def make(
    run: Runtime,
    talk: Conversation,
    call: ToolCall,
    *,
    refusal: str | None = None,
    output_chars: int | None = None,
    into_transcript: bool = False,
) -> ToolOutcome:
    """Makes a call, or answers it with the reason why not. Either way, the activity `call_tool` gives the result.

    It adds that to the transcript for a model's call, and for the runtime's own only with `into_transcript`.
    """
    if (begun := run.take_handed_over(call)).outcome:
        return begun.outcome
    call = begun.call
    state, by_model = run.state, call.by == "model"
    traits = traits_of(call.name, run.prepared.tools.get(call.name))
    opaque = traits.reach != "files"  # What it reads and writes has to be found out afterwards.
    if traits.changes:
        await lifecycle.take_baseline(run)
    request = ToolRequest(
        setup=run.prepared.setup,
        at=run.position(talk, last=True),
        call=call.model_copy(update={"raw_arguments": None, "normalised": None}),
        transcript=talk.transcript.model_copy(update={"request": None}) if by_model or into_transcript else None,
        watched=tuple(state.owed) if opaque and traits.changes else None,
        unread=tuple(state.unread) if opaque and by_model else None,
        protected=tuple(state.inputs) or None,
        output_chars=output_chars,
        context_size=state.context_sizes.get(talk.role),
        seen=state.seen if traits.changes else None,
        opened=dict(state.opened) if traits.changes and state.opened else None,
        snapshot=state.snapshot if opaque and traits.changes else None,
        baseline=state.baseline if traits.changes and not opaque else None,
    )
    refusal = refusal or (call.problem and f"Error: {call.name} was not run: {call.problem}")
    if not refusal and traits.changes:
        refusal, shown = (begun.refusal, None) if begun.cleared else await _clear(run, request, traits)
        request = request.model_copy(update={"shown": shown})
    read_only = traits.reach == "sandbox" and bool(run.blocking_gates)
    request = request.model_copy(update={"refusal": refusal, "read_only": read_only or None})
    described = f"{call.name} {one_line(call.arguments.text, 100) if call.arguments else ''}"
    result = begun.result or await perform(CALL_TOOL, request, f"{described} (not run)" if refusal else described)
    if result.transcript:
        talk.transcript = result.transcript.model_copy(update={"request": talk.transcript.request})
    if talk.role == "worker":
        state.help.has_called |= by_model
        is_check = call.name == COMMAND and not by_model
        earned = result.outcome.model_copy(update={"written": None}) if is_check else result.outcome
        _credit(run, f"{described}{'' if by_model else ' (by the runtime)'}", earned)
        state.acted |= (has_acted := traits.changes and result.outcome.ok and not is_check)
        if has_acted and (opaque or set(result.outcome.written or ()) - set(state.owed)):
            state.refusal = None  # The work may have changed in a way that its artifacts don't show.
    return result.outcome


async def _clear(run: Runtime, request: ToolRequest, traits: ToolTraits) -> tuple[str | None, str | None]:
    """Holds a changing call for the gates and for approval.

    Returns what the model is told if it may not run, and a fingerprint of the file whose diff a person last saw.
    """
    call, sandboxed = request.call, run.prepared.sandboxed
    gated = bool(run.blocking_gates) and not (traits.reach == "sandbox" and sandboxed)
    reason = why_held(run.config, call.name, traits, sandboxed)
    if not gated and not reason:
        return None, None
    shown = last_held = None
    # What a person let through is the diff that they saw, so a write is previewed again after each wait.
    while (preview := await _preview(request, traits)) != shown:
        if preview.problem:
            return preview.problem, None
        held = HeldCall(call_id=call.id, tool=call.name, arguments=call.arguments or Body(text="{}"), diff=preview.diff)
        if gated and run.blocking_gates:
            await signals.pass_gates(run, held)
        elif reason:
            why = reason if shown is None else "the file changed while the call was held"
            held = held.model_copy(update={"call_id": _id_as_shown(run.state, held)})
            asked = ApprovalRequested(**dict(held), reason=why, **request.at.model_dump())
            if not (decision := await signals.await_approval(run, asked)).granted:
                return prompts.denied(decision), None
            shown = preview
        else:
            break
        last_held = preview.replaces
    return None, last_held


def _id_as_shown(state: RunState, held: HeldCall) -> str:
    """A call that is held again with another diff gets another id, so that a yes to the old diff doesn't count."""
    diff = guards.fingerprint(held.diff)
    if not state.first_shown or state.first_shown[0] != held.call_id:
        state.first_shown = held.call_id, diff
    return held.call_id if diff == state.first_shown[1] else f"{held.call_id}.{diff}"


async def _preview(request: ToolRequest, traits: ToolTraits) -> Preview:
    return await perform(PREVIEW, request, f"preview {request.call.name}") if traits.reach == "files" else Preview()


def _credit(run: Runtime, deed: str, outcome: ToolOutcome) -> None:
    """Keeps what a call read and wrote, for the checks, and a line on it, for the validator."""
    state = run.state
    if outcome.seen:
        state.seen, state.opened = outcome.seen, {}
    for name, fingerprint in (outcome.opened or {}).items():
        state.opened.pop(name, None)
        state.opened[name] = fingerprint
        if len(state.opened) > FILES_REMEMBERED:
            del state.opened[next(iter(state.opened))]
    if outcome.read:
        state.unread = [name for name in state.unread if name not in outcome.read]
    if outcome.written:
        state.help.drop(*outcome.written)
        written = list(dict.fromkeys([*state.written, *outcome.written]))
        forgotten = set(written[:-_WRITTEN_REMEMBERED]) - set(state.owed)
        state.written = [name for name in written if name not in forgotten]
    record = state.records.setdefault(state.step, StepRecord())
    record.deeds.append(f"{deed} -> {'ok' if outcome.ok else 'FAILED'}: {one_line(outcome.output.text, 100)}")
    if len(record.deeds) > _DEEDS_A_STEP:
        del record.deeds[_DEEDS_A_STEP // 2]
        record.omitted += 1
    state.worker.repeats.idle_turns = 0
