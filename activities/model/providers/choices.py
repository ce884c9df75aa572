"""The options that Sklo chooses for a request itself, and what it learns of a model when they don't work."""

import re
from dataclasses import dataclass, field, replace

from activities.model.providers.dialect import Feature, Prompt
from activities.model.providers.reply import Reply
from activities.model.providers.transport import request_body
from sklo import jsontext
from sklo.config import Role
from sklo.history.rounds import Fault, ModelRequest

THINKING_ROOM = 4096
"""Tokens that a model may think for, beyond a limit that Sklo meant for the answer alone."""
_NAMED_IN_A_REFUSAL = {"temperature": "temperature", "thinking": "think|reasoning|chat_template_kwargs"}
_STARTS_JSON = re.compile(r'\s*(?:[{["\d-]|true|false|null)')
_IGNORED_SCHEMA = "this Ollama ignores a reply schema while thinking is off"
_UPGRADE = "Upgrade Ollama to 0.33.1 or later"
_REFUSALS: dict[Feature, str] = {
    "a user message after a tool result": r"after role \W*tool|roles must alternate",
    "encrypted reasoning": r"encrypted.content is not supported|\Winclude\W",
    "a summary of reasoning": r"reasoning.summar",
    "past reasoning": r"(?s)\A(?!.*(?:passed back|missing|required))"
    r".*(?:reasoning_(?:content|details)|messages.{0,40}reasoning|signature|encrypted.content)",
    "adaptive thinking": "adaptive|effort",
    "prompt caching": "cache_control",
    "usage in the stream": "stream_options",
    "token probabilities": "log_?probs",
}


@dataclass
class Quirks:
    """What a worker has found out about one role's model."""

    refused: set[str] = field(default_factory=set)
    without: frozenset[Feature] = frozenset()
    thinks_anyway: bool = False


class Choices:
    """A role as one request has it: with Sklo's own options where the role sets none."""

    def __init__(self, role: Role, request: ModelRequest, quirks: Quirks) -> None:
        wanted = {"temperature": request.temperature, "thinking": False if request.brief else None}
        self._own = {
            name: value
            for name, value in wanted.items()
            if value is not None and getattr(role, name) is None and name not in quirks.refused
        }
        self._quirks, self._could_have_room = quirks, False
        limit = role.prediction_limit or request.prediction_limit
        if limit and not role.prediction_limit:
            if role.thinking or quirks.thinks_anyway or "thinking" in quirks.refused:
                # Some servers refuse a limit that the rest of the context couldn't hold.
                left = role.context_size - request.transcript.tokens if role.context_size else limit + THINKING_ROOM
                limit = max(limit, min(limit + THINKING_ROOM, left))
            else:
                self._could_have_room = True
        self.role = role.model_copy(update={**self._own, "prediction_limit": limit})

    def _schema_was_ignored(self, prompt: Prompt, reply: Reply) -> bool:
        """Under a schema that is enforced, the first character already is JSON's."""
        is_prone = self.role.provider == "ollama" and self.role.thinking is False and bool(prompt.reply_schema)
        return is_prone and bool(reply.text.strip()) and not _STARTS_JSON.match(reply.text)

    def reconsider(self, prompt: Prompt, reply: Reply, response: str) -> Fault | None:
        """A fault that has the request made again, if one of these choices is why it failed."""
        if self._schema_was_ignored(prompt, reply):
            if "thinking" in self._own:
                self._quirks.refused.add("thinking")
                message = f"{_IGNORED_SCHEMA}, so Sklo lets the model think, which is slower. {_UPGRADE}"
                return Fault(kind="no_option", message=message, warns=True)
            if not jsontext.objects_in(reply.text):
                return Fault(kind="permanent", message=f"{_IGNORED_SCHEMA}. {_UPGRADE}, or take out thinking = false.")
        if not reply.fault:
            return None
        if reply.fault.kind == "model" and reply.cut_off and reply.thought and self._could_have_room:
            self._quirks.thinks_anyway = True
            return Fault(kind="no_option", message="the model thought past the limit that Sklo set, so it gets more")
        if reply.fault.kind not in ("permanent", "no_schema"):
            return None
        for feature, refusal in _REFUSALS.items():
            plainer = replace(prompt, without=prompt.without | {feature})
            if re.search(refusal, response, re.IGNORECASE) and request_body(plainer) != request_body(prompt):
                self._quirks.without |= {feature}
                return Fault(kind="no_option", message=f"the server refused {feature}, so Sklo does without")
        for name in self._own:
            if re.search(_NAMED_IN_A_REFUSAL[name], response, re.IGNORECASE):
                self._quirks.refused.add(name)
                return Fault(kind="no_option", message=f"the server refused Sklo's own {name}, which is now left out")
        return None
