"""A scripted model that costs next to nothing, so that a benchmark times the agent and not its model.

The model `reader-N` calls `read_file` on N pages, one a round, and then ends the turn. It speaks OpenAI's chat
protocol, streamed or not, and it never parses a request: the last page named there tells which comes next.
"""

import json
import re
import threading
import time
from contextlib import suppress
from hashlib import shake_128
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self

from sklo import settings
from sklo.config import RunConfig

_DONE = json.dumps({"action": "complete", "summary": "Read every page."})
_OPTIONS_BYTES = 20_000
"""A request's options stand before its messages or after them."""


def write_pages(folder: Path, pages: int) -> None:
    """Files of 2,048 bytes, all different."""
    folder.mkdir(parents=True, exist_ok=True)
    for page in range(pages):
        lines = (shake_128(f"{page} {line}".encode()).hexdigest(32)[1:] for line in range(32))
        (folder / f"page-{page:06}.txt").write_text("".join(f"{line}\n" for line in lines))


class InstantModel(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = 0
        self.asked: list[float] = []
        """When each request arrived, since the last that began a conversation."""

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def config(self, work_dir: Path, rounds: int, context_size: int, **more: Any) -> RunConfig:
        """A Sklo run that reads `rounds` pages in one turn."""
        role = {"provider": "openai", "endpoint": self.url, "model": f"reader-{rounds}", "context_size": context_size}
        layer = {
            "goal": "Read the pages.",
            "work_dir": str(work_dir),
            "validation": "off",
            "guidance": "off",
            "scripted": True,
            "budget": {"rounds_per_turn": rounds + 1},
            "roles": {"worker": role},
        }
        return settings.resolve(layer, more, user={})

    def reply(self, request: bytes) -> tuple[str, bytes]:
        options = request[:_OPTIONS_BYTES] + request[-_OPTIONS_BYTES:]
        model = re.search(rb"reader-(\d+)", options)
        assert model, "the model must be named reader-N"
        page = int(request[at + 5 : at + 11]) + 1 if (at := request.rfind(b"page-")) >= 0 else 0
        if not page:
            self.asked = []
        self.requests += 1
        self.asked.append(time.monotonic())
        message: dict[str, Any] = {"role": "assistant", "content": _DONE}
        if more := page < int(model[1]):
            function = {"name": "read_file", "arguments": f'{{"path":"page-{page:06}.txt"}}'}
            call = {"index": 0, "id": f"call_{page}", "type": "function", "function": function}
            message = {"role": "assistant", "content": None, "tool_calls": [call]}
        streamed = re.search(rb'"stream": ?true', options)
        read = len(request) // 4
        body = json.dumps(
            {
                "id": f"reply-{page}",
                "object": "chat.completion.chunk" if streamed else "chat.completion",
                "created": 1,
                "model": model[0].decode(),
                "choices": [
                    {
                        "index": 0,
                        "delta" if streamed else "message": message,
                        "finish_reason": "tool_calls" if more else "stop",
                    }
                ],
                "usage": {"prompt_tokens": read, "completion_tokens": 12, "total_tokens": read + 12},
            }
        )
        if streamed:
            return "text/event-stream", f"data: {body}\n\ndata: [DONE]\n\n".encode()
        return "application/json", body.encode()


class _Handler(BaseHTTPRequestHandler):
    server: InstantModel
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: Any) -> None:
        pass

    def do_POST(self) -> None:
        request = self.rfile.read(length := int(self.headers["Content-Length"]))
        if len(request) < length:
            raise ConnectionError
        content_type, body = self.server.reply(request)
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
