"""Wires Sklo's workflows and activities to a Temporal worker: `python worker.py`, or `sklo-worker`."""

import argparse
import asyncio
import gc
import signal
import sys
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from datetime import timedelta
from pathlib import Path

import structlog
from google.protobuf.json_format import ParseError
from temporalio.client import WorkflowHistory
from temporalio.common import WorkerDeploymentVersion
from temporalio.worker import Replayer, Worker, WorkerDeploymentConfig

from activities.registry import activities
from activities.runtime import logs, telemetry
from activities.runtime.heartbeats import TICK_SECONDS
from activities.runtime.host import Host
from activities.runtime.pacing import pacing
from sklo import __version__, temporal
from sklo.client.runs import Runs
from sklo.errors import SkloError
from sklo.store import Store
from sklo.temporal.payloads import CONVERTER
from sklo.upgrades.executions import is_older
from sklo.upgrades.sweeper import Sweeper
from workflows.batch import RunBatch
from workflows.evaluation import Evaluate
from workflows.inspection import Inspect
from workflows.notifying import Redelivery
from workflows.run import AgentRun
from workflows.schedule import Due

WORKFLOWS: list[type] = [AgentRun, Inspect, Evaluate, RunBatch, Redelivery, Due]

_DEPLOYMENT = WorkerDeploymentConfig(WorkerDeploymentVersion("sklo", __version__), use_worker_versioning=False)
"""Tells other workers which version this is. Temporal routes no task by it."""
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_WORKFLOW_TASKS = 4
"""A task's short timeout starts once it is taken. Taken by the hundred, all would time out, again and again."""

log = structlog.get_logger()


async def serve(task_queue: str, grace_seconds: float) -> None:
    """Works until SIGINT or SIGTERM, then lets the calls in flight finish. A second signal ends it at once."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    loop.set_default_executor(ThreadPoolExecutor(64))  # One long search must not hold up another run's file I/O.
    async with aclosing(Host(Store())) as host:
        logs.configure(host.mask)
        connection = await temporal.Connection.open()
        sweeper = Sweeper(Runs(connection, host.store), task_queue)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Until it polls, there is nothing to finish.
        await sweeper.clear_the_way()
        for number in _STOP_SIGNALS:
            loop.add_signal_handler(number, stop.set)
        async with Worker(
            connection.client,
            task_queue=task_queue,
            workflows=WORKFLOWS,
            activities=activities(host),
            interceptors=pacing(temporal.address()),
            deployment_config=_DEPLOYMENT,
            max_concurrent_activities=1000,
            max_concurrent_workflow_tasks=_WORKFLOW_TASKS,
            max_cached_workflows=300,
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=1),
            max_heartbeat_throttle_interval=timedelta(seconds=TICK_SECONDS),
            graceful_shutdown_timeout=timedelta(seconds=grace_seconds),
        ):
            gc.freeze()  # What the imports made is never garbage, and would be walked at each full collection.
            log.info("worker.started", version=__version__, address=temporal.address(), task_queue=task_queue)
            sweeping = asyncio.create_task(sweeper.keep_sweeping())
            await stop.wait()
            sweeping.cancel()
            for number in _STOP_SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            log.info("worker.draining", seconds=grace_seconds)
    log.info("worker.stopped")


async def replay(paths: list[Path]) -> None:
    """Raises unless this version's workflow code makes the decisions that each history records."""

    async def histories() -> AsyncIterator[WorkflowHistory]:
        for path in paths:
            try:
                history = WorkflowHistory.from_json("replay", path.read_text(encoding="utf-8-sig"))
            except (ValueError, ParseError) as error:
                raise SkloError(
                    f"{path} is not a history as `temporal workflow show -o json` prints it: {error}"
                ) from None
            started = history.events[0].workflow_execution_started_event_attributes if history.events else None
            if started and started.workflow_type.name == temporal.RUN_WORKFLOW and is_older(history.events):
                print(f"{path} was not replayed: it is of an older format, which is handed over instead.")
            else:
                yield history

    replayer = Replayer(workflows=WORKFLOWS, data_converter=CONVERTER, build_id=__version__)
    results = await replayer.replay_workflows(histories(), raise_on_replay_failure=False)
    for execution, failure in results.replay_failures.items():
        raise SkloError(f"The execution {execution} does not replay: {failure}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="sklo-worker", description="Run Sklo's Temporal worker.")
    parser.add_argument("--task-queue", default=temporal.task_queue(), help="default: $SKLO_TASK_QUEUE, or sklo")
    parser.add_argument("--grace", type=float, default=30, metavar="SECONDS", help="time for calls to end on shutdown")
    parser.add_argument(
        "--replay", nargs="+", type=Path, metavar="HISTORY.json", help="replay histories instead of working"
    )
    parser.add_argument("--version", action="version", version=__version__)
    options = parser.parse_args()
    try:
        with telemetry.exporting():
            asyncio.run(replay(options.replay) if options.replay else serve(options.task_queue, options.grace))
    except (SkloError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
