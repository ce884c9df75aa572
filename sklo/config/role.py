"""A role's table: which model plays it, where, and with what options."""

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from sklo.config.values import AnyCase, Positive, Section, Text
from sklo.config.variables import SECRET_NAME, names_in
from sklo.record import JsonObject

Provider = Literal["ollama", "openai", "openai-responses", "anthropic"]
ToolMode = Literal["default", "no-mcp", "only-mcp", "no-tools"]
Thinking = bool | Literal["low", "medium", "high"]
_THINKING: dict[str, Thinking] = {
    "true": True,
    "on": True,
    "false": False,
    "off": False,
    "low": "low",
    "medium": "medium",
    "high": "high",
}


def _endpoint(url: str) -> str:
    parts = urlsplit(url := url.strip())
    if parts.username or parts.password or parts.query:
        raise ValueError("must hold no credentials or query; name the key's variable in api_key_env")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not url.isprintable():
        raise ValueError("must be a URL such as 'http://127.0.0.1:11434'")
    return url.rstrip("/")


def _variable(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):
        raise ValueError("must be the name of an environment variable, such as 'OPENAI_API_KEY', not the key itself")
    return name


def _thinking(value: object) -> Thinking:
    if (word := str(value).strip().lower()) not in _THINKING:
        raise ValueError('must be true, false, "low", "medium" or "high"')
    return _THINKING[word]


def _extra_body(body: JsonObject) -> JsonObject:
    if taken := sorted(body.keys() & {"model", "messages", "input", "system", "instructions", "tools"}):
        raise ValueError(f"can't set {taken[0]!r}, which Sklo writes itself from the role's other keys")
    return body


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not re.fullmatch(r"[\w-]+", name, re.ASCII) or name.lower() in ("content-length", "transfer-encoding"):
            raise ValueError(f"{name!r} is not the name of a header that can be set")
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"the value of {name} must be one line of ASCII")
        if SECRET_NAME.search(name) and not names_in(value):
            raise ValueError(f'{name} would be recorded as it stands. Put it in a variable, and write "${{NAME}}"')
    return headers


class Role(Section):
    provider: Annotated[str, AnyCase] | None = None
    """A Provider, or one that an installed package adds."""
    endpoint: Annotated[str, AfterValidator(_endpoint)] | None = None
    model: Text | None = None
    api_key_env: Annotated[str, AfterValidator(_variable)] | None = None
    context_size: Annotated[int, Field(ge=256)] | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    top_k: Annotated[int, Field(ge=0)] | None = None
    seed: int | None = None
    prediction_limit: Positive | None = None
    thinking: Annotated[Thinking, BeforeValidator(_thinking)] | None = None
    extra_body: Annotated[JsonObject, AfterValidator(_extra_body)] | None = None
    headers: Annotated[dict[str, str], AfterValidator(_headers)] | None = None
    tools: Annotated[ToolMode, AnyCase] | None = None
    instruction: Text | None = None
    prompt: Text | None = None
    prompt_file: str | None = None
    profile: str | None = None
