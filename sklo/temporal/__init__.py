"""The connection to Temporal, and the names that clients and workers agree on."""

import os
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self

from platformdirs import user_config_path
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import ConnectConfig, GrpcCompression, ServiceClient, WorkflowService

from sklo.errors import SkloError
from sklo.home import temporal_port, web_port
from sklo.proxies import is_loopback

if TYPE_CHECKING:
    from temporalio.client import Client

DUE_WORKFLOW, DUE_PREFIX = "Due", "due-"
"""What a schedule starts, and what its id has before that of its run."""
RUN_WORKFLOW = "AgentRun"
INSPECT_WORKFLOW = "Inspection"
TASK_TIMEOUT = timedelta(seconds=5)
"""How long a workflow task that died with its worker holds up the run."""
OUTAGE_SECONDS = 120
"""How long a command that follows a run or an eval waits for the server to come back."""

_CONNECT_TIMEOUT = timedelta(seconds=10)
_PLAIN_SETTINGS = {"TEMPORAL_ADDRESS": "target_host", "TEMPORAL_NAMESPACE": "namespace"}


class Namespace(Protocol):
    """As much of a client as it takes to read runs."""

    @property
    def namespace(self) -> str: ...

    @property
    def workflow_service(self) -> WorkflowService: ...


@dataclass
class Connection:
    """Reads through the bare service, since importing the SDK's client takes longer than most commands do."""

    service: ServiceClient
    namespace: str

    @classmethod
    async def open(cls, identity: str = "", *, quiet: bool = False) -> Self:
        """With `quiet` the SDK's native side logs nothing. It logs to standard output, which is the caller's."""
        settings: dict[str, Any] = {**_settings(), "target_host": address()}
        settings["runtime"] = _quiet_runtime() if quiet else None
        namespace = settings.pop("namespace", None) or "default"
        compression = GrpcCompression.NONE if is_loopback(address()) else GrpcCompression.GZIP
        config = ConnectConfig(
            **settings, identity=identity, connect_timeout=_CONNECT_TIMEOUT, grpc_compression=compression
        )
        try:
            return cls(await ServiceClient.connect(config), namespace)
        except (RuntimeError, ValueError) as error:
            if is_embedded():
                raise SkloError(f"No Temporal server answers at {address()}. Start one with `sklo up`.") from error
            raise SkloError(
                f"Can't reach Temporal at {address()}: {error}\nCheck TEMPORAL_ADDRESS and the TLS and API key "
                "settings, or unset TEMPORAL_ADDRESS to use the embedded server."
            ) from error

    @property
    def workflow_service(self) -> WorkflowService:
        return self.service.workflow_service

    @cached_property
    def client(self) -> "Client":
        from temporalio.client import Client

        from sklo.temporal.payloads import CONVERTER

        return Client(self.service, namespace=self.namespace, data_converter=CONVERTER)


@cache
def _quiet_runtime() -> Runtime:
    return Runtime(telemetry=TelemetryConfig(logging=None))


async def connect() -> "Client":
    return (await Connection.open()).client


def task_queue() -> str:
    return os.environ.get("SKLO_TASK_QUEUE") or os.environ.get("TEMPORAL_TASK_QUEUE") or "sklo"


def _settings() -> dict[str, Any]:
    """Temporal's standard variables and profiles. Their loader imports the SDK's client, so it is the last resort."""
    named = {name: value for name, value in os.environ.items() if name.startswith("TEMPORAL_") and value}
    if named.keys() <= _PLAIN_SETTINGS.keys() and not (user_config_path("temporalio") / "temporal.toml").exists():
        return {_PLAIN_SETTINGS[name]: value for name, value in named.items()}
    from temporalio.envconfig import ClientConfig

    try:
        return dict(ClientConfig.load_client_connect_config(override_env_vars=named))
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
    return f"http://{host}:{int(port) + 1000}" if is_loopback(address()) and port.isdecimal() else None
