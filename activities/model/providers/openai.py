"""OpenAI's chat completions, as OpenAI, OpenRouter, llama.cpp, vLLM and LM Studio serve them."""

from dataclasses import replace
from urllib.parse import urlsplit

from activities.model.providers.dialect import (
    Lookup,
    ModelFacts,
    Prompt,
    bearer,
    conversation,
    effort,
    function_tools,
    given,
    is_at,
)
from activities.model.providers.draft import Draft
from activities.model.providers.fields import Fields
from activities.model.providers.ollama import loaded_context
from sklo.config import Role
from sklo.history.messages import Message
from sklo.jsontext import compact
from sklo.record import JsonObject

OPENAI_HOSTS = ("openai.com", "openai.azure.com")
TEMPLATE_CURE = "Start llama-server with --chat-template-file and a template that shows tools, calls and results."
_REASONING_FIELDS = ("reasoning_content", "reasoning")
_UNSIGNED: JsonObject = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Gemini takes for a call that it didn't make itself."""
_OPENROUTER_NAMES = {"thinking": "reasoning", **{key: key for key in ("temperature", "top_p", "top_k", "seed")}}
_OLLAMA_V1_CONTEXT = 4096
"""What Ollama gives a model on a small machine, past which its /v1 endpoint drops messages without a word."""
_OLLAMA_V1 = (
    "Through /v1, Ollama ignores context_size and cuts long prompts without a word. "
    'Set provider = "ollama", and take /v1 off the endpoint.'
)


class OpenAI:
    def url(self, endpoint: str) -> str:
        return f"{_base(endpoint)}/chat/completions"

    def headers(self, key: str | None) -> dict[str, str]:
        return bearer(key)

    def body(self, prompt: Prompt) -> dict[str, object]:
        role, schema = prompt.role, prompt.reply_schema
        # OpenAI's reasoning models refuse the older name, and most other servers know no other.
        hosted = is_at(role, *OPENAI_HOSTS)
        deepseek, google = is_at(role, "deepseek.com"), is_at(role, "googleapis.com")
        reply_format = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema, "strict": False}}
        return given(
            model=role.model,
            stream=True,
            stream_options=None if "usage in the stream" in prompt.without else {"include_usage": True},
            temperature=role.temperature,
            top_p=role.top_p,
            top_k=None if hosted else role.top_k,
            **{"random_seed" if is_at(role, "mistral.ai") else "seed": role.seed},
            **{"max_completion_tokens" if hosted else "max_tokens": role.prediction_limit},
            **_thinking(role),
            **prompt.probabilities,
            response_format=reply_format if schema else None,
            tools=function_tools(prompt.tools),
            messages=[_message(message, deepseek, google) for message in conversation(prompt)],
        )

    def read(self, event: Fields, draft: Draft) -> None:
        for choice in event.each("choices")[:1]:
            # A last chunk may repeat, as a whole message, all that was streamed.
            delta = choice["delta"] if choice["delta"] or draft.chunks else choice["message"]
            parts = "".join(part.fragment("text") for part in delta.each("content"))
            draft.add_text(
                delta.fragment("content") or parts or delta.fragment("refusal"),
                delta.fragment("reasoning_content") or delta.fragment("reasoning"),
            )
            draft.tokens += choice["logprobs"].each("content")
            if field := next((name for name in _REASONING_FIELDS if delta.fragment(name)), None):
                draft.reasoning_field = field
            for detail in delta.each("reasoning_details"):
                _add_detail(detail, draft)
            for call in delta.each("tool_calls"):
                name, arguments = call["function"].text("name"), call["function"].raw.get("arguments")
                if choice["delta"]:
                    made = draft.add_fragment(call.integer("index"), call.text("id"), name, arguments)
                else:
                    made = draft.add_call(name, arguments)
                made.signature |= call["extra_content"].raw
            if reason := choice.text("finish_reason"):
                draft.ended = True
                draft.finish_reason = "length" if draft.finish_reason == "length" else reason
            if reason in ("error", "abort") or choice["error"]:
                draft.error = choice["error"].raw or "the server ended the reply with an error"
        usage, timings = event["usage"], event["timings"]
        if usage or timings:
            draft.reasoning_tokens = usage["completion_tokens_details"].integer("reasoning_tokens")
            draft.add_usage(cached_tokens=timings.integer("cache_n"), output_tokens=timings.integer("predicted_n"))
            draft.add_usage(
                prompt_tokens=usage.integer("prompt_tokens"),
                cached_tokens=usage["prompt_tokens_details"].integer("cached_tokens"),
                output_tokens=usage.integer("completion_tokens"),
                generation_seconds=timings.seconds("predicted_ms", 1e3)
                or event["metrics"].seconds("generation_time_ms", 1e3),
            )

    async def describe(self, role: Role, lookup: Lookup) -> ModelFacts:
        base = _base(role.endpoint or "")
        root = base.removesuffix("/v1")
        listed = (await lookup(f"{base}/models", None)).each("data")
        names = tuple(model.text("id") for model in listed) or None
        model = next((m for m in listed if m.text("id") in (role.model, f"{role.model}:latest")), Fields(None))
        if size := model.integer("max_model_len") or model.integer("context_length"):  # vLLM, OpenRouter
            if not isinstance(taken := model.raw.get("supported_parameters"), list):
                return ModelFacts(size, None, names)
            ignored = tuple(key for key, name in _OPENROUTER_NAMES.items() if name not in taken)
            return ModelFacts(size, "tools" in taken, names, ignored=ignored)
        props = await lookup(f"{root}/props", None)
        if props["default_generation_settings"].integer("n_ctx"):
            served = model or next(iter(listed), model)
            return replace(_llama_cpp(props), parameters=served["meta"].integer("n_params"))
        for entry in (await lookup(f"{root}/api/v1/models", None)).each("models"):  # LM Studio
            for instance in entry.each("loaded_instances"):
                if role.model in (entry.text("key"), entry.text("id"), instance.text("id")):
                    return ModelFacts(instance["config"].integer("context_length"), None, names, ignored=("thinking",))
        running = await lookup(f"{root}/api/ps", None)
        if "models" in running.raw or model.text("owned_by") == "library":  # Ollama
            size = loaded_context(running, role.model) or _OLLAMA_V1_CONTEXT
            return ModelFacts(size, None, names, caution=_OLLAMA_V1, ignored=("top_k", "thinking"))
        return ModelFacts(None, None, names, ignored=("top_k",) if is_at(role, *OPENAI_HOSTS, "deepseek.com") else ())


