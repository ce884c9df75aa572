"""Whether a model's chat template shows it all that a run sends: its tools, its past calls and their results."""

from contextlib import suppress

import httpx

from activities.model.providers.dialect import ModelFacts, Prompt
from activities.model.providers.openai import TEMPLATE_CURE
from activities.model.providers.transport import headers_for, request_body
from sklo.config import Role
from sklo.history.messages import Message, PastCall, ToolSpec

_MARKS = {"the tools": "Tells a depth.", "the model's past calls": "Quillhaven", "results of calls": "7341 fathoms"}
_TOOL = ToolSpec(
    name="sound",
    description=_MARKS["the tools"],
    parameters={"type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]},
)
_CALL = PastCall(id="sound0001", name="sound", arguments={"port": _MARKS["the model's past calls"]})
_MESSAGES = (
    Message(role="user", content="How deep is it?"),
    Message(role="assistant", content="", calls=(_CALL,)),
    Message(role="tool", content=_MARKS["results of calls"], call_id=_CALL.id, tool=_CALL.name),
)


async def template_fault(http: httpx.AsyncClient, role: Role, facts: ModelFacts) -> str | None:
    """What the server says of the template, or else what is missing once llama.cpp has applied it to a sample."""
    if facts.template_fault or not facts.applies_template or facts.supports_tools is False:
        return facts.template_fault
    url = f"{(role.endpoint or '').removesuffix('/chat/completions').removesuffix('/v1')}/apply-template"
    body = request_body(Prompt(role, "Answer.", _MESSAGES, [_TOOL]))
    with suppress(httpx.HTTPError, ValueError, KeyError, TypeError):
        response = await http.post(url, content=body, headers=headers_for(role), timeout=10)
        rendered = response.raise_for_status().json()["prompt"]
        if dropped := [what for what, mark in _MARKS.items() if mark not in rendered]:
            return f"drops {' and '.join(dropped)}. {TEMPLATE_CURE}"
    return None
