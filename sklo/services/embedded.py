"""The Temporal server, the worker and the Board that Sklo looks after when no cluster is named."""

import asyncio
import os
import sys
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path

import psutil
from temporalio.api.workflowservice.v1 import UpdateNamespaceRequest
from temporalio.service import RPCError

from sklo import __version__, temporal
from sklo.client.runs import Runs
from sklo.config import RunConfig
from sklo.config.credentials import needed_variables
from sklo.errors import SkloError
from sklo.home import board_port, home, temporal_port, web_port
from sklo.services.notices import Notices
from sklo.services.programs import program
from sklo.services.service import Service, Started, answers, exclusively

_ROOT = Path(__file__).parents[2]
WORKER_COMMAND = (sys.executable, str(_ROOT / "worker.py"))
"""By its path, so that no `worker.py` or `workflows.py` in the current folder or on PYTHONPATH stands in for Sklo's."""
SERVER_FLAGS = (
    *("--sqlite-pragma", "journal_mode=WAL"),
    *("--dynamic-config-value", "history.transferProcessorMaxPollRPS=1000"),
    *("--dynamic-config-value", "system.enableActivityEagerExecution=true"),
    *("--dynamic-config-value", "history.transferProcessorEnsureCloseBeforeDelete=false"),
)
"""The first three make an activity four times as quick. Without the last, deleting a run takes up to a minute."""
RETENTION = timedelta(days=3650)
_HANDSHAKE_SECONDS = 10
_SHELLS_OWN = {"PWD", "OLDPWD", "SHLVL", "_"}
NAMES = ("worker", "board", "ollama", "temporal")


async def up(config: RunConfig | None, notices: Notices) -> None:
    """Starts whatever is missing, with a worker that has the variables that `config` needs."""
    with ExitStack() as held:
        await _take_turn(held)
        runs = await _server(notices)
        await _worker(runs, config, notices)
        if (board := Service("board").running()) and board.version != __version__:
            Service("board").stop()  # It can't read what this version records.
        if not Service("board").running() and not answers(board_port()):
            Service("board").start([sys.executable, "-P", "-m", "sklo", "board", "--quiet"], mark=str(board_port()))


async def _take_turn(held: ExitStack) -> None:
    """Never blocks the loop, since whoever holds the lock may be another task on it."""
    while True:
        with suppress(BlockingIOError):
            return held.enter_context(exclusively(wait=False))
        await asyncio.sleep(0.05)


async def await_worker() -> None:
    runs, service = await Runs.connect(), Service("worker")
    for _ in range(600):
        if await runs.workers():
            return
        if not service.running():
            break
        await asyncio.sleep(0.1)
    raise service.failure()


def down() -> list[str]:
    """Stops what Sklo started, and names it."""
    with exclusively():
        Service("worker").stop_retired()
        return [name for name in NAMES if Service(name).stop()]


async def _server(notices: Notices) -> Runs:
    service, port = Service("temporal"), temporal_port()
    if (started := service.running()) and started.mark != str(port):
        raise SkloError(f"This SKLO_HOME's server runs on port {started.mark}. Set SKLO_PORT to that, or `sklo down`.")
    if answers(port):
        return await Runs.connect() if started else await _someone_elses(port)
    if not started:
        web = ["--headless"] if answers(web_port()) else ["--ui-port", str(web_port())]
        address = ["--ip", "127.0.0.1", "--port", str(port), "--db-filename", str(home() / "temporal.db")]
        namespace = ["--namespace", os.environ.get("TEMPORAL_NAMESPACE") or "default", "--log-level", "warn"]
        command = [str(program("temporal", notices)), "server", "start-dev", *address, *web, *namespace, *SERVER_FLAGS]
        notices.tell(f"Starting the Temporal server on port {port}")
        service.start(command, mark=str(port))
    service.await_ready(lambda: answers(port))
    for _ in range(100):
        with suppress(SkloError, RPCError):
            runs = await Runs.connect()
            request = UpdateNamespaceRequest(namespace=runs.client.namespace)
            request.config.workflow_execution_retention_ttl.FromTimedelta(RETENTION)
            await runs.client.workflow_service.update_namespace(request)
            return runs
        await asyncio.sleep(0.2)
    raise service.failure()


async def _someone_elses(port: int) -> Runs:
    try:
        return await asyncio.wait_for(Runs.connect(), _HANDSHAKE_SECONDS)
    except (SkloError, TimeoutError):
        raise SkloError(
            f"The port {port} is taken by a program that doesn't answer as Temporal. "
            "Stop that program, or set SKLO_PORT to a free port."
        ) from None


async def _worker(runs: Runs, config: RunConfig | None, notices: Notices) -> None:
    service = Service("worker")
    if not (started := service.running()) and await runs.workers():
        return  # Someone else's worker is theirs to look after.
    had = _environment(started) if started else dict(os.environ)
    names = needed_variables(config) if config else set()
    for recipient in config.notify if config else ():
        names |= recipient.variables - _SHELLS_OWN
    needed = {name: os.environ[name] for name in names if name in os.environ}
    for name in (config.roles[role].api_key_env for role in config.active_roles) if config else ():
        if name and not (needed.get(name) or had.get(name)):
            raise SkloError(f"The variable {name}, which api_key_env names, is not set. Export it, then try again.")
    if started and started.mark == _build() and needed.items() <= had.items():
        return
    notices.tell("Restarting the worker, for a new version or new variables" if started else "Starting the worker")
    if started and started.mark == _build():
        service.retire()  # It finishes the other runs' calls and model requests, however long they take.
    await asyncio.to_thread(service.stop)
    flags = ["--task-queue", temporal.task_queue(), "--grace", "86400"]
    service.start([*WORKER_COMMAND, *flags], _build(), had | needed)
    await await_worker()


def _environment(started: Started) -> dict[str, str]:
    """Read from the process itself, so that no credential is ever written down."""
    try:
        return dict(psutil.Process(started.pid).environ())
    except psutil.Error:
        return dict(os.environ)


def _build() -> str:
    """Differs between versions, and between two states of a checkout."""
    files = (path for package in ("sklo", "workflows", "activities") for path in (_ROOT / package).rglob("*.py"))
    return f"{__version__} {max(path.stat().st_mtime for path in files):.0f} {temporal.task_queue()}"
