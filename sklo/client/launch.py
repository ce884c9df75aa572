"""All that comes before a run starts: its config checked, and the services and models that it needs made ready."""

import asyncio
import os
import socket
from dataclasses import dataclass
from pathlib import Path

from sklo import settings, temporal
from sklo.client.runs import Runs, checked_id
from sklo.config import RunConfig
from sklo.config.credentials import Credentials
from sklo.config.inputs import find_inputs
from sklo.config.mcp_config import read_servers
from sklo.contracts.registry import ContractRegistry
from sklo.errors import SkloError
from sklo.history.setup import Resume
from sklo.services import embedded, models
from sklo.services.notices import Notices


@dataclass
class Launch:
    runs: Runs
    config: RunConfig
    warnings: list[str]


async def start(
    config: RunConfig, run_id: str | None, notices: Notices, resume: Resume | None = None
) -> tuple[Launch, str]:
    """Checks a config, makes ready what it needs and starts the run, whose id it also gives."""
    run_id = run_id if run_id is None else checked_id(run_id)
    check(config)
    ready = await get_ready(config, notices)
    return ready, await ready.runs.start(ready.config, run_id, resume)


def check(config: RunConfig) -> None:
    """Finds now what would otherwise fail the run a moment after it starts."""
    find_inputs(config)
    if config.mcp_config and any("mcp" in config.sources(role) for role in config.active_roles):
        read_servers(config.mcp_config)
    for path in config.plugins:
        settings.read_text(Path(path), "plugin")
    written = config.model_dump_json()
    if Credentials.of(config).mask(written) != written:
        raise SkloError("The config's own text holds a configured credential, and it would be recorded. Take it out.")


def check_contracts(config: RunConfig) -> None:
    registry = ContractRegistry(config.contracts)
    for name in dict.fromkeys(artifact.contract for artifact in config.artifacts):
        if name is not None:
            registry.load(name)


async def get_ready(config: RunConfig, notices: Notices) -> Launch:
    config = await asyncio.to_thread(models.settle, config, notices)
    runs = await connect_with_worker(config, notices)
    config = await with_own_path(config, runs)
    launch = Launch(runs, config, await worker_warnings(runs))
    launch.warnings += [
        f"The open run {other.id} uses the same work_dir, so the two may overwrite each other's files."
        for other in await runs.list(only_open=True)
        if other.work_dir == config.work_dir
    ][:5]
    return launch


async def with_own_path(config: RunConfig, runs: Runs) -> RunConfig:
    """Freezes this shell's PATH for the run's commands, unless they may run on another host."""
    hosts = {socket.gethostname()} if temporal.is_embedded() else {w.partition("@")[2] for w in await runs.workers()}
    if config.path or hosts != {socket.gethostname()}:
        return config
    return config.model_copy(update={"path": os.environ.get("PATH")})


async def worker_warnings(runs: Runs) -> list[str]:
    if temporal.is_embedded() or await runs.workers():
        return []
    return [f"No worker polls the task queue {temporal.task_queue()!r}. Start `sklo-worker`."]


async def bring_back(config: RunConfig | None, notices: Notices) -> Runs:
    """Starts what is missing of the services that a run has had, as after a reboot."""
    if config:
        models.revive(config, notices)
    return await connect_with_worker(config, notices)


async def connect_with_worker(config: RunConfig | None, notices: Notices) -> Runs:
    """Connects to Temporal, first starting whatever is missing of the embedded services."""
    if temporal.is_embedded():
        await embedded.up(config, notices)
    return await Runs.connect()
