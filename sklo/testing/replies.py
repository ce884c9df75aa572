"""What a script is made of."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: Sequence[tuple[str, Mapping[str, Any]]] = ()
    reasoning: str = ""
    prompt_tokens: int | None = None
    """Default: a quarter of the request's bytes."""
    output_tokens: int | None = None
    seconds: float = 0
    """How long the reply takes to stream."""
    odds: Mapping[str, float] | None = None
    """The likeliest first tokens, for a request that asks for probabilities. The text counts as one token."""


@dataclass(frozen=True)
class Raw:
    """A response given byte for byte. A body of several chunks is streamed as they come."""

    body: bytes | Iterable[bytes]
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    """A request that the model received."""

    path: str
    headers: Mapping[str, str]
    raw: bytes
    json: dict[str, Any]

    @property
    def messages(self) -> list[dict[str, Any]]:
        """With the items of OpenAI's Responses API as chat messages."""
        if "input" not in self.json:
            return list(self.json["messages"])
        return [
            {"role": "tool", "content": item["output"]} if "output" in item else {"role": "assistant", **item}
            for item in self.json["input"]
        ]

    @property
    def kind(self) -> str | None:
        """Which sort of short question it is, whatever its wording. None for an ordinary round."""
        return self.headers.get("x-sklo-question")

    @property
    def prompt(self) -> str:
        return "\n".join(str(message.get("content") or "") for message in self.messages)

    @property
    def tool_results(self) -> list[str]:
        return [message["content"] for message in self.messages if message["role"] == "tool"]

    @property
    def tools(self) -> list[str]:
        return [tool.get("function", tool)["name"] for tool in self.json.get("tools", ())]


Script = Sequence[Reply | Raw] | Callable[[Request], Reply | Raw]
"""Replies in order, of which the last repeats, or a function of the request."""


def say(**fields: Any) -> Reply:
    return Reply(text=json.dumps(fields))


def turn(action: str, summary: str = "Done.", **fields: Any) -> Reply:
    return say(action=action, summary=summary, **fields)


def call(name: str, /, **arguments: Any) -> Reply:
    return Reply(calls=[(name, arguments)])


def write(path: str, content: str) -> Reply:
    return call("write_file", path=path, content=content)


def pass_verdict() -> Reply:
    return say(verdict="pass", issues=[])


def fail_verdict(artifact: str, problem: str, fix: str = "") -> Reply:
    return say(verdict="fail", issues=[{"artifact": artifact, "problem": problem, "fix": fix}])
