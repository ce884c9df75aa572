"""A model server on loopback that replies from scripts, in Ollama's, OpenAI's and Anthropic's protocols."""

import json
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from sklo.config import Provider
from sklo.settings import Layer
from sklo.testing.replies import Raw, Reply, Request, Script
from sklo.testing.wire import ENCODERS

_PREFIX = "scripted-"


class ScriptedModel:
    """Serves one model, named `scripted-ROLE`, for each script: `with ScriptedModel(worker=[…]) as model`."""

    def __init__(self, *, port: int = 0, **scripts: Script) -> None:
        self.scripts = scripts
        self.requests: dict[str, list[Request]] = {name: [] for name in scripts}
        self.pages: dict[str, object] = {
            "/api/tags": {"models": [{"name": _PREFIX + name} for name in scripts]},
            "/api/show": {"capabilities": ["completion", "tools"]},
            "/v1/models": {"data": [{"id": _PREFIX + name, "max_model_len": 131072} for name in scripts]},
        }
        """What it answers at paths other than the chat ones: a JSON value, or a Raw."""
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def settings(self, provider: Provider = "openai") -> Layer:
        """Run settings that point each scripted role here, and label the run as scripted."""
        endpoint = self.url + ("/v1" if provider.startswith("openai") else "")
        roles = [name for name in self.scripts if name in ("planner", "worker", "validator", "expert")]
        connection = {"provider": provider, "endpoint": endpoint}
        return {"scripted": True, "roles": {role: {**connection, "model": _PREFIX + role} for role in roles}}

    def respond(self, request: Request) -> Raw:
        name = str(request.json.get("model")).removeprefix(_PREFIX)
        if name not in self.scripts:
            return Raw(json.dumps({"error": f"model {name!r} not found"}).encode(), 404)
        script, seen = self.scripts[name], self.requests.setdefault(name, [])
        seen.append(request)
        reply = script(request) if callable(script) else script[min(len(seen), len(script)) - 1]
        return reply if isinstance(reply, Raw) else encode(reply, request)


def encode(reply: Reply, request: Request) -> Raw:
    """A reply in the protocol that the request came in."""
    content_type, encoder = ENCODERS[request.path]
    read = len(request.raw) // 4 if reply.prompt_tokens is None else reply.prompt_tokens
    written = reply.output_tokens or len(f"{reply.reasoning}{reply.text}{reply.calls}") // 4 + 1
    chunks = list(encoder(reply, read, written))
    return Raw(
        _paced(chunks, reply.seconds) if reply.seconds else b"".join(chunks), 200, {"Content-Type": content_type}
    )


def _paced(chunks: list[bytes], seconds: float) -> Iterator[bytes]:
    for chunk in chunks:
        time.sleep(seconds / len(chunks))
        yield chunk


class _Server(ThreadingHTTPServer):
    model: ScriptedModel
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # A killed or cancelled client is nothing unusual here.
            super().handle()

    def log_message(self, *_: Any) -> None:
        pass

    def do_GET(self) -> None:
        page = self.server.model.pages.get(self.path)
        body = page if isinstance(page, Raw) else Raw(json.dumps(page).encode())
        self._send(body if page else Raw(b'{"error": "not found"}', 404))

    def do_POST(self) -> None:
        raw = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
        if len(raw) < length:
            self.close_connection = True
        elif self.path in ENCODERS:
            headers = {name.lower(): value for name, value in self.headers.items()}
            self._send(self.server.model.respond(Request(self.path, headers, raw, json.loads(raw))))
        else:
            self.do_GET()

    def _send(self, response: Raw) -> None:
        body = response.body
        framing = {"Content-Length": str(len(body))} if isinstance(body, bytes) else {"Connection": "close"}
        self.send_response(response.status)
        for name, value in {"Content-Type": "application/json", **framing, **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        chunks: Iterable[bytes] = [body] if isinstance(body, bytes) else body
        for chunk in chunks:
            self.wfile.write(chunk)
