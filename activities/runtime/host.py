"""What one worker process shares between its activities."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from functools import cached_property

from cachetools import LRUCache
from pydantic import JsonValue

from activities.model.endpoints import Lines
from activities.model.providers.choices import Quirks
from activities.model.providers.client import new_client
from activities.tools.mcp.servers import McpConnections
from activities.tools.workspace import Workspace
from sklo.config import Artifact
from sklo.config.credentials import Credentials
from sklo.contracts.registry import Contract
from sklo.history.messages import Message
from sklo.history.setup import Setup
from sklo.record import Ref, RoleName
from sklo.store import Store
from sklo.store.requests import Requests
from sklo.store.transcripts import Transcripts

_CACHED_RUNS = 256


@dataclass
class Run:
    """A run's frozen setup, and what this worker makes of it."""

    setup: Setup
    quirks: dict[RoleName, Quirks] = field(default_factory=lambda: defaultdict(Quirks))

    @cached_property
    def credentials(self) -> Credentials:
        return Credentials.of(self.setup.config)

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(self.setup.config, self.setup.inputs)

    def schema(self, artifact: Artifact) -> JsonValue:
        """Its contract with the references written out, if it has one."""
        name = artifact.contract
        return Contract(name, self.setup.contracts[name]).inlined() if name else None

    def masked(self, messages: Iterable[Message]) -> list[Message]:
        """The workflow knows no credential, so what it has queued goes through here before it is stored."""
        return [message.model_copy(update={"content": self.credentials.mask(message.content)}) for message in messages]


class Host:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.transcripts = Transcripts(store)
        self.requests = Requests(store)
        self.mcp = McpConnections()
        self.http = new_client()
        self._runs: LRUCache[Ref, Run] = LRUCache(_CACHED_RUNS)
        self._lock = threading.RLock()
        self._lines = Lines()

    def run(self, setup: Ref) -> Run:
        with self._lock:
            if setup not in self._runs:
                self._runs[setup] = Run(self.store.load(Setup, setup))
            return self._runs[setup]

    def queue(self, endpoint: str, limit: int) -> AbstractAsyncContextManager[None]:
        """Waits until this worker has fewer than `limit` requests in flight to that server."""
        return self._lines[endpoint].turn(limit)

    def mask(self, text: str) -> str:
        """Masks the credentials of every run that this worker knows, for its log."""
        with self._lock:
            runs = list(self._runs.values())
        for run in runs:
            text = run.credentials.mask(text)
        return text

    async def aclose(self) -> None:
        await self.mcp.close_all()
        await self.http.aclose()