def _llama_cpp(props: Fields) -> ModelFacts:
    capabilities, template = props["chat_template_caps"].raw, props.text("chat_template")
    supports = capabilities.get("supports_tools", props.raw.get("supports_tools"))
    drops_calls = supports is not False and capabilities.get("supports_tool_calls") is False
    has_switch = not template or "enable_thinking" in template or "reasoning_effort" in template
    return ModelFacts(
        props["default_generation_settings"].integer("n_ctx"),
        supports if isinstance(supports, bool) else None,
        applies_template=True,
        ignored=() if has_switch else ("thinking",),
        template_fault=f"drops the model's past calls, so it can't see what it did. {TEMPLATE_CURE}"
        if drops_calls
        else None,
    )


def _add_detail(detail: Fields, draft: Draft) -> None:
    """OpenRouter streams a part's text in pieces, and its signature after them."""
    last = Fields(draft.sealed[-1] if draft.sealed else None)
    key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.text("type"))
    same = all(last.raw.get(name) == detail.raw.get(name) for name in ("type", "index"))
    if key and same and not last.text("signature"):
        last.raw.update({name: value for name, value in detail.raw.items() if value and name != key})
        last.raw[key] = last.fragment(key) + detail.fragment(key)
    else:
        draft.sealed.append(detail.raw)


def _base(endpoint: str) -> str:
    return endpoint.removesuffix("/chat/completions") if urlsplit(endpoint).path else f"{endpoint}/v1"


def _thinking(role: Role) -> dict[str, object]:
    """The protocol has no one switch for it, so each service has its own."""
    if role.thinking is None:
        return {}
    on, level = bool(role.thinking), role.thinking if isinstance(role.thinking, str) else None
    if is_at(role, *OPENAI_HOSTS, "googleapis.com", "groq.com", "mistral.ai", "x.ai"):
        return {"reasoning_effort": effort(role.thinking)}
    if is_at(role, "openrouter.ai"):
        return {"reasoning": {"effort": level} if level else {"enabled": on}}
    if is_at(role, "deepseek.com", "z.ai", "bigmodel.cn", "moonshot.ai", "moonshot.cn"):
        return given(thinking={"type": "enabled" if on else "disabled"}, reasoning_effort=level)
    return given(chat_template_kwargs={"enable_thinking": on}, reasoning_effort=level)


def _message(message: Message, deepseek: bool, google: bool) -> dict[str, object]:
    wire: dict[str, object] = {"role": message.role, "content": message.content}
    reasoning = message.reasoning
    if reasoning and reasoning.sealed:
        wire["reasoning_details"] = reasoning.sealed
    elif reasoning and reasoning.text:
        wire[reasoning.field or "reasoning_content"] = reasoning.text
    elif message.role == "assistant" and deepseek:  # It refuses one that lacks the field.
        wire["reasoning_content"] = ""
    if message.calls:
        signatures = reasoning.signatures if reasoning else {}
        if not signatures and google:
            signatures = {message.calls[0].id: _UNSIGNED}
        wire["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": compact(call.arguments)}}
            | ({"extra_content": signatures[call.id]} if call.id in signatures else {})
            for call in message.calls
        ]
    if message.role == "tool":
        wire["tool_call_id"] = message.call_id
    return wire
