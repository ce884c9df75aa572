"""Rounds and tool calls, until a role gives a valid reply. All three roles talk this way."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from sklo.errors import RunError
from sklo.history.events import ReplyRejected
from sklo.history.protocol import ACTIONS, TOO_LONG, InvalidReply
from sklo.history.rounds import Ask, ModelResult
from sklo.history.state import Conversation
from sklo.jsontext import objects_in
from sklo.text import clip
from workflows import calls, endings, guards, guidance, memory, prompts
from workflows.rounds import NoToolSupport, take_round
from workflows.runtime import Runtime

T = TypeVar("T")
_SHORT_REPLY = 150
"""Tokens for a model whose files are drafted for it, and which would write them out in each reply."""
_LONG_REPLY = 2048
"""Tokens for any other round of a small model, which may never end one."""


async def converse(
    run: Runtime,
    talk: Conversation,
    read: Callable[[ModelResult], T],
    schema: Callable[[], str | None],
    before_round: Callable[[], Awaitable[T | None]] | None = None,
) -> T | None:
    """The reply as `read` understands it, or as `before_round` gives it in the model's place.

    None if the rounds ran out and the wrap-up gave none.
    """
    while True:
        await _answer_calls(run, talk)
        if talk.to_tell:
            talk.transcript = talk.transcript.tell(talk.to_tell)
            talk.to_tell = None
        if talk.wrapping_up and talk.rounds_used > run.config.budget.rounds_per_turn:
            return None
        if before_round and (given := await before_round()):
            return given
        if talk.rounds_used >= run.config.budget.rounds_per_turn and not talk.wrapping_up:
            talk.wrapping_up, talk.transcript = True, talk.transcript.tell(prompts.WRAP_UP)
        ask = _what_to_ask(run, talk, schema)
        may_save = talk.role == "worker" and ask.with_tools and not ask.reply_schema and not ask.brief
        was_guided = bool(talk.moves)
        try:
            result = await take_round(run, talk, ask, keep_whole=may_save and memory.offer_to_save(run, talk))
        except NoToolSupport:
            run.state.toolless.append(talk.role)
            continue
        finally:
            talk.moves = None
        talk.calls, talk.correcting = list(result.calls), False
        saved = may_save and not result.fault and memory.saved_in_passing(run, talk, text_of(result))
        if may_save and result.overlong and result.calls:
            talk.to_tell = prompts.not_saved(TOO_LONG)
        ran_on = result.calls and result.finish_reason == "length" and ask.prediction_limit == _LONG_REPLY
        if ran_on and talk.role == "worker" and not _waits_for_a_check(run):
            run.state.help.stall = "the worker made calls until it reached the token limit"
        if result.calls or saved:  # Both are answered at the top of the loop, where a run that resumes also enters.
            continue
        try:
            if result.fault:
                raise InvalidReply(result.fault.message)
            if result.overlong and not run.config.ask:
                raise InvalidReply(TOO_LONG)
            reply = read(result)
        except InvalidReply as problem:
            talk.correcting = not result.fault and not _is_a_slip(talk, result)
            if was_guided:
                run.state.help.cannot_choose, run.state.help.stall = True, "the worker gave no legal move"
                talk.repeats.invalid.clear()
            reject(run, talk, result, str(problem))
        else:
            talk.repeats.invalid.clear()
            return reply


def _what_to_ask(run: Runtime, talk: Conversation, schema: Callable[[], str | None]) -> Ask:
    """Tools never go with a schema that has no call: given both, models make no call and claim that they did."""
    if talk.wrapping_up or not run.can_call(talk.role) or (talk.correcting and not talk.moves):
        return Ask(reply_schema=schema(), prediction_limit=_LONG_REPLY if talk.role in run.prepared.small else None)
    is_drafted_for = talk.role == "worker" and guidance.drafts_for_the_model(run)
    return Ask(
        with_tools=True,
        reply_schema=talk.moves,
        prediction_limit=_SHORT_REPLY if is_drafted_for else _LONG_REPLY if talk.role in run.prepared.small else None,
        brief=is_drafted_for,
    )


def _is_a_slip(talk: Conversation, result: ModelResult) -> bool:
    """A first reply that is in the protocol but breaks one of its rules. The model needs no schema to mend that, and
    to take the tools away for one round would make its server read the whole prompt twice more."""
    return not talk.repeats.invalid and any(found.get("action") in ACTIONS for found in objects_in(text_of(result)))


def text_of(result: ModelResult) -> str:
    """As much of a reply as its JSON can be read from."""
    return result.answer if result.answer is not None else result.text.text if result.text else ""


def reject(run: Runtime, talk: Conversation, result: ModelResult, problem: str) -> None:
    """Tells the model what was wrong with its reply, and ends the run if that is getting nowhere."""
    run.note(ReplyRejected(problem=problem, **run.position(talk, last=True).model_dump()))
    talk.transcript = talk.transcript.tell(prompts.correction(problem, malformed=talk.correcting))
    if stall := guards.count_invalid(talk.repeats, problem, result.text):
        raise RunError("no_progress", endings.stalled(talk.role, stall))
    if talk.role == "worker" and guards.is_lost(talk.repeats, is_small="worker" in run.prepared.small):
        run.state.help.stall = f"the worker's reply was invalid ({clip(problem, 200)})"


async def _answer_calls(run: Runtime, talk: Conversation) -> None:
    if not talk.calls:
        return
    warned = guards.repeated_call(talk.repeats)
    while talk.calls:
        call = talk.calls[0]
        outcome = await calls.make(run, talk, call, refusal=prompts.NO_MORE_TOOLS if talk.wrapping_up else None)
        del talk.calls[0]
        guards.count_call(talk.repeats, call, outcome)
    match guards.repeated_call(talk.repeats):
        case (call_text, times) if times >= guards.SAME_CALLS and warned:
            stall = f"made the call {call_text} {times} times with the same result, despite a warning"
            raise RunError("no_progress", endings.stalled(talk.role, stall))
        case (call_text, times):
            talk.transcript = talk.transcript.tell(prompts.repeating(call_text, times))
            if talk.role == "worker" and not _waits_for_a_check(run):
                run.state.help.stall = f"the worker made the call {call_text} {times} times"


def _waits_for_a_check(run: Runtime) -> bool:
    return any(found.assertion == "check" for found in run.state.objections)
