"""Responses written out by hand, and what Sklo reads in them."""

import json

from activities.model.providers import PROVIDERS
from activities.model.providers.reply import parse_response
from activities.model.providers.stream import StreamReader

OFFERED = ("read_file", "write_file", "list_files", "pwd")
DONE = b"data: [DONE]\n\n"


def event(data, name=""):
    return (f"event: {name}\n" * bool(name) + f"data: {json.dumps(data, ensure_ascii=False)}\n\n").encode()


def delta(finish_reason=None, **fields):
    return event({"choices": [{"delta": fields, "finish_reason": finish_reason}]})


def fragment(index=None, id=None, name=None, arguments=None):
    return delta(tool_calls=[{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}])


def read(*chunks, provider="openai", status=200, headers=None, **options):
    stream = StreamReader(PROVIDERS[provider], OFFERED)
    for chunk in chunks:
        stream.feed(chunk)
    stream.close()
    return parse_response(stream, status, headers or {}, **options)


def calls(reply):
    return [(call.name, json.loads(call.arguments or "{}")) for call in reply.calls]
