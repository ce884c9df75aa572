"""One run as the page asks for it: first its outline, and each body only when it is wanted."""

import base64
from collections.abc import Iterator
from typing import Any

from sklo.board.outline import Node, Outline
from sklo.errors import RunError, SkloError
from sklo.history import events as ev
from sklo.record import Body, Record, Ref
from sklo.store import Store
from sklo.store.requests import StoredRequest
from sklo.trace.bodies import Bodies, whole_text
from sklo.trace.metrics import count
from sklo.trace.projection import Trace
from sklo.trace.reader import Live
from sklo.trace.report import doing, ending, report

Json = dict[str, Any]
_IMAGE_TYPES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


class NotFound(SkloError):
    pass


class RunView:
    def __init__(self, trace: Trace, store: Store) -> None:
        self.trace, self.store, self.live = trace, store, Live()
        self.outline = Outline(guided=bool(trace.origin and trace.origin.state.guided))
        self.bodies = Bodies(store, with_requests=False)
        self._searchable: dict[str, tuple[int, str]] = {}
        self.update(self.live)

    def update(self, live: Live) -> None:
        self.live = live
        for event in self.trace.events[self.outline.seen :]:
            self.outline.feed(event)

    def changes(self, cursor: str = "") -> Json:
        """What is new since the answer that gave `cursor`, or everything."""
        trace, seen = self.trace, self.outline.seen
        edition = f"{trace.executions[0]}.{trace.prepared is not None:d}"
        known, _, number = cursor.partition(":")
        since = int(number) if known == edition and number.isdecimal() and len(number) < 12 else 0
        changes: Json = {"cursor": f"{edition}:{seen}", "reset": not since, "live": self._live()}
        if since != seen:
            changes["report"] = report(trace, self.store, self.live).model_dump(mode="json")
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
        return detail

    def key_of(self, seq: int) -> str | None:
        """The node that shows an event."""
        return next((node.key for node in self.outline.nodes.values() if any(e.seq == seq for e in node.events)), None)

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

    def search(self, query: str) -> Json:
        """The nodes that hold a text, in any letter case. A prompt's text is found where it is first sent."""
        wanted = query.lower()
        return {"keys": [node.key for node in self.outline.nodes.values() if wanted in self._text_of(node)]}

    def _text_of(self, node: Node) -> str:
        if self._searchable.get(node.key, (None,))[0] != node.revision:
            texts = [node.label, node.note, *(text for event in node.events for text in self._texts(event))]
            self._searchable[node.key] = node.revision, "\n".join(texts).lower()
        return self._searchable[node.key][1]

    def _texts(self, value: object) -> Iterator[str]:
        match value:
            case str():
                yield value
            case Body():
                yield whole_text(value, self.store)
            case ev.ProviderRequest(request=str(ref)):
                try:
                    yield self.bodies.requests.added(self.store.load(StoredRequest, ref))
                except RunError:
                    return
            case tuple() | list():
                yield from (text for item in value for text in self._texts(item))
            case dict():
                yield from self._texts(list(value.items()))
            case Record():
                yield from self._texts([item for name, item in value if name not in ("type", "time", "response")])
