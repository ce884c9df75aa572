"""Sklo's own Ollama, and what any Ollama offers."""

import os
from collections.abc import Iterator
from typing import Any

import httpx

from sklo.config.model_names import remote_host
from sklo.home import home, ollama_port
from sklo.proxies import proxy_for
from sklo.services.notices import Notices
from sklo.services.programs import program
from sklo.services.service import Service, answers, exclusively


def own_endpoint() -> str:
    return f"http://127.0.0.1:{ollama_port()}"


def start_own(notices: Notices) -> str:
    service, port = Service("ollama"), ollama_port()
    with exclusively():
        if not answers(port) and not service.running():
            command = [str(program("ollama", notices)), "serve"]
            notices.tell(f"Starting Ollama on port {port}")
            own = {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_MODELS": str(home() / "models"), "OLLAMA_NO_CLOUD": "1"}
            service.start(command, str(port), {**os.environ, **own})
        service.await_ready(lambda: listed_models(own_endpoint()) is not None)
    return own_endpoint()


def client(url: str, seconds: float) -> httpx.Client:
    transport = httpx.HTTPTransport(proxy=proxy_for(url), verify=url.startswith("https"))
    return httpx.Client(transport=transport, timeout=seconds)


def get_json(url: str, body: object = None, seconds: float = 3) -> Any:
    """A server's answer, or None. With a body, it is asked by POST."""
    try:
        with client(url, seconds) as http:
            return http.request("POST" if body else "GET", url, json=body).raise_for_status().json()
    except (httpx.HTTPError, ValueError):
        return None


def _entries(endpoint: str) -> dict[str, dict[str, Any]] | None:
    try:
        return {str(model["name"]): model for model in get_json(f"{endpoint}/api/tags")["models"] or ()}
    except (TypeError, KeyError):
        return None


def listed_models(endpoint: str) -> list[str] | None:
    """An Ollama's models, or None if no Ollama answers there."""
    return None if (entries := _entries(endpoint)) is None else list(entries)


def local_chat_models(endpoint: str) -> Iterator[str]:
    """Those that run on that server itself, and do more than embed."""
    for name, entry in (_entries(endpoint) or {}).items():
        shown = get_json(f"{endpoint}/api/show", {"model": name})
        known = {**entry, **shown} if isinstance(shown, dict) else entry
        if not remote_host(name, entry, known) and "completion" in (known.get("capabilities") or ["completion"]):
            yield name
