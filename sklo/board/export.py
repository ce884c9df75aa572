"""One run as a single page that needs no server: the Board's own files, and the answer to all that they may ask."""

import base64
import gzip
import hashlib
import html
import json
import re
from datetime import UTC, datetime
from pathlib import Path

from sklo import __version__
from sklo.board.exported_sources import sources_behind
from sklo.board.guard import POLICY
from sklo.board.tabs import TABS
from sklo.board.view import Json, RunView
from sklo.errors import RunError

STATIC = Path(__file__).parent / "static"
_BEFORE_A_MESSAGE = re.compile(r'(?=\{"role":)')
_SHEET = re.compile(r'\s*<link rel="stylesheet" href="static/([^"]+)">')
_SCRIPT = '<script type="module" src="static/main.js"></script>'


class RequestPack:
    """Request bodies in linear space: each is its settings, then a path in a tree of the messages that they share."""

    def __init__(self) -> None:
        self._pieces: dict[str, int] = {}
        self._links: dict[tuple[int, int], int] = {}
        self._requests: dict[str, tuple[int, int] | str] = {}

    def add(self, ref: str, body: str) -> None:
        head, *messages = (self._pieces.setdefault(p, len(self._pieces)) for p in _BEFORE_A_MESSAGE.split(body))
        link = -1
        for piece in messages:
            link = self._links.setdefault((link, piece), len(self._links))
        self._requests[ref] = head, link

    def add_missing(self, ref: str, reason: str) -> None:
        self._requests[ref] = reason

    def packed(self) -> Json:
        return {"pieces": list(self._pieces), "links": list(self._links), "requests": self._requests}


def export_page(view: RunView, parent: Json | None = None) -> str:
    """`parent` is what the eval or the batch that started the run says of it."""
    page = (STATIC / "index.html").read_text(encoding="utf-8")
    style = "\n".join((STATIC / name).read_text(encoding="utf-8") for name in _SHEET.findall(page))
    modules = json.dumps({"imports": {f"board/{path.name}": _module(path) for path in sorted(STATIC.glob("*.js"))}})
    start = 'import "board/main.js";'
    policy = f"{POLICY}; script-src data: {_hash(modules)} {_hash(start)}; style-src {_hash(style)}"
    inlined = (
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n<style>{style}</style>\n'
        f'<script type="importmap">{modules}</script>\n<script type="module">{start}</script>\n'
        f'<script type="application/json" id="exported">{_inert(_answers(view, parent))}</script>'
    )
    before, _, after = _SHEET.sub("", page).partition(_SCRIPT)
    return before.replace("<title>", f"<title>{html.escape(view.trace.id)} · ") + inlined + after


def _answers(view: RunView, parent: Json | None) -> Json:
    pack = RequestPack()
    for ref in dict.fromkeys(event.request or "" for event in view.requests()):
        try:
            pack.add(ref, view.bodies.requests.read(ref))
        except RunError as error:
            pack.add_missing(ref, str(error))
    run, tabs = view.changes(), {name: tab(view) for name, tab in TABS.items()}
    rows = [*run["nodes"], *(run["live"]["nodes"] if run["live"] else ())]
    return {
        "version": __version__,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "run": run,
        "nodes": {row["key"]: view.detail(row["key"]) for row in rows},
        "tabs": tabs | {"parent": parent or {}},
        **sources_behind(view, tabs["artifacts"]["versions"]),
        "texts": base64.b64encode(gzip.compress(json.dumps(view.texts()).encode(), 6)).decode(),
        **pack.packed(),
    }


def _module(path: Path) -> str:
    """A module as a URL. It can't import by a relative path from there, so it goes through the import map."""
    source = path.read_text(encoding="utf-8").replace(' from "./', ' from "board/')
    return f"data:text/javascript;charset=utf-8;base64,{base64.b64encode(source.encode()).decode()}"


def _inert(answers: Json) -> str:
    """JSON in ASCII with nothing that could end its element."""
    text = json.dumps(answers, separators=(",", ":"))
    return text.replace("<", "\\u003c").replace(">", "\\u003e").replace("\x7f", "\\u007f")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
