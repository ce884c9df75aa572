"""One HTTP exchange with a model server, within the run's limits."""

import asyncio
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

import httpx

from activities.model.providers import PROVIDERS
from activities.model.providers.dialect import Dialect, ModelFacts, Prompt, is_at
from activities.model.providers.faults import SHARED_CACHE_FULL, classify
from activities.model.providers.fields import Fields
from activities.model.providers.installed import installed_dialect
from activities.model.providers.stream import StreamReader
from sklo import jsontext
from sklo.config import Limits, Role
from sklo.config.credentials import Credentials, role_secrets
from sklo.config.variables import expand
from sklo.errors import RunError
from sklo.history.rounds import Fault
from sklo.settings import merge

_AFTER_END_SECONDS = 5
"""How long a finished stream may take to send its usage and close."""
_LONGEST_TOKEN = 16
_ALWAYS_ALLOWED_CHARS = 200_000
_RUNAWAY_CALLS = 500


def dialect_of(role: Role) -> Dialect:
    endpoint = role.endpoint or ""
    if role.provider == "openai" and is_at(role, "api.openai.com") and not endpoint.endswith("/chat/completions"):
        return PROVIDERS["openai-responses"]
    name = role.provider or "ollama"
    return PROVIDERS.get(name) or installed_dialect(name)


def request_body(prompt: Prompt) -> str:
    """The dialect's request with the role's extra_body merged in. The messages stay last."""
    body = dialect_of(prompt.role).body(prompt)
    if prompt.role.extra_body:
        last, messages = body.popitem()
        body = merge(body, prompt.role.extra_body, {last: messages})
    return jsontext.compact(body)


def headers_for(role: Role) -> dict[str, str]:
    key = os.environ.get(role.api_key_env or "", "").strip()
    if role.api_key_env and not (key and key.isascii() and key.isprintable()):
        problem = "holds characters that no key has" if key else "is not set"
        raise RunError("provider_rejected", f"The variable {role.api_key_env} {problem} on the worker. Set it there.")
    headers = {"content-type": "application/json", **dialect_of(role).headers(key or None)}
    for name, template in (role.headers or {}).items():
        value = headers[name.lower()] = expand(template, f"The header {name}").strip()
        if not (value.isascii() and value.isprintable()):
            raise RunError("provider_rejected", f"The header {name} must be one line of ASCII. Check its variable.")
    return headers


class Exchange:
    """Whatever happens, what was received so far stays readable here."""

    _in_flight: ClassVar[set["Exchange"]] = set()

    def __init__(self, role: Role, limits: Limits, stream: StreamReader) -> None:
        self.url = dialect_of(role).url(role.endpoint or "")
        self.stream = stream
        self.status: int | None = None
        self.headers: Mapping[str, str] = {}
        self.fault: Fault | None = None
        self.seconds = 0.0
        self.first_token_seconds: float | None = None
        self.last_token_seconds = 0.0
        self._role, self._limits, self._alone = role, limits, True
        tokens = role.prediction_limit or role.context_size
        self._most_chars = max(tokens * _LONGEST_TOKEN, _ALWAYS_ALLOWED_CHARS) if tokens else limits.reply_bytes

    async def send(self, http: httpx.AsyncClient, body: bytes, question: str | None = None) -> None:
        headers, began = headers_for(self._role), time.perf_counter()
        headers |= {"x-sklo-question": question} if question else {}
        for other in (other for other in self._in_flight if other.url == self.url):
            self._alone = other._alone = False
        self._in_flight.add(self)
        try:
            async with (
                asyncio.timeout(self._limits.first_token_seconds) as deadline,
                http.stream("POST", self.url, content=body, headers=headers) as response,
            ):
                self.status, self.headers = response.status_code, response.headers
                await self._receive(response, deadline, began)
        except TimeoutError:
            limit = "silence_seconds" if self.stream.draft.chunks else "first_token_seconds"
            self._broke(f"the server was silent for {getattr(self._limits, limit):g} s (limits.{limit})")
        except httpx.HTTPError as error:
            if _is_about_tls(error):
                self.fault = Fault(kind="permanent", message=f"{error}. Check https:// and the server's certificate.")
            else:
                self._broke(f"the connection failed ({str(error) or type(error).__name__})")
        finally:
            self._in_flight.remove(self)
            self.stream.close()
            self.seconds = time.perf_counter() - began
        if not self._alone and SHARED_CACHE_FULL.search(str(self.stream.draft.error)):
            self.fault = Fault(kind="transient", message="parallel requests filled the server's context")

    async def _receive(self, response: httpx.Response, deadline: asyncio.Timeout, began: float) -> None:
        stream, draft = self.stream, self.stream.draft
        async for data in response.aiter_bytes():
            chunks = draft.chunks
            stream.feed(data)
            if draft.chunks > chunks:
                self.last_token_seconds = time.perf_counter() - began
                self.first_token_seconds = self.first_token_seconds or self.last_token_seconds
            too_long = draft.chars > self._most_chars or len(stream.received) > self._limits.reply_bytes
            if too_long or len(draft.calls) > _RUNAWAY_CALLS:
                self.fault = Fault(kind="model", message="it ran on without end and was stopped")
                return
            now = asyncio.get_running_loop().time()
            if draft.chunks > chunks:  # Keep-alive comments don't count: a stuck model's server sends them too.
                deadline.reschedule(now + self._limits.silence_seconds)
            if draft.ended or draft.error is not None or response.status_code >= 300:
                deadline.reschedule(min(deadline.when() or now, now + _AFTER_END_SECONDS))

    def _broke(self, message: str) -> None:
        draft = self.stream.draft
        if not draft.ended and draft.error is None and (self.status or 0) < 300:
            self.fault = Fault(kind="transient", message=message)


def _is_about_tls(error: httpx.HTTPError) -> bool:
    return any(sign in str(error) for sign in ("CERTIFICATE", "WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"))


async def describe(http: httpx.AsyncClient, role: Role) -> ModelFacts | Fault:
    """What the server says of the role's model, or why it can't say yet."""
    headers, responses = headers_for(role), []
    mask = Credentials(role_secrets(role)).mask_around_cuts

    async def lookup(url: str, body: Mapping[str, object] | None) -> Fields:
        response = await http.request("POST" if body else "GET", url, json=body, headers=headers, timeout=10)
        responses.append(response)
        with suppress(ValueError, RecursionError):
            return Fields(json.loads(response.content) if response.is_success else None)
        return Fields(None)

    try:
        facts = await dialect_of(role).describe(role, lookup)
    except httpx.HTTPError as error:
        reason = mask(str(error) or type(error).__name__)
        if isinstance(error, httpx.NetworkError | httpx.ConnectTimeout) and not _is_about_tls(error):
            return Fault(kind="transient", message=f"{role.endpoint} isn't answering ({reason})")
        return ModelFacts(refusal=reason)
    failed = [response for response in responses if not response.is_success]
    # llama.cpp may list its model while it is still loading, and for a client with no key, but it refuses the rest.
    telling = [] if facts.context_size and len(failed) < len(responses) else list(filter(_is_telling, failed))
    if telling or len(failed) == len(responses):
        response = (telling or failed)[0]
        fault = classify(response.status_code, mask(response.text), response.headers)
        return fault if telling and fault.kind == "transient" else replace(facts, refusal=fault.message)
    return facts


def _is_telling(response: httpx.Response) -> bool:
    """Whether a lookup's failure says more than that this kind of server has no such page."""
    return response.status_code in (502, 503, 504) or (response.status_code == 401 and "key" in response.text.lower())
