"""One run as the page asks for it: first its outline, and each body only when it is wanted."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from sklo.board.outline import Node, Outline
from sklo.board.search import Texts
from sklo.errors import RunError, SkloError
from sklo.history import events as ev
from sklo.jsontext import compact
from sklo.record import Ref
from sklo.store import Store
from sklo.trace import journal
from sklo.trace.bodies import Bodies
from sklo.trace.metrics import count
from sklo.trace.projection import Trace
from sklo.trace.reader import Live
from sklo.trace.report import doing, ending, report

Json = dict[str, Any]
_IMAGE_TYPES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
_ROUNDS_TO_BE_TOLD = 30
_SAYINGS = (ev.RepairRequested, ev.ClaimRefused, ev.SignalReceived)


class NotFound(SkloError):
    pass


class RunView:
    def __init__(self, trace: Trace, store: Store) -> None:
        self.trace, self.store, self.live = trace, store, Live()
        self.outline = Outline()
        self.bodies = Bodies(store, with_requests=False)
        self._texts = Texts(self.bodies)
        self.update(self.live)

    def update(self, live: Live) -> None:
        self.live = live
        for event in self.trace.events[self.outline.seen :]:
            self.outline.feed(event)

    def changes(self, cursor: str = "") -> Json:
        """What is new since the answer that gave `cursor`, or everything."""
        trace, seen = self.trace, self.outline.seen
        edition = f"{trace.executions[0]}.{trace.prepared is not None:d}.{len(journal.undos(trace, self.store))}"
        known, _, number = cursor.partition(":")
        since = int(number) if known == edition and number.isdecimal() and len(number) < 12 else 0
        changes: Json = {"cursor": f"{edition}:{seen}", "reset": not since, "live": self._live()}
        if since != seen:
            changes["report"] = report(trace, self.store, self.live).model_dump(mode="json")
            changes["checkpoints"], changes["parent"] = trace.checkpoint_turns, trace.parent
            changes["nodes"] = [node.row() for node in self.outline.nodes.values() if node.revision >= since]
        return changes

    def _live(self) -> Json | None:
        if ending(self.trace):
            return None
        progress = self.live.progress
        return {
            "doing": doing(self.trace, self.live),
            "stuck": bool(self.trace.stalled or self.live.unclaimed),
            "nodes": [node.row() for node in self._pending()],
            "progress": progress and progress.model_dump(include={"text", "reasoning", "chunks", "request"}),
        }

    def _pending(self) -> list[Node]:
        return self.outline.pending(self.live.request) if self.live.request else []

    def detail(self, key: str) -> Json:
        """A node's events with their bodies whole, apart from the requests, which `request` gives."""
        pending = {node.key: node for node in self._pending()}
        if not (node := self.outline.nodes.get(key) or pending.get(key)):
            raise NotFound(f"This run has no {key[:80]!r}. Choose a row of its trace.")
        in_flight = [self.live.request] if self.live.request and key in pending and node.kind == "round" else []
        detail: Json = {
            **node.row(),
            "events": [self._expand(event) for event in (*node.events, *in_flight)],
            "sequel": node.sequel and node.sequel.key,
            "earlier_request": node.earlier_request,
            "context_size": node.context_size,
        }
        if node.kind in ("step", "plan", "turn", "round"):
            detail["metrics"] = count(list(node.all_events())).model_dump()
        if node.kind in ("completion", "signal"):
            detail["told"] = self._told(node)
        return detail

    def _told(self, node: Node) -> Json | None:
        """What became of a repair or a message: the first round whose request held it, and else the next round."""
        said = next((event for event in reversed(node.events) if isinstance(event, _SAYINGS)), None)
        if not said:
            return None
        text = None if isinstance(said, ev.ClaimRefused) else said.message
        later = ((key, event) for key, event in self.outline.placed if (event.seq or 0) > (said.seq or 0))
        sent = (
            (key, event.request)
            for key, event in later
            if isinstance(event, ev.ProviderRequest) and event.role == "worker" and event.request
        )
        rounds = [
            (key, ref) for key, ref in islice(sent, _ROUNDS_TO_BE_TOLD) if self.outline.nodes[key].order > node.order
        ]
        for key, ref in rounds if text else ():
            with suppress(RunError):
                if compact(text)[1:-1] in self.bodies.requests.read(ref):
                    return {"key": key, "request": ref, "verbatim": True}
        return {"key": rounds[0][0], "request": rounds[0][1], "verbatim": False} if rounds else None

    def key_of(self, seq: int) -> str | None:
        """The node that shows an event."""
        return next((key for key, event in self.outline.placed if event.seq == seq), None)

    def _expand(self, event: ev.Event) -> Json:
        fields: Json = self.bodies.expand(event)
        if isinstance(event, ev.ToolReturned):
            fields["images"] = [self._image(ref) for ref in event.images]
        return fields

    def _image(self, ref: Ref) -> str | None:
        """A data URL, for the kinds of image that can hold no script."""
        try:
            data = self.store.get(ref)
        except RunError:
            return None
        kind = next((kind for magic, kind in _IMAGE_TYPES.items() if data.startswith(magic)), None)
        return kind and f"data:image/{kind};base64,{base64.b64encode(data).decode()}"

    def requests(self) -> Iterator[ev.ProviderRequest]:
        for event in (*self.trace.events, self.live.request):
            if isinstance(event, ev.ProviderRequest) and event.request:
                yield event

    def sent(self, ref: Ref) -> ev.ProviderRequest:
        if not (event := next((event for event in self.requests() if event.request == ref), None)):
            raise NotFound("This run sent no such request. Choose a round of its trace.")
        return event

    def request(self, ref: Ref) -> Json:
        self.sent(ref)
        return {"body": self.bodies.requests.read(ref)}

    def texts(self) -> dict[str, str]:
        """All that a search looks through, by node."""
        return {key: self._texts.of(node) for key, node in self.outline.nodes.items()}

    def text(self, key: str) -> Json:
        return {"text": self.texts().get(key, "")}

    def search(self, query: str) -> Json:
        """The nodes that hold a text, in any letter case."""
        return {"keys": [key for key, text in self.texts().items() if query.lower() in text.lower()]}
