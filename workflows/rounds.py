"""One round: as many attempts as it takes to get the model's reply, within its context."""

from itertools import count

from sklo.errors import RunError
from sklo.history.events import Warned
from sklo.history.messages import Transcript
from sklo.history.operations import CALL_MODEL, COMPACT
from sklo.history.rounds import Ask, CompactRequest, Fault, ModelRequest, ModelResult
from sklo.history.state import Conversation
from sklo.record import RoleName
from workflows import endings, prompts
from workflows.patience import Patience
from workflows.runtime import Interrupted, Runtime, perform

_MOST_INTERRUPTIONS = 50
_MOST_BROKEN_STREAMS = 8
_MOST_OVERFLOWS = 3
_ESTIMATE_MARGIN = 1.4
"""Estimates run high, so only a prompt this far past the context is refused without asking the server."""


class NoToolSupport(Exception):
    pass


def usable_tokens(run: Runtime, role: RoleName) -> int | None:
    """How much of a role's context a prompt may take, leaving room for the reply."""
    if not (context := run.context_size(role)):
        return None
    reply = run.config.roles[role].prediction_limit or min(context // 4, 4096)
    return int(context * 0.95) - min(reply, context // 2)


def fullest_prompt(run: Runtime, role: RoleName) -> int | None:
    """How much a prompt may take when the reply is only a note to memory. A set prediction_limit must still fit."""
    context = run.context_size(role)
    return int(context * 0.9) if context and not run.config.roles[role].prediction_limit else usable_tokens(run, role)


async def take_round(
    run: Runtime, talk: Conversation, ask: Ask, about: str = "", *, keep_whole: bool = False
) -> ModelResult:
    """The reply, which may be a fault of the model's own. Any other fault is dealt with here or ends the run."""
    if not keep_whole:
        await _make_room(run, talk)
    role, at, patience = run.config.roles[talk.role], run.position(talk), Patience(run)
    server = f"The {talk.role}'s model {role.model} at {role.endpoint}"
    talk.round += 1
    interruptions = broken = overflows = 0
    for attempt in count(1):
        request = ModelRequest(
            setup=run.prepared.setup, at=at, attempt=attempt, transcript=talk.transcript, **vars(ask)
        )
        summary = f"{at.role}: turn {at.turn}, round {at.round} {about}"
        if attempt > 1:
            summary += f" (attempt {attempt})"
        try:
            result = run.take_handed_over_reply(request) or await perform(CALL_MODEL, request, summary, once=True)
        except Interrupted:
            if (interruptions := interruptions + 1) > _MOST_INTERRUPTIONS:
                raise RunError("internal_error", "The worker keeps dying during one request. See its log.") from None
            continue
        talk.transcript = result.transcript
        if used := (result.usage.prompt_tokens or 0) + (result.usage.output_tokens or 0):
            run.state.tokens = (run.state.tokens or 0) + used
        match result.fault:
            case None | Fault(kind="model"):
                talk.rounds_used += 1
                return result
            case Fault(kind="transient") as fault:
                broken += result.status == 200
                limit = run.config.limits.provider_patience_seconds if broken < _MOST_BROKEN_STREAMS else -1
                await patience.wait(fault, limit, server, at, result.seconds)
            case Fault(kind="overflow") as fault:
                if fault.context_size and fault.context_size < (run.context_size(talk.role) or 1 << 62):
                    run.state.context_sizes[talk.role] = fault.context_size
                if (overflows := overflows + 1) > _MOST_OVERFLOWS or not await _compact(run, talk, last=True):
                    raise RunError("context_overflow", endings.overflow(talk.role, fault.message))
            case Fault(kind="no_tools") as fault if ask.with_tools:
                raise NoToolSupport(fault.message)
            case Fault(kind="no_schema") if ask.reply_schema:
                ask = ask.model_copy(update={"reply_schema": None})
            case Fault(kind="no_option") as fault:  # The worker leaves that option out from now on.
                if fault.warns:
                    run.note(Warned(message=f"{server}: {fault.message}."))
            case Fault() as fault:
                raise RunError("provider_rejected", f"{server} refused the request: {fault.message}")
    raise AssertionError("unreachable")


async def _make_room(run: Runtime, talk: Conversation) -> None:
    usable, context = usable_tokens(run, talk.role), run.context_size(talk.role)
    if not usable or not context or talk.transcript.tokens <= usable:
        return
    if talk.transcript.head:
        await _compact(run, talk)
    if talk.transcript.tokens > context * _ESTIMATE_MARGIN:
        reason = f"it takes about {talk.transcript.tokens:,} tokens, of {context:,}"
        raise RunError("context_overflow", endings.overflow(talk.role, reason))


async def _compact(run: Runtime, talk: Conversation, *, last: bool = False) -> bool:
    """Halves the transcript. False if nothing in it can go."""
    overhead = run.prepared.overhead_tokens[talk.role]
    tokens = min(talk.transcript.tokens, usable_tokens(run, talk.role) or talk.transcript.tokens)
    request = CompactRequest(
        setup=run.prepared.setup,
        at=run.position(talk, last=last),
        transcript=talk.transcript,
        opening=prompts.recap(run.config, run.state, run.inputs, run.prepared.schemas)
        if talk is run.state.worker
        else None,
        target_tokens=max(tokens - overhead, 0) // 2,
        overhead_tokens=overhead,
    )
    compaction = await perform(COMPACT, request, f"compact the {talk.role}'s context")
    if compaction.changed:
        talk.compacted += filter(None, [talk.transcript.head])
        talk.transcript, talk.warned = compaction.transcript, False
    return compaction.changed


def conversation(run: Runtime, role: RoleName, first_round: int = 0) -> Conversation:
    """A fresh context."""
    return Conversation(role=role, round=first_round, transcript=Transcript(tokens=run.prepared.overhead_tokens[role]))
