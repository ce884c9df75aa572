"""Anthropic's Messages API."""

from itertools import groupby
from urllib.parse import quote

from activities.model.providers.closed_schema import closed_schema
from activities.model.providers.dialect import Lookup, ModelFacts, Prompt, effort, given, history
from activities.model.providers.draft import Draft
from activities.model.providers.fields import Fields
from sklo.config import Role
from sklo.history.messages import Message

_UNKNOWN_OUTPUT_LIMIT = 8192
_LEAST_BUDGET = 1024
_BUDGETS = {"low": 2048, "medium": 8192, "high": 24576}


class Anthropic:
    def url(self, endpoint: str) -> str:
        return f"{endpoint.removesuffix('/v1')}/v1/messages"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}

    def body(self, prompt: Prompt) -> dict[str, object]:
        role, schema = prompt.role, closed_schema(prompt.reply_schema)
        limit = role.prediction_limit or prompt.output_limit or _UNKNOWN_OUTPUT_LIMIT
        adaptive = "adaptive thinking" not in prompt.without
        tools = [{"name": t.name, "description": t.description, "input_schema": t.parameters} for t in prompt.tools]
        sides = groupby(history(prompt), key=lambda message: "assistant" if message.role == "assistant" else "user")
        return given(
            model=role.model,
            stream=True,
            max_tokens=limit,
            temperature=None if role.temperature is None else min(role.temperature, 1),
            top_p=role.top_p,
            top_k=role.top_k,
            thinking=_thinking(role, limit, adaptive),
            cache_control=None if "prompt caching" in prompt.without else {"type": "ephemeral"},
            output_config=given(
                format={"type": "json_schema", "schema": schema} if schema else None,
                effort=role.thinking if adaptive and isinstance(role.thinking, str) else None,
            )
            or None,
            tools=tools or None,
            system=prompt.system or None,
            messages=[
                {"role": side, "content": [block for message in messages for block in _blocks(message)]}
                for side, messages in sides
            ],
        )

    def read(self, event: Fields, draft: Draft) -> None:
        delta, index = event["delta"], event.integer("index")
        match event.text("type"):
            case "message_start":
                _read_usage(event["message"]["usage"], draft)
            case "content_block_start":
                _read_block(event["content_block"], index, draft)
            case "content_block_delta" if delta.text("type") == "input_json_delta":
                draft.add_fragment(index, "", "", delta.fragment("partial_json"))
            case "content_block_delta":
                draft.add_text(delta.fragment("text"), delta.fragment("thinking"))
                for key in ("thinking", "signature"):
                    if draft.sealed and delta.fragment(key):
                        draft.sealed[-1][key] = Fields(draft.sealed[-1]).fragment(key) + delta.fragment(key)
            case "message_delta":
                _read_end(delta, event["usage"], draft)
            case "message_stop":
                draft.ended = True
            case "message":
                for number, block in enumerate(event.each("content")):
                    _read_block(block, number, draft)
                _read_end(event, event["usage"], draft)
                draft.ended = True

    async def describe(self, role: Role, lookup: Lookup) -> ModelFacts:
        root = (role.endpoint or "").removesuffix("/v1")
        model = await lookup(f"{root}/v1/models/{quote(role.model or '', safe='')}", None)
        return ModelFacts(
            context_size=model.integer("max_input_tokens"),
            supports_tools=True,
            output_limit=model.integer("max_tokens"),
            ignored=("seed",),
        )


def _thinking(role: Role, limit: int, adaptive: bool) -> dict[str, object] | None:
    """Newer models take only adaptive thinking, and older ones only a budget."""
    if role.thinking is None:
        return None
    if not role.thinking or adaptive:
        return {"type": "adaptive" if role.thinking else "disabled"}
    return {"type": "enabled", "budget_tokens": max(min(_BUDGETS[effort(role.thinking)], limit // 2), _LEAST_BUDGET)}


def _blocks(message: Message) -> list[object]:
    if message.role == "tool":
        result = {"tool_use_id": message.call_id, "content": message.content, "is_error": bool(message.failed)}
        return [{"type": "tool_result", **result}]
    text: list[object] = [{"type": "text", "text": message.content}] if message.content.strip() else []
    sealed = message.reasoning.sealed if message.reasoning else ()
    calls = [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in message.calls or ()]
    return [*(block for block in sealed if block.get("signature") or block.get("data")), *text, *calls]


def _read_block(block: Fields, index: int | None, draft: Draft) -> None:
    if block.text("type") == "tool_use":
        draft.add_fragment(index, block.text("id"), block.text("name"), block["input"].raw or None)
    else:
        if block.text("type") in ("thinking", "redacted_thinking"):
            draft.sealed.append(block.raw)
        draft.add_text(block.fragment("text"), block.fragment("thinking"))


def _read_end(message: Fields, usage: Fields, draft: Draft) -> None:
    reason = message.text("stop_reason")
    draft.finish_reason = "length" if reason == "max_tokens" else reason or None
    if reason == "model_context_window_exceeded":
        draft.error = reason
    _read_usage(usage, draft)


def _read_usage(usage: Fields, draft: Draft) -> None:
    fresh, cached = usage.integer("input_tokens"), usage.integer("cache_read_input_tokens")
    total = None if fresh is None else fresh + (cached or 0) + (usage.integer("cache_creation_input_tokens") or 0)
    draft.add_usage(prompt_tokens=total, cached_tokens=cached, output_tokens=usage.integer("output_tokens"))
