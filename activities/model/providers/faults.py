"""What a server's error means for the run. The body decides first, the status second."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from pydantic import JsonValue

from sklo import jsontext
from sklo.history.rounds import Fault
from sklo.text import one_line, well_formed


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


_OVERFLOW = _any_of(
    "exceed_context_size",
    "context.(length|window|limit).(was |is )?exceeded",
    "context overflow",
    "maximum context length",
    "(exceed(s|ed)?|(longer|larger|greater) than) (the |this |available |model's |maximum )*(context|model length)",
    "(prompt|input) (is )?too long",
    "no user query found",
    "tokens to keep",
    "trying to keep the first",
    "n_keep",
    "request.too.large",
    "exceeds the maximum number of tokens",
)
SHARED_CACHE_FULL = _any_of("context size has been exceeded")
"""llama.cpp says this of a prompt that is too long, but also when parallel requests fill its cache together."""
_MODEL = _any_of(
    "error parsing tool call",
    "XML syntax error",
    "token repeat limit",
    "tool_use_failed",
    "failed to parse input at pos",
    "model produced output that does not match",
)
_NO_TOOLS = _any_of("does not support tools", "support tool use", "--jinja", "enable-auto-tool-choice")
_NO_SCHEMA = _any_of(
    "response_format", "json.schema", "output_config", "grammar", "structured output", "invalid format"
)
_NO_CREDIT = _any_of("insufficient_quota", "credit balance", "insufficient credits")
_BAD_HISTORY = _any_of(
    "failed to parse tool call arguments",
    "expected last role",
    r"\broles? (must|should|are supported)",
    r"(unexpected|unknown|unsupported) (message )?role",
    "system (message must|role not)",
    "jinja",
    "chat template",
    "raise_exception",
)
_NO_MEMORY = _any_of(
    "requires more system memory", "out of memory", "cudaMalloc failed", "unable to allocate", "model failed to load"
)
_NO_MODEL = _any_of(
    "unknown model architecture",
    "unable to load model",
    "error loading model",
    "model_not_found",
    "unexpected endpoint",
)
_PASSING = _any_of(
    "(?<!error )loading model", "model is (still )?loading", "model (un|re)loaded", "overloaded", "server busy"
)
_TYPE_STATUS = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "permission_error": 403,
    "not_found_error": 404,
}
_CONTEXT_SIZE = re.compile(
    r"""(?:n_ctx\\*["']?:\s*|context length (?:is|of)(?: only)? |tokens > |tokens allowed \()(\d{3,9})"""
)
_CURES = {
    401: "Check the key in the variable that api_key_env names.",
    402: "Add credit to the account, or use another model.",
    403: "Check that the key in the variable that api_key_env names may use this model.",
    404: "Check the endpoint and the model's name; on Ollama, `ollama pull` fetches a model.",
}


def classify(status: int, error: JsonValue, headers: Mapping[str, str], attempt: int = 1) -> Fault:
    """`error` is the body, or the event that reported an error inside a 200."""
    whole = well_formed(error if isinstance(error, str) else jsontext.compact(error))[:20_000]
    message, code, status_of_type = _unwrap(error)
    if status < 300:
        status = code or status_of_type or 500
    said = f"HTTP {status}: {one_line(message, 600) or 'no message'}"

    if _MODEL.search(whole):  # First, since it quotes the model, which may have written anything.
        return Fault(kind="model", message=f"the server could not use what the model wrote ({said})")
    if _OVERFLOW.search(whole) or status == 413 or (attempt > 1 and SHARED_CACHE_FULL.search(whole)):
        size = _CONTEXT_SIZE.search(whole)
        return Fault(kind="overflow", message=said, context_size=int(size[1]) if size else None)
    if _NO_TOOLS.search(whole):
        return Fault(kind="no_tools", message=said)
    if _NO_CREDIT.search(whole):
        return _permanent(said, _CURES[402])
    if _NO_MEMORY.search(whole):
        return _permanent(said, "Use a smaller model or a smaller context_size.")
    if _NO_MODEL.search(whole):
        return _permanent(said, _CURES[404])
    if "/v1/responses" in message:
        return _permanent(said, 'Set the role\'s provider to "openai-responses".')
    if status in (400, 422, 500, 501) and _NO_SCHEMA.search(message):
        return Fault(kind="no_schema", message=f"{said.rstrip('.')}. If a tool's schema is at fault, see `sklo tools`.")
    if _BAD_HISTORY.search(whole):
        return _permanent(said, "The server refuses this conversation. Check its chat template, or use another model.")
    passing = _PASSING.search(whole) or (code or status) in (408, 409, 429) or (code or status) >= 500
    if {"true": True, "false": False}.get(headers.get("x-should-retry", ""), passing):
        return Fault(kind="transient", message=said, retry_after=_retry_after(headers))
    if status < 400:
        return _permanent(said, "Redirects aren't followed: set the endpoint to the server's final address.")
    return _permanent(said, _CURES.get(code or status, "Check the role's provider, model and options."))


def _permanent(said: str, cure: str) -> Fault:
    return Fault(kind="permanent", message=f"{said.rstrip('.')}. {cure}")


def _unwrap(error: JsonValue) -> tuple[str, int | None, int | None]:
    """The innermost message, status code and status that a type implies. Errors nest in objects, lists and strings."""
    code = implied = None
    for _ in range(8):
        if isinstance(error, str):
            try:
                error = jsontext.parse(error, lenient=True)
            except ValueError:
                break
        if isinstance(error, list) and len(error) == 1:
            error = error[0]
        if not isinstance(error, dict):
            break
        own_code = str(error.get("code"))
        code = int(own_code) if re.fullmatch("[45][0-9][0-9]", own_code) else code
        implied = _TYPE_STATUS.get(own_code) or _TYPE_STATUS.get(str(error.get("type"))) or implied
        if not (inner := error.get("error") or error.get("message") or error.get("detail")):
            break
        error = error["message"] if isinstance(inner, str) and error.get("message") else inner
    return well_formed(error if isinstance(error, str) else jsontext.compact(error)), code, implied


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) / per_second):
                return max(seconds, 0)
    with suppress(KeyError, ValueError, OverflowError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return None
