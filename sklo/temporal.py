"""The connection to Temporal, and the names that clients and workers agree on."""

import dataclasses
import os
from datetime import timedelta
from typing import Any

from pydantic_core import to_json
from temporalio.api.common.v1 import Payload
from temporalio.client import Client
from temporalio.contrib.pydantic import PydanticJSONPlainPayloadConverter
from temporalio.converter import BinaryNullPayloadConverter, CompositePayloadConverter, DataConverter
from temporalio.envconfig import ClientConfig, ClientConnectConfig

from sklo.errors import SkloError
from sklo.home import temporal_port, web_port

RUN_WORKFLOW = "AgentRun"
INSPECT_WORKFLOW = "Inspection"
TASK_TIMEOUT = timedelta(seconds=5)
"""How long a workflow task that died with its worker holds up the run."""


class _LeanJson(PydanticJSONPlainPayloadConverter):
    def to_payload(self, value: Any) -> Payload:
        return Payload(metadata={"encoding": b"json/plain"}, data=to_json(value, exclude_none=True))


class _Payloads(CompositePayloadConverter):
    _json = _LeanJson()  # Shared, since it caches a validator for each type.

    def __init__(self) -> None:
        super().__init__(BinaryNullPayloadConverter(), self._json)


CONVERTER = dataclasses.replace(DataConverter.default, payload_converter_class=_Payloads)


def task_queue() -> str:
    return os.environ.get("SKLO_TASK_QUEUE") or os.environ.get("TEMPORAL_TASK_QUEUE") or "sklo"


def _settings() -> ClientConnectConfig:
    try:
        return ClientConfig.load_client_connect_config()
    except Exception as error:
        raise SkloError(f"Temporal's settings can't be read: {error}. Check the TEMPORAL_* variables.") from None


def is_embedded() -> bool:
    """Whether Sklo looks after the server and the worker, which it does unless a cluster is named."""
    return not _settings().get("target_host")


def address() -> str:
    return _settings().get("target_host") or f"127.0.0.1:{temporal_port()}"


def web_url() -> str | None:
    """Where Temporal Web is, if that is known."""
    if named := os.environ.get("SKLO_TEMPORAL_WEB"):
        return named.rstrip("/")
    host, _, port = address().rpartition(":")
    if is_embedded():
        return f"http://127.0.0.1:{web_port()}"
    return f"http://{host}:{int(port) + 1000}" if host in ("127.0.0.1", "localhost") and port.isdecimal() else None


async def connect(identity: str | None = None) -> Client:
    settings = _settings()
    settings["target_host"] = address()
    try:
        return await Client.connect(**settings, data_converter=CONVERTER, identity=identity)
    except (RuntimeError, ValueError) as error:
        if is_embedded():
            raise SkloError(f"No Temporal server answers at {address()}. Start one with `sklo up`.") from error
        raise SkloError(
            f"Can't reach Temporal at {address()}: {error}\nCheck TEMPORAL_ADDRESS and the TLS and API key "
            "settings, or unset TEMPORAL_ADDRESS to use the embedded server."
        ) from error
