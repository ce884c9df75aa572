"""What Sklo needs of a provider."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, Protocol
from urllib.parse import urlsplit

from pydantic import JsonValue

from activities.model.providers.draft import Draft
from activities.model.providers.fields import Fields
from activities.model.providers.odds import ALTERNATIVES
from sklo.config import Role
from sklo.config.role import Thinking
from sklo.history.messages import Message, ToolSpec

Lookup = Callable[[str, Mapping[str, object] | None], Awaitable[Fields]]
"""Fetches a URL, by POST if given a body. Anything but a JSON success comes back empty."""
SMALL_PARAMETERS = 5_000_000_000
"""Below this, a model is asked one small thing at a time."""

Feature = Literal[
    "a user message after a tool result",
    "past reasoning",
    "encrypted reasoning",
    "a summary of reasoning",
    "adaptive thinking",
    "prompt caching",
    "usage in the stream",
    "token probabilities",
]
"""What Sklo sends unasked, and has a way to do without."""
_BRIDGE = Message(role="assistant", content="I have the results.")


@dataclass(frozen=True)
class Prompt:
    role: Role
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    reply_schema: JsonValue = None
    without: frozenset[Feature] = frozenset()
    """What this server has refused."""
    output_limit: int | None = None
    """The most that the model can still write, for a protocol that requires a limit."""
    weighed: bool = False

    @property
    def probabilities(self) -> dict[str, object]:
        """How Ollama and OpenAI's protocol ask for them. A long reply need only show that it has alternatives."""
        if not self.weighed or "token probabilities" in self.without:
            return {}
        return {"logprobs": True, "top_logprobs": ALTERNATIVES if self.reply_schema is None else 1}


@dataclass(frozen=True)
class ModelFacts:
    """What a server says of a model. None means that it didn't say."""

    context_size: int | None = None
    supports_tools: bool | None = None
    models: tuple[str, ...] | None = None
    largest_context: int | None = None
    """Where the request chooses the context size, the most that it may choose."""
    caution: str | None = None
    """What the user should know about this way of reaching the model."""
    refusal: str | None = None
    """How the server answered, if it would say nothing at all. It may still take chat requests."""
    output_limit: int | None = None
    ignored: tuple[str, ...] = ()
    """The keys of a role that have no effect on this server."""
    template_fault: str | None = None
    """What the model's chat template leaves out, with the cure."""
    applies_template: bool = False
    """Whether the server has llama.cpp's /apply-template."""
    parameters: int | None = None
    remote_host: str | None = None
    """Where the server passes this model's requests on to."""

    @property
    def is_small(self) -> bool:
        return 0 < (self.parameters or 0) < SMALL_PARAMETERS


class Dialect(Protocol):
    def url(self, endpoint: str) -> str: ...

    def headers(self, key: str | None) -> dict[str, str]: ...

    def body(self, prompt: Prompt) -> dict[str, object]:
        """The request. Its messages come last, so that each request's bytes extend those of the one before."""

    def read(self, event: Fields, draft: Draft) -> None:
        """Adds one streamed event, or one whole reply, to the draft."""

    async def describe(self, role: Role, lookup: Lookup) -> ModelFacts: ...


def author(role: Role) -> str:
    return f"{role.provider} {role.endpoint} {role.model}"


def history(prompt: Prompt) -> list[Message]:
    """The messages, with no reasoning but this model's own."""
    own = None if "past reasoning" in prompt.without else author(prompt.role)
    return [
        message.model_copy(update={"reasoning": None}) if message.reasoning and message.reasoning.by != own else message
        for message in prompt.messages
    ]


def conversation(prompt: Prompt) -> list[Message]:
    """The system prompt, if any, and the messages. Neighbours of one role are joined: templates refuse them apart."""
    joined = [Message(role="system", content=prompt.system)] if prompt.system else []
    for message in history(prompt):
        after_result = joined and (joined[-1].role, message.role) == ("tool", "user")
        if after_result and "a user message after a tool result" in prompt.without:
            joined.append(_BRIDGE)
        if joined and message.role == joined[-1].role != "tool" and not joined[-1].calls:
            message = message.model_copy(update={"content": f"{joined.pop().content}\n\n{message.content}"})
        joined.append(message)
    return joined


def is_at(role: Role, *domains: str) -> bool:
    return _is_under(role.endpoint or "", domains)


@lru_cache
def _is_under(endpoint: str, domains: tuple[str, ...]) -> bool:
    return f".{urlsplit(endpoint).hostname}".endswith(tuple(f".{domain}" for domain in domains))


def effort(thinking: Thinking) -> str:
    """OpenAI's word for it."""
    if isinstance(thinking, str):
        return thinking
    return "medium" if thinking else "none"


def given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


def function_tools(tools: Sequence[ToolSpec]) -> list[object] | None:
    return [
        {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.parameters}}
        for t in tools
    ] or None


def bearer(key: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}
