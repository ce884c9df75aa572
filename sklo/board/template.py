"""A request's prompt after the model's chat template, which only the model's server can tell."""

import json
import os

import httpx

from sklo.config import Role
from sklo.errors import SkloError
from sklo.proxies import proxy_for
from sklo.text import one_line

_SECONDS = 180
"""Ollama loads the model first."""


async def rendered_prompt(role: Role, url: str, body: str) -> str:
    """Asks Ollama to render the recorded request. One that doesn't know the option generates one token instead."""
    if role.provider != "ollama":
        raise SkloError("Only Ollama shows a prompt after the chat template, and this round went to another server.")
    request = json.loads(body)
    request |= {"_debug_render_only": True, "stream": False, "options": request.get("options", {}) | {"num_predict": 1}}
    key = os.environ.get(role.api_key_env or "", "").strip()
    headers = {"authorization": f"Bearer {key}"} if key and key.isascii() and key.isprintable() else {}
    transport = httpx.AsyncHTTPTransport(proxy=proxy_for(url))
    try:
        async with httpx.AsyncClient(transport=transport, timeout=httpx.Timeout(_SECONDS, connect=5)) as http:
            response = await http.post(url, json=request, headers=headers)
    except httpx.HTTPError as error:
        problem = str(error) or type(error).__name__
        raise SkloError(f"Ollama at {role.endpoint} isn't answering ({problem}). Start it, then ask again.") from None
    if response.is_error:
        said = response.text.replace(key, "[redacted]") if key else response.text
        raise SkloError(f"Ollama answered {response.status_code}: {one_line(said, 300)}")
    try:
        return str(response.json()["_debug_info"]["rendered_template"])
    except (ValueError, KeyError, TypeError):
        raise SkloError(f"The Ollama at {role.endpoint} doesn't render prompts. Upgrade it.") from None
