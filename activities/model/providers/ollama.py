"""Ollama's native API. Its /v1 endpoint can't forbid truncation or set the context size."""

import re

from activities.model.providers.dialect import Lookup, ModelFacts, Prompt, bearer, conversation, function_tools, given
from activities.model.providers.draft import Draft
from activities.model.providers.fields import Fields
from sklo.config import Role
from sklo.config.model_names import ollama_template_fault, remote_host
from sklo.history.messages import Message

DEFAULT_CONTEXT = 16384
"""The most that Sklo asks for unless told: a model's full context can take more memory than the model."""
_NUM_CTX = re.compile(r"^num_ctx\s+(\d{3,9})", re.MULTILINE)


class Ollama:
    def url(self, endpoint: str) -> str:
        return f"{_root(endpoint)}/api/chat"

    def headers(self, key: str | None) -> dict[str, str]:
        return bearer(key)

    def body(self, prompt: Prompt) -> dict[str, object]:
        role = prompt.role
        return given(
            model=role.model,
            stream=True,
            truncate=False,
            shift=False,
            think=role.thinking,
            options=given(
                temperature=role.temperature,
                top_p=role.top_p,
                top_k=role.top_k,
                seed=role.seed,
                num_ctx=role.context_size,
                num_predict=role.prediction_limit,
            ),
            **prompt.probabilities,
            format=prompt.reply_schema,
            tools=function_tools(prompt.tools),
            messages=[_message(message) for message in conversation(prompt)],
        )

    def read(self, event: Fields, draft: Draft) -> None:
        message = event["message"]
        draft.add_text(message.fragment("content"), message.fragment("thinking"))
        draft.tokens += event.each("logprobs")
        for call in message.each("tool_calls"):
            draft.add_call(call["function"].text("name"), call["function"].raw.get("arguments"))
        if event.raw.get("done") is True:
            draft.ended, draft.finish_reason = True, event.text("done_reason") or None
            draft.add_usage(
                prompt_tokens=event.integer("prompt_eval_count"),
                output_tokens=event.integer("eval_count"),
                generation_seconds=event.seconds("eval_duration", 1e9),
            )

    async def describe(self, role: Role, lookup: Lookup) -> ModelFacts:
        root = _root(role.endpoint or "")
        tags = await lookup(f"{root}/api/tags", None)
        shown = await lookup(f"{root}/api/show", {"model": role.model or ""})
        info, capabilities = shown["model_info"], shown.raw.get("capabilities")
        trained = next((info.integer(key) for key in info.raw if key.endswith(".context_length")), None)
        in_modelfile = _NUM_CTX.search(shown.text("parameters"))
        loaded = loaded_context(await lookup(f"{root}/api/ps", None), role.model)
        wanted = int(in_modelfile[1]) if in_modelfile else max(loaded or 0, DEFAULT_CONTEXT)
        names = (role.model, f"{role.model}:latest")
        listed = [model.raw for model in tags.each("models") if model.text("name") in names]
        return ModelFacts(
            remote_host=remote_host(role.model or "", shown.raw, *listed),
            context_size=min(trained or wanted, wanted),
            supports_tools="tools" in capabilities if isinstance(capabilities, list) else None,
            models=tuple(model.text("name") for model in tags.each("models")) if tags else None,
            largest_context=trained,
            template_fault=ollama_template_fault(shown.raw),
            parameters=info.integer("general.parameter_count"),
        )


def loaded_context(running: Fields, model: str | None) -> int | None:
    """The context size with which a model is loaded, from /api/ps."""
    loaded = (entry for entry in running.each("models") if entry.text("name") in (model, f"{model}:latest"))
    return next((entry.integer("context_length") for entry in loaded), None)


def _root(endpoint: str) -> str:
    return endpoint.removesuffix("/v1").removesuffix("/api/chat").removesuffix("/api")


def _message(message: Message) -> dict[str, object]:
    wire: dict[str, object] = {"role": message.role, "content": message.content}
    if message.reasoning and message.reasoning.text:
        wire["thinking"] = message.reasoning.text
    if message.calls:
        wire["tool_calls"] = [
            {"id": c.id, "function": {"name": c.name, "arguments": c.arguments}} for c in message.calls
        ]
    if message.role == "tool":
        wire |= {"tool_name": message.tool, "tool_call_id": message.call_id}
    return wire
