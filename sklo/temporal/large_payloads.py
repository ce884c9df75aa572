"""A payload too large for history goes to the store, and history holds its hash and an excerpt.

Temporal leaves a run stuck for good on a payload over 2 MiB. With this, no config, contract or state can make one.
"""

from collections.abc import Iterator

from google.protobuf.message import Message
from temporalio.api.common.v1 import Payload

from sklo.record import Body
from sklo.store import Store
from sklo.store.objects import EXCERPT_CHARS

INLINE_BYTES = 256_000
"""Temporal's limit counts a call's arguments together, and its SDK warns from 512 KiB."""
_MARK = "sklo-stored"


def put_away(payload: Payload, store: Store) -> Payload:
    body = Body(text=payload.data[:EXCERPT_CHARS].decode(errors="ignore"), sha256=store.put(payload.data))
    return Payload(metadata={**payload.metadata, _MARK: b""}, data=body.encode())


def is_put_away(payload: Payload) -> bool:
    return _MARK in payload.metadata


def bring_back(payload: Payload, store: Store) -> Payload:
    metadata = {name: value for name, value in payload.metadata.items() if name != _MARK}
    return Payload(metadata=metadata, data=store.get(Body.model_validate_json(payload.data).sha256 or ""))


def make_whole(event: Message) -> list[Body]:
    """Brings back, in place, what was put away of a history event. Returns the references that stood there."""
    references = []
    if _MARK.encode() in event.SerializeToString():  # Far quicker than walking each event.
        for payload in filter(is_put_away, _payloads(event)):
            references.append(Body.model_validate_json(payload.data))
            payload.CopyFrom(bring_back(payload, Store()))
    return references


def _payloads(message: Message) -> Iterator[Payload]:
    if isinstance(message, Payload):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is None:
            continue
        if field.message_type.GetOptions().map_entry:
            children = list(value.values())
        else:
            children = [value] if isinstance(value, Message) else list(value)
        for child in children:
            if isinstance(child, Message):
                yield from _payloads(child)
