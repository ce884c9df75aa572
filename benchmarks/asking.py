"""One request to a real model, outside any run."""

import httpx

from activities.model.providers.reply import parse_response
from activities.model.providers.stream import StreamReader
from activities.model.providers.transport import Exchange, dialect_of, request_body


async def reply_to(prompt, limits):
    """A bad reply is the model's result. Any other fault ends the measurement."""
    role = prompt.role
    exchange = Exchange(role, limits, StreamReader(dialect_of(role), [tool.name for tool in prompt.tools]))
    async with httpx.AsyncClient(timeout=None, trust_env=False) as http:
        await exchange.send(http, request_body(prompt).encode())
    reply = parse_response(exchange.stream, exchange.status or 200, exchange.headers)
    if (fault := exchange.fault or reply.fault) and fault.kind != "model":
        raise SystemExit(f"{role.model} gave no reply: {fault.message}")
    return reply
