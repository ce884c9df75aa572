"""Finds a task queue's open runs of an older format, and has Temporal reset them. A worker does this as it starts."""

import asyncio
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import NAMESPACE_OID, uuid5

import structlog
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.enums.v1 import (
    PendingActivityState,
    ResetReapplyExcludeType,
    TaskQueueType,
    WorkflowExecutionStatus,
)
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflow.v1 import WorkflowExecutionInfo
from temporalio.api.workflowservice.v1 import (
    DescribeTaskQueueRequest,
    DescribeWorkflowExecutionRequest,
    GetWorkflowExecutionHistoryRequest,
    ResetWorkflowExecutionRequest,
)
from temporalio.service import RPCError

from sklo.client import schedules
from sklo.client.runs import Runs, list_executions
from sklo.temporal import RUN_WORKFLOW
from sklo.upgrades.executions import REASON, first_task, is_older
from sklo.upgrades.formats import FORMAT_SINCE, PATCH

log = structlog.get_logger()

_UNDER_WAY = (
    PendingActivityState.PENDING_ACTIVITY_STATE_STARTED,
    PendingActivityState.PENDING_ACTIVITY_STATE_CANCEL_REQUESTED,
)
_AT_ONCE = 8
_LONGEST_PAUSE = 60
_PATIENCE_SECONDS = 40
"""For calls that an old worker has begun: it finishes them as it stops, or Temporal finds out that it has died."""


class Sweeper:
    def __init__(self, runs: Runs, task_queue: str) -> None:
        self._runs, self._task_queue = runs, task_queue
        self._service, self._namespace = runs.connection.workflow_service, runs.connection.namespace
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._older_workers: list[str] = []

    async def clear_the_way(self) -> None:
        """Returns once this worker may poll. A run that is left over is safe: its task fails until a later sweep."""
        with _postponing():
            while await self._meets_older_workers():
                await asyncio.sleep(1)
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not await self._sweep() and time.monotonic() < deadline:
                await asyncio.sleep(0.5)

    async def keep_sweeping(self) -> None:
        """Temporal's list of runs lags, so one sweep may miss some."""
        pause = 1
        with _postponing():
            await schedules.upgrade(self._runs.client, self._task_queue)
        while True:
            await asyncio.sleep(pause := min(pause * 2, _LONGEST_PAUSE))
            with _postponing():
                if not await self._meets_older_workers():
                    await self._sweep()

    async def _meets_older_workers(self) -> bool:
        """Such a worker would take a run that has been reset for a new one, and do it all again."""
        request = DescribeTaskQueueRequest(
            namespace=self._namespace,
            task_queue=TaskQueue(name=self._task_queue),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
        )
        older = {
            poller.identity
            for poller in (await self._service.describe_task_queue(request, retry=True)).pollers
            if _is_older_version(poller.deployment_options.build_id or poller.worker_version_capabilities.build_id)
        }
        found = sorted(older & await self._runs.workers(self._task_queue)) if older else []
        if found and found != self._older_workers:
            reason = "Workers of an older version poll this task queue. Stop them, and this one takes over their runs."
            log.warning("handover.waiting", reason=reason, workers=found)
        self._older_workers = found
        return bool(found)

    async def _sweep(self) -> bool:
        """False if a run is left for later, since one of its calls is still under way."""
        query = f"WorkflowType = '{RUN_WORKFLOW}' AND ExecutionStatus = 'Running'"
        listed = await list_executions(self._runs.connection, query)
        unknown = [info for info in listed if info.task_queue == self._task_queue and not _is_known_current(info)]
        return all(await asyncio.gather(*(self._try(info.execution) for info in unknown)))

    async def _try(self, execution: WorkflowExecution) -> bool:
        async with self._slots:
            with _postponing(run=execution.workflow_id):
                return await self._hand_over(execution)
        return True

    async def _hand_over(self, execution: WorkflowExecution) -> bool:
        page = await self._service.get_workflow_execution_history(
            GetWorkflowExecutionHistoryRequest(namespace=self._namespace, execution=execution), retry=True
        )
        if not (task := first_task(page.history.events)) or not is_older(page.history.events):
            return True
        now = await self._service.describe_workflow_execution(
            DescribeWorkflowExecutionRequest(namespace=self._namespace, execution=execution), retry=True
        )
        if now.workflow_execution_info.status != WorkflowExecutionStatus.WORKFLOW_EXECUTION_STATUS_RUNNING:
            return True
        if any(call.state in _UNDER_WAY for call in now.pending_activities):
            return False
        request = ResetWorkflowExecutionRequest(
            namespace=self._namespace,
            workflow_execution=execution,
            reason=REASON,
            workflow_task_finish_event_id=task.event_id,
            request_id=str(uuid5(NAMESPACE_OID, execution.run_id)),  # Two workers at once make one reset.
            reset_reapply_exclude_types=[ResetReapplyExcludeType.RESET_REAPPLY_EXCLUDE_TYPE_SIGNAL],
        )
        await self._service.reset_workflow_execution(request, retry=True)
        log.info("handover.begun", run=execution.workflow_id)
        return True


@contextmanager
def _postponing(**about: str) -> Iterator[None]:
    try:
        yield
    except RPCError as error:
        log.warning("handover.postponed", reason=error.message, **about)


def _is_older_version(build_id: str) -> bool:
    """Sklo's workers give their version as their build's id."""
    version = re.match(r"(\d+)\.(\d+)\.(\d+)", build_id)
    return version is not None and tuple(map(int, version.groups())) < FORMAT_SINCE


def _is_known_current(info: WorkflowExecutionInfo) -> bool:
    """Temporal lists a run with its patches, which spares reading its history."""
    patches = info.search_attributes.indexed_fields.get("TemporalChangeVersion")
    return patches is not None and f'"{PATCH}"'.encode() in patches.data
