"""Anthropic's Messages API."""

from itertools import groupby
from urllib.parse import quote

from activities.providers.dialect import Lookup, ModelFacts, Prompt, given
from activities.providers.draft import Draft
from activities.providers.fields import Fields
from sklo.config import Role
from sklo.history.messages import Message

_REQUIRED_MAX_TOKENS = 8192


class Anthropic:
    def url(self, endpoint: str) -> str:
        return f"{endpoint.removesuffix('/v1')}/v1/messages"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}

    def body(self, prompt: Prompt) -> dict[str, object]:
        role, schema = prompt.role, prompt.reply_schema
        tools = [{"name": t.name, "description": t.description, "input_schema": t.parameters} for t in prompt.tools]
        sides = groupby(prompt.messages, key=lambda message: "assistant" if message.role == "assistant" else "user")
        return given(
            model=role.model,
            stream=True,
            max_tokens=role.prediction_limit or _REQUIRED_MAX_TOKENS,
            temperature=None if role.temperature is None else min(role.temperature, 1),
            thinking=None if role.thinking is None else {"type": "adaptive" if role.thinking else "disabled"},
            output_config=given(
                format={"type": "json_schema", "schema": schema} if schema else None,
                effort=role.thinking if isinstance(role.thinking, str) else None,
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
        return ModelFacts(context_size=model.integer("max_input_tokens"), supports_tools=True)


def _blocks(message: Message) -> list[object]:
    if message.role == "tool":
        result = {"tool_use_id": message.call_id, "content": message.content, "is_error": bool(message.failed)}
        return [{"type": "tool_result", **result}]
    text: list[object] = [{"type": "text", "text": message.content}] if message.content.strip() else []
    return text + [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in message.calls or ()]


def _read_block(block: Fields, index: int | None, draft: Draft) -> None:
    if block.text("type") == "tool_use":
        draft.add_fragment(index, block.text("id"), block.text("name"), block["input"].raw or None)
    else:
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
