"""How values are written to history: as plain JSON that Temporal Web can show, without the fields that are None."""

import dataclasses
from typing import Any

from pydantic_core import to_json
from temporalio.api.common.v1 import Payload
from temporalio.contrib.pydantic import PydanticJSONPlainPayloadConverter
from temporalio.converter import BinaryNullPayloadConverter, CompositePayloadConverter, DataConverter


class _LeanJson(PydanticJSONPlainPayloadConverter):
    def to_payload(self, value: Any) -> Payload:
        return Payload(metadata={"encoding": b"json/plain"}, data=to_json(value, exclude_none=True))


class _Payloads(CompositePayloadConverter):
    _json = _LeanJson()  # Shared, since it caches a validator for each type.

    def __init__(self) -> None:
        super().__init__(BinaryNullPayloadConverter(), self._json)


CONVERTER = dataclasses.replace(DataConverter.default, payload_converter_class=_Payloads)
