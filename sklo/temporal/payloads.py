"""How values are written to history: as plain JSON that Temporal Web can show, without the fields that are None."""

import asyncio
import dataclasses
from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json
from temporalio.api.common.v1 import Payload
from temporalio.contrib.pydantic import PydanticJSONPlainPayloadConverter
from temporalio.converter import BinaryNullPayloadConverter, CompositePayloadConverter, DataConverter, PayloadCodec

from sklo.store import Store
from sklo.temporal.large_payloads import INLINE_BYTES, bring_back, is_put_away, put_away


class _LeanJson(PydanticJSONPlainPayloadConverter):
    def to_payload(self, value: Any) -> Payload:
        return Payload(metadata={"encoding": b"json/plain"}, data=to_json(value, exclude_none=True))


class _Payloads(CompositePayloadConverter):
    _json = _LeanJson()  # Shared, since it caches a validator for each type.

    def __init__(self) -> None:
        super().__init__(BinaryNullPayloadConverter(), self._json)


class _LargeInStore(PayloadCodec):
    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [
            await asyncio.to_thread(put_away, payload, Store()) if payload.ByteSize() > INLINE_BYTES else payload
            for payload in payloads
        ]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [
            await asyncio.to_thread(bring_back, payload, Store()) if is_put_away(payload) else payload
            for payload in payloads
        ]


CONVERTER = dataclasses.replace(DataConverter.default, payload_converter_class=_Payloads, payload_codec=_LargeInStore())
