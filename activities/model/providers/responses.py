"""OpenAI's Responses API, without state on the server: its reasoning models take tools nowhere else."""

from urllib.parse import urlsplit

from activities.model.providers.dialect import Lookup, ModelFacts, Prompt, bearer, conversation, effort, given
from activities.model.providers.draft import Draft
from activities.model.providers.fields import Fields
from sklo.config import Role
from sklo.history.messages import Message
from sklo.jsontext import compact

_LEAST_OUTPUT = 16


class Responses:
    def url(self, endpoint: str) -> str:
        return f"{_base(endpoint)}/responses"

    def headers(self, key: str | None) -> dict[str, str]:
        return bearer(key)

    def body(self, prompt: Prompt) -> dict[str, object]:
        role, schema = prompt.role, prompt.reply_schema
        summary = "auto" if role.thinking and "a summary of reasoning" not in prompt.without else None
        reply_format = {"type": "json_schema", "name": "reply", "schema": schema, "strict": False}
        tools = [
            {"type": "function", "name": t.name, "description": t.description, "parameters": t.parameters}
            for t in prompt.tools
        ]
        return given(
            model=role.model,
            stream=True,
            store=False,
            include=None if "encrypted reasoning" in prompt.without else ["reasoning.encrypted_content"],
            temperature=role.temperature,
            top_p=role.top_p,
            max_output_tokens=role.prediction_limit and max(role.prediction_limit, _LEAST_OUTPUT),
            reasoning=None if role.thinking is None else given(effort=effort(role.thinking), summary=summary),
            text={"format": reply_format} if schema else None,
            # Strict is the default here, and would make every optional argument required.
            tools=[tool | {"strict": False} for tool in tools] or None,
            input=[item for message in conversation(prompt) for item in _items(message)],
        )

    def read(self, event: Fields, draft: Draft) -> None:
        item, index, piece = event["item"], event.integer("output_index"), event.fragment("delta")
        match event.text("type").removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                draft.add_text(piece)
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                draft.add_text("", piece)
            case "reasoning_summary_part.added" if draft.reasoning:
                draft.add_text("", "\n\n")
            case "output_item.added" if item.text("type") == "function_call":
                draft.start_call(index, item.text("name"))
            case "function_call_arguments.delta":
                draft.add_fragment(index, "", "", piece)
            case "output_item.done":
                _read_item(item, index, draft)
            case "completed" | "incomplete" | "failed":
                _read_end(event["response"], draft)
            case _ if event.text("object") == "response":
                _read_end(event, draft)

    async def describe(self, role: Role, lookup: Lookup) -> ModelFacts:
        listed = (await lookup(f"{_base(role.endpoint or '')}/models", None)).each("data")
        model = next((model for model in listed if model.text("id") == role.model), Fields(None))
        return ModelFacts(
            context_size=model.integer("max_model_len") or model.integer("context_length"),
            models=tuple(model.text("id") for model in listed) or None,
            ignored=("seed", "top_k"),
        )


def _base(endpoint: str) -> str:
    return endpoint.removesuffix("/responses") if urlsplit(endpoint).path else f"{endpoint}/v1"


def _items(message: Message) -> list[object]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.call_id, "output": message.content}]
    items: list[object] = list(message.reasoning.sealed) if message.reasoning else []
    if message.content or not message.calls:
        items.append({"role": message.role, "content": message.content})
    return items + [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": compact(call.arguments)}
        for call in message.calls or ()
    ]


def _read_item(item: Fields, index: int | None, draft: Draft) -> None:
    if item.text("type") == "function_call":
        draft.finish_call(index, item.text("name"), item.raw.get("arguments"))
    elif item.text("type") == "reasoning" and (item.text("encrypted_content") or item.each("content")):
        # Without its id, which would name something that the server was told not to store.
        kept = {key: item.raw[key] for key in ("encrypted_content", "content") if item.raw.get(key)}
        draft.sealed.append({"type": "reasoning", "summary": item.raw.get("summary") or [], **kept})


def _read_end(response: Fields, draft: Draft) -> None:
    if not draft.chunks:  # Nothing was streamed, so all of the reply is here.
        draft.sealed.clear()
        for item in response.each("output"):
            _read_item(item, None, draft)
            parts = (*item.each("summary"), *item.each("content"))
            text = "".join(part.fragment("text") or part.fragment("refusal") for part in parts)
            draft.add_text(*(("", text) if item.text("type") == "reasoning" else (text, "")))
    reason, usage = response["incomplete_details"].text("reason"), response["usage"]
    draft.ended = True
    draft.finish_reason = "length" if reason == "max_output_tokens" else reason or response.text("status") or None
    if response.text("status") == "failed":
        draft.error = response["error"].raw or "the server ended the reply with an error"
    draft.reasoning_tokens = usage["output_tokens_details"].integer("reasoning_tokens")
    draft.add_usage(
        prompt_tokens=usage.integer("input_tokens"),
        cached_tokens=usage["input_tokens_details"].integer("cached_tokens"),
        output_tokens=usage.integer("output_tokens"),
    )
