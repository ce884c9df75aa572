"""What a finished response comes to: text, reasoning and calls, or a classified fault."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from activities.model.providers.draft import Draft, RawCall
from activities.model.providers.faults import classify
from activities.model.providers.leaks import recover_calls
from activities.model.providers.reasoning import split_reasoning
from activities.model.providers.stream import StreamReader
from sklo import jsontext
from sklo.history.rounds import Fault
from sklo.text import one_line, well_formed

MAX_CALLS = 64


@dataclass
class Reply:
    text: str = ""
    reasoning: str = ""
    calls: list[RawCall] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cut_off: bool = False
    thought: bool = False
    """Whether the model spent tokens on reasoning, shown or not."""
    fault: Fault | None = None


def parse_response(
    stream: StreamReader,
    status: int,
    headers: Mapping[str, str],
    *,
    token_limit: int | None = None,
    context_size: int | None = None,
    attempt: int = 1,
    reads: Collection[str] = (),
    schema_bound: bool = False,
) -> Reply:
    """`reads` are the offered tools that change nothing; `schema_bound` says that a reply schema was sent."""
    draft = stream.draft
    if status >= 300:
        return Reply(fault=classify(status, stream.received.decode(errors="replace"), headers, attempt))
    written = well_formed("".join(draft.text))
    text, thought = split_reasoning(written)
    reply = Reply(text, "\n".join(filter(None, [well_formed("".join(draft.reasoning)), thought])))
    if text != written:
        reply.notes.append("took reasoning or channel markup out of the text")
    reply.cut_off = _is_cut_off(draft, token_limit, context_size)
    reply.thought = bool(reply.reasoning or draft.reasoning_tokens or (reply.cut_off and not draft.chars))
    if draft.error is not None:
        reply.fault = classify(status, draft.error, headers, attempt)
    elif "html" in headers.get("content-type", "") and not stream.events:
        page = one_line(stream.received[:2000].decode(errors="replace"), 100)
        reply.fault = Fault(kind="permanent", message=f"it sent a web page, not a reply ({page}). Check the endpoint.")
    elif not stream.received.strip():
        hint = "LM Studio does so when a prompt doesn't fit: check context_size"
        reply.fault = Fault(kind="transient", message=f"the server sent an empty response. {hint}")
    elif not draft.ended or stream.damaged:
        problem = "broke off before its end" if not draft.ended else "held an event that isn't JSON"
        reply.fault = Fault(kind="transient", message=f"the stream {problem}")
    else:
        reply.calls = [call for call in draft.calls if call.name or call.arguments.strip()]
        if schema_bound and not (reply.calls or text.strip() or reply.cut_off) and _is_json(reply.reasoning):
            reply.text, reply.reasoning = reply.reasoning.strip(), ""  # LM Studio does this.
            reply.notes.append("took the answer from the reasoning field, where the server had put it")
        problem = None
        if not reply.calls:
            found = recover_calls(reply.text, draft.offered, reads, schema_bound=schema_bound)
            reply.text, reply.calls, problem = found.text, found.calls, found.problem
        if fault := _model_fault(reply, draft.finish_reason) or problem:
            reply.fault, reply.calls = Fault(kind="model", message=fault), []
    return reply


def _is_json(text: str) -> bool:
    try:
        jsontext.parse(text, lenient=True)
    except ValueError:
        return False
    return True


def _is_cut_off(draft: Draft, token_limit: int | None, context_size: int | None) -> bool:
    """vLLM reports "tool_calls" for a call that a limit cut short, so the counts are looked at too."""
    if draft.finish_reason == "length":
        return True
    read, written = draft.usage.prompt_tokens or 0, draft.usage.output_tokens
    return bool(draft.calls and written and (written == token_limit or read + written == context_size))


def _model_fault(reply: Reply, finish_reason: str | None) -> str | None:
    if len(reply.calls) > MAX_CALLS:
        return f"it makes more than {MAX_CALLS} calls at once"
    if finish_reason in ("content_filter", "refusal"):
        return f"the provider stopped it ({finish_reason})"
    if reply.cut_off and not reply.calls:
        return "it reached the token limit before its end; think and write less at once"
    if not reply.calls and not reply.text.strip():
        return "it has reasoning but no answer" if reply.reasoning else "it is empty"
    return None
