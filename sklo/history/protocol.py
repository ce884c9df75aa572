"""What models reply when they make no tool call, and how such a reply is read."""

import re
from typing import Annotated, Literal, Self, TypeVar, get_args

from pydantic import Field, JsonValue, ValidationError, field_validator, model_validator

from sklo.config import AnyCase, SignalName, Step, WorkspacePath
from sklo.jsontext import compact, objects_in, pretty
from sklo.record import Record

Action = Literal["continue", "step_done", "wait", "complete", "fail"]
ACTIONS = get_args(Action)
MAX_REPLY_CHARS = 32_000
TOO_LONG = f"it is longer than {MAX_REPLY_CHARS} characters; long texts belong in files"
_FENCED = re.compile(r"(`{3,})[\w-]*\n((?:(?!\n\1).)*)\n\1", re.DOTALL)


class InvalidReply(ValueError):
    """A reply that breaks the protocol. The message is written for the model."""


class Answer(Record):
    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, value: object) -> object:
        """Models fill the fields that they don't mean with null or an empty string."""
        if not isinstance(value, dict):
            return value
        return {key: item for key, item in value.items() if item not in (None, "") or key == "summary"}


class PlannedFile(Answer):
    path: WorkspacePath
    contract: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: object) -> object:
        return {"path": value} if isinstance(value, str) else value


class Plan(Answer):
    steps: Annotated[tuple[Step, ...], Field(min_length=1, max_length=100)]
    inputs: tuple[str, ...] = ()
    artifacts: Annotated[tuple[PlannedFile, ...], Field(max_length=100)] = ()
    signals: Annotated[tuple[str, ...], Field(max_length=100)] = ()


class AgentTurn(Answer):
    action: Annotated[Action, AnyCase]
    summary: str
    signal: SignalName | None = None
    artifacts: Annotated[tuple[WorkspacePath, ...], Field(max_length=100)] = ()
    memory: dict[str, str] = Field(default_factory=dict)

    @field_validator("memory", mode="before")
    @classmethod
    def _as_text(cls, memory: JsonValue) -> JsonValue:
        if not isinstance(memory, dict):
            return memory
        return {key: item if isinstance(item, str) else compact(item) for key, item in memory.items()}

    @model_validator(mode="after")
    def _legal_combination(self) -> Self:
        if self.action == "wait" and not self.signal:
            raise ValueError('"wait" needs "signal", the name of the signal to wait for')
        if self.signal and self.action != "wait":
            raise ValueError(f'"signal" goes with "wait" only, not with "{self.action}"')
        if self.artifacts and self.action != "complete":
            raise ValueError(f'"artifacts" goes with "complete" only, not with "{self.action}"')
        return self


class Issue(Answer):
    artifact: str = ""
    problem: str
    fix: str = ""


class Verdict(Answer):
    verdict: Annotated[Literal["pass", "fail"], AnyCase]
    issues: tuple[Issue, ...] = ()

    @model_validator(mode="after")
    def _reasoned(self) -> Self:
        if self.verdict == "fail" and not self.issues:
            raise ValueError('a "fail" verdict needs at least one issue that says what is wrong')
        return self


A = TypeVar("A", bound=Answer)


def read_reply(kind: type[A], text: str) -> A:
    """The one object of this kind in a reply, which may have a fence or prose around it."""
    key = next(iter(kind.model_fields))
    objects = objects_in(text)
    if not objects:
        raise InvalidReply("it holds no complete, valid JSON object")
    candidates = [found for found in objects if key in found] or objects[-1:]
    if any(other != candidates[0] for other in candidates):
        raise InvalidReply(f"it holds {len(candidates)} different JSON objects; send exactly one")
    if len(compact(candidates[0])) > MAX_REPLY_CHARS:
        raise InvalidReply(TOO_LONG)
    try:
        return kind.model_validate(candidates[0])
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, detail['loc']))}: {detail['msg'].removeprefix('Value error, ')}".removeprefix(": ")
            for detail in error.errors()[:5]
        )
        raise InvalidReply("; ".join(problems)) from None


def file_content(reply: str, *, is_json: bool) -> str:
    """What a model gave as a file's content, without the fence, the prose or the {"text": …} around it."""
    text = reply.strip()
    if fenced := _FENCED.fullmatch(text):
        text = fenced[2].strip()
    found = objects_in(text)
    if len(found) != 1 or text.startswith("["):
        return text
    if is_json:
        return pretty(found[0])
    inside = found[0].get("text")
    return inside.strip() if isinstance(inside, str) and len(found[0]) == 1 and text.startswith("{") else text
