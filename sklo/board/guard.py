"""What keeps other sites, and whoever lacks the token, out of a page that can start runs and approve commands."""

import secrets
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OWN_NAMES = ("127.0.0.1", "localhost", "[::1]")
MAX_BODY_BYTES = 1_000_000
POLICY = "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
"""What the served page and the export share. With Trusted Types on and no policy, no string can become markup."""
_HEADERS = {
    "content-security-policy": (
        f"{POLICY}; trusted-types 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    """The page's own files are the same for everyone. All else needs the token.

    The token travels in a header and not in a cookie, which a browser would also send to every other port of the host.
    """

    def __init__(self, app: ASGIApp, token: str, hosts: Collection[str] = ()) -> None:
        self._app, self._bearer = app, f"Bearer {token}".encode()
        self._hosts = {*_OWN_NAMES, *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope["path"], Headers(scope=scope))
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, send_guarded)

    def _refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if (name if port.isdecimal() else host) not in self._hosts:
            return 403, "The Board doesn't answer to this host name. Use 127.0.0.1, or start it with --allow-host."
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return 403, "The Board answers only its own page."
        if path == "/" or path.startswith("/static/"):
            return None
        if not secrets.compare_digest(headers.get("authorization", "").encode("latin-1"), self._bearer):
            return 401, "The Board needs its token. Open the link that `sklo board` prints."
        length = headers.get("content-length", "0")
        if "transfer-encoding" in headers or not length.isdecimal() or int(length[:12]) > MAX_BODY_BYTES:
            return 413, "A request has a stated length of at most 1 MB. Put long texts in files."
        return None
