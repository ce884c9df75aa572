"""The text that each row of a trace holds. The Board and the export search these same texts."""

import json
import re
from collections.abc import Iterator

from sklo.board.outline import Node
from sklo.errors import RunError
from sklo.history import events as ev
from sklo.store.requests import StoredRequest
from sklo.trace.bodies import Bodies

_JSON_STRING = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(:?)')
_HASH = re.compile("[0-9a-f]{64}")
_NOT_CONTENT = ("type", "time", "role", "by", "kind", "url", "body", "body_base64", "during", "asserted", "skipped")
_FREE_FORM = ("arguments", "memory")


class Texts:
    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        self._of_nodes: dict[str, tuple[int, str]] = {}
        self._of_requests: dict[str, list[str]] = {}
        self._sent: set[tuple[str | None, str]] = set()

    def of(self, node: Node) -> str:
        """Ask in the order of the nodes: a prompt's text belongs to the round that first sent it."""
        if self._of_nodes.get(node.key, (None,))[0] != node.revision:
            texts = [node.label, *(text for event in node.events for text in self._of_event(event))]
            if not any(node.note.rstrip("…") in text for text in texts):
                texts.append(node.note)
            self._of_nodes[node.key] = node.revision, "\n".join(dict.fromkeys(filter(None, texts)))
        return self._of_nodes[node.key][1]

    def _of_event(self, event: ev.Event) -> Iterator[str]:
        if isinstance(event, ev.ProviderRequest):
            yield from self._first_sent(event.role, event.request) if event.request else ()
        else:
            yield from _strings(self._bodies.expand(event))

    def _first_sent(self, role: str | None, ref: str) -> list[str]:
        if ref not in self._of_requests:
            try:
                body, shared = self._bodies.requests.read(ref), self._bodies.store.load(StoredRequest, ref).keep
            except RunError:
                return []
            start = max(body.rfind('{"role":', 0, shared), 0)
            texts = [json.loads(string) for string, colon in _JSON_STRING.findall(body, start) if not colon]
            self._of_requests[ref] = [text for text in texts if (role, text) not in self._sent]
            self._sent.update((role, text) for text in texts)
        return self._of_requests[ref]


def _strings(value: object, *, is_free_form: bool = False) -> Iterator[str]:
    """Of an event's fields. Where a model chose the keys, they are content too."""
    match value:
        case str() if is_free_form or not _HASH.fullmatch(value):
            yield value
        case list():
            for item in value:
                yield from _strings(item, is_free_form=is_free_form)
        case dict():
            for name, item in value.items():
                if is_free_form:
                    yield name
                if is_free_form or name not in _NOT_CONTENT:
                    yield from _strings(item, is_free_form=is_free_form or name in _FREE_FORM)
