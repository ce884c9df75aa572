"""Stands before a model server and records its replies: python -m benchmarks.recorded URL FOLDER [--port N]

A request at temperature 0 that has been answered before gets that reply again, so a measurement can be resumed, and a
rule can be tried on old replies. That is sound for what is right, but not for times or for repeated tries.
"""

import argparse
import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx


class Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(*self.fetch(None))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request, file = json.loads(body), self.server.folder / hashlib.sha256(body).hexdigest()
        if (request.get("options") or request).get("temperature") != 0:
            return self.reply(*self.fetch(body))
        if not file.exists():
            status, kind, text = self.fetch(body)
            if status != 200:
                return self.reply(status, kind, text)
            file.write_text(json.dumps({"request": request, "type": kind, "reply": text}))
        kept = json.loads(file.read_text())
        return self.reply(200, kept["type"], kept["reply"])

    def fetch(self, body):
        url, headers = self.server.url + self.path, {"content-type": "application/json"}
        response = httpx.request(self.command, url, content=body, headers=headers, timeout=None, trust_env=False)
        return response.status_code, response.headers.get("content-type", ""), response.text

    def reply(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="the server's root, without /v1")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", type=int, default=22090)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    server = ThreadingHTTPServer(("127.0.0.1", options.port), Recorder)
    server.url, server.folder = options.url.rstrip("/"), options.folder
    server.serve_forever()


if __name__ == "__main__":
    main()
