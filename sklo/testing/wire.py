"""A scripted reply in each provider's streaming format."""

import json
import math
import re
from collections.abc import Callable, Iterator

from sklo.testing.replies import Reply

Encoder = Callable[[Reply, int, int], Iterator[bytes]]
"""Takes the reply, its prompt tokens and its output tokens."""


def _pieces(text: str, reply: Reply) -> list[str]:
    """Word by word if the reply is paced, else whole."""
    return re.findall(r"\s*\S+|\s+", text) if reply.seconds else [text] if text else []


def _event(data: object, name: str = "") -> bytes:
    return ((f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n").encode()


def _logprobs(reply: Reply) -> list[object]:
    top = {token: math.log(probability) for token, probability in (reply.odds or {}).items()}
    rivals = [{"token": token, "logprob": logprob} for token, logprob in top.items()]
    return [{"token": reply.text, "logprob": top.get(reply.text, max(top.values())), "top_logprobs": rivals}]


def _ollama(reply: Reply, read: int, written: int) -> Iterator[bytes]:
    messages: list[dict[str, object]] = [{"thinking": piece} for piece in _pieces(reply.reasoning, reply)]
    messages += [{"content": piece} for piece in _pieces(reply.text, reply)]
    messages += [{"tool_calls": [{"function": {"name": name, "arguments": args}}]} for name, args in reply.calls]
    for message in messages:
        yield json.dumps({"message": {"role": "assistant", "content": "", **message}, "done": False}).encode() + b"\n"
    if reply.odds:
        yield json.dumps({"logprobs": _logprobs(reply), "done": False}).encode() + b"\n"
    counts = {"prompt_eval_count": read, "eval_count": written, "eval_duration": int(reply.seconds * 1e9)}
    yield json.dumps({"done": True, "done_reason": "stop", **counts}).encode() + b"\n"


def _openai(reply: Reply, read: int, written: int) -> Iterator[bytes]:
    deltas: list[dict[str, object]] = [{"reasoning_content": piece} for piece in _pieces(reply.reasoning, reply)]
    deltas += [{"content": piece} for piece in _pieces(reply.text, reply)]
    for index, (name, arguments) in enumerate(reply.calls):
        first, *rest = _pieces(json.dumps(arguments), reply)
        named = {"index": index, "id": f"call_{index}", "type": "function"}
        deltas.append({"tool_calls": [{**named, "function": {"name": name, "arguments": first}}]})
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": piece}}]} for piece in rest]
    for delta in deltas:
        yield _event({"choices": [{"index": 0, "delta": delta}]})
    if reply.odds:
        yield _event({"choices": [{"index": 0, "delta": {}, "logprobs": {"content": _logprobs(reply)}}]})
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if reply.calls else "stop"}
    usage = {"prompt_tokens": read, "completion_tokens": written}
    yield _event({"choices": [ending]}) + _event({"choices": [], "usage": usage}) + b"data: [DONE]\n\n"


def _anthropic(reply: Reply, read: int, written: int) -> Iterator[bytes]:
    def event(kind: str, **fields: object) -> bytes:
        return _event({"type": kind, **fields}, kind)

    yield event("message_start", message={"role": "assistant", "usage": {"input_tokens": read, "output_tokens": 1}})
    blocks = [
        ({"type": kind, kind: ""}, kind, text) for kind, text in (("thinking", reply.reasoning), ("text", reply.text))
    ]
    blocks += [
        ({"type": "tool_use", "id": f"toolu_{n}", "name": name}, "partial_json", json.dumps(arguments))
        for n, (name, arguments) in enumerate(reply.calls)
    ]
    for index, (block, key, text) in enumerate(block for block in blocks if block[2]):
        yield event("content_block_start", index=index, content_block=block)
        for piece in _pieces(text, reply):
            kind = "input_json_delta" if key == "partial_json" else f"{key}_delta"
            yield event("content_block_delta", index=index, delta={"type": kind, key: piece})
        yield event("content_block_stop", index=index)
    reason = "tool_use" if reply.calls else "end_turn"
    yield event("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": written}) + event(
        "message_stop"
    )


def _responses(reply: Reply, read: int, written: int) -> Iterator[bytes]:
    def event(kind: str, **fields: object) -> bytes:
        return _event({"type": f"response.{kind}", **fields}, f"response.{kind}")

    for kind, text in (("reasoning_summary_text", reply.reasoning), ("output_text", reply.text)):
        for piece in _pieces(text, reply):
            yield event(f"{kind}.delta", delta=piece)
    for index, (name, arguments) in enumerate(reply.calls):
        item = {"type": "function_call", "call_id": f"call_{index}", "name": name, "arguments": ""}
        yield event("output_item.added", output_index=index, item=item)
        for piece in _pieces(json.dumps(arguments), reply):
            yield event("function_call_arguments.delta", output_index=index, delta=piece)
        yield event("output_item.done", output_index=index, item=item | {"arguments": json.dumps(arguments)})
    usage = {"input_tokens": read, "output_tokens": written}
    yield event("completed", response={"status": "completed", "usage": usage})


ENCODERS: dict[str, tuple[str, Encoder]] = {
    "/api/chat": ("application/x-ndjson", _ollama),
    "/v1/chat/completions": ("text/event-stream", _openai),
    "/v1/responses": ("text/event-stream", _responses),
    "/v1/messages": ("text/event-stream", _anthropic),
}
"""By path: the content type and the encoder."""
