"""Fetches a run's history, across continue-as-new, retries and hand-overs, and then only what is new."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.enums.v1 import PendingActivityState, PendingWorkflowTaskState, WorkflowExecutionStatus
from temporalio.api.history.v1 import HistoryEvent
from temporalio.api.workflowservice.v1 import (
    DescribeWorkflowExecutionRequest,
    DescribeWorkflowExecutionResponse,
    GetWorkflowExecutionHistoryRequest,
)
from temporalio.service import RPCError, RPCStatusCode

from sklo.history import operations as ops
from sklo.history.events import ProviderRequest
from sklo.history.rounds import ModelRequest, Progress
from sklo.temporal import RUN_WORKFLOW, Namespace
from sklo.temporal.large_payloads import make_whole
from sklo.trace.projection import Trace, start_input
from sklo.upgrades import joining
from sklo.upgrades.executions import replaced

_UNCLAIMED = timedelta(seconds=5)
_BY_FORCE = (
    WorkflowExecutionStatus.WORKFLOW_EXECUTION_STATUS_TERMINATED,
    WorkflowExecutionStatus.WORKFLOW_EXECUTION_STATUS_TIMED_OUT,
)


@dataclass(frozen=True)
class Live:
    """What Temporal knows of a run that is not in its history yet."""

    progress: Progress | None = None
    request: ProviderRequest | None = None
    """The request in flight. It enters the trace together with its response."""
    failure: str | None = None
    """Why the current activity is being tried again."""
    unclaimed: bool = False
    """Whether work has been lying there with no worker to take it."""


class _Cursor:
    def __init__(self, execution: str) -> None:
        self.execution, self.token, self.seen, self.closed = execution, b"", 0, False


class RunReader:
    def __init__(self, client: Namespace, run_id: str) -> None:
        self.client, self.trace, self.live = client, Trace(run_id), Live()
        self.task_queue = self.workflow_type = ""
        self.terminated = False
        """Whether Temporal ended the run, which then had no chance to record its state."""
        self._cursors: dict[str, _Cursor] = {}
        self._lock = asyncio.Lock()

    async def refresh(self) -> Trace:
        async with self._lock:
            execution = WorkflowExecution(workflow_id=self.trace.id)
            described = await self.client.workflow_service.describe_workflow_execution(
                DescribeWorkflowExecutionRequest(namespace=self.client.namespace, execution=execution), retry=True
            )
            info = described.workflow_execution_info
            self.task_queue, self.workflow_type = described.execution_config.task_queue.name, info.type.name
            self.terminated = info.status in _BY_FORCE
            if self.workflow_type != RUN_WORKFLOW:
                return self.trace
            if info.execution.run_id in self._cursors:
                await self._advance(self._cursors[info.execution.run_id], info.history_length)
            else:
                await self._catch_up(info.execution.run_id, info.history_length)
            self.live = self._live(described)
            return self.trace

    async def _advance(self, cursor: _Cursor, length: int | None) -> None:
        self._feed(cursor, *await self._fetch(cursor, length))

    async def _catch_up(self, execution: str, length: int) -> None:
        """Reads an execution that is new to us, after whatever is unread of the ones before it."""
        latest = _Cursor(execution)
        events, token = await self._fetch(latest, length)
        _, resume = start_input(events[0].workflow_execution_started_event_attributes.input.payloads)
        names = [*(resume.earlier if resume else ()), *replaced(events)]
        if self._cursors.keys() - set(names):  # Someone has reset the run, or the id now names another.
            self.trace, self._cursors = Trace(self.trace.id), {}
        earlier = [self._cursors.get(name) or _Cursor(name) for name in names]
        unread = [cursor for cursor in earlier if not cursor.closed]
        for start in range(0, len(unread), 4):
            batch = unread[start : start + 4]
            for cursor, fetched in zip(batch, await asyncio.gather(*map(self._fetch_closed, batch)), strict=True):
                self._feed(cursor, *fetched)
        self._feed(latest, events, token)

    async def _fetch_closed(self, cursor: _Cursor) -> tuple[list[HistoryEvent], bytes]:
        try:
            return await self._fetch(cursor, None)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            return [], b""

    async def _fetch(self, cursor: _Cursor, length: int | None) -> tuple[list[HistoryEvent], bytes]:
        """Events up to `length`, or to the end. Long polls give a token to go on from, and these never block."""
        events: list[HistoryEvent] = []
        token, seen = cursor.token, cursor.seen
        while not cursor.closed and (length is None or seen < length):
            request = GetWorkflowExecutionHistoryRequest(
                namespace=self.client.namespace,
                execution=WorkflowExecution(workflow_id=self.trace.id, run_id=cursor.execution),
                next_page_token=token,
                wait_new_event=True,
                maximum_page_size=1000,
            )
            page = await self.client.workflow_service.get_workflow_execution_history(request, retry=True)
            events += [event for event in page.history.events if event.event_id > seen]
            token, seen = page.next_page_token, events[-1].event_id if events else seen
            if not token:
                break
        self.trace.records += [reference for event in events for reference in make_whole(event)]
        return events, token

    def _feed(self, cursor: _Cursor, events: list[HistoryEvent], token: bytes) -> None:
        joining.feed(self.trace, cursor.execution, events)
        cursor.token, cursor.closed, cursor.seen = token, not token, events[-1].event_id if events else cursor.seen
        self._cursors[cursor.execution] = cursor

    def _live(self, described: DescribeWorkflowExecutionResponse) -> Live:
        long_ago, task = datetime.now(UTC) - _UNCLAIMED, described.pending_workflow_task
        if not described.pending_activities:
            waiting = task.state == PendingWorkflowTaskState.PENDING_WORKFLOW_TASK_STATE_SCHEDULED
            return Live(unclaimed=waiting and task.scheduled_time.ToDatetime(UTC) < long_ago)
        pending, scheduled = described.pending_activities[0], self.trace.in_flight
        progress = request = None
        if pending.heartbeat_details.payloads and scheduled and scheduled.name == ops.CALL_MODEL.name:
            progress = Progress.model_validate_json(pending.heartbeat_details.payloads[0].data)
            asked = ModelRequest.model_validate_json(scheduled.payloads[0].data)
            request = ProviderRequest(
                seq=len(self.trace.events),
                time=scheduled.time.isoformat(timespec="milliseconds"),
                attempt=asked.attempt,
                model=self.trace.model_of(asked.at),
                url=progress.url,
                request=progress.request,
                **dict(asked.at),
            )
        waiting = pending.state == PendingActivityState.PENDING_ACTIVITY_STATE_SCHEDULED
        failure = pending.last_failure.message if pending.last_failure.HasField("application_failure_info") else None
        return Live(progress, request, failure, waiting and pending.scheduled_time.ToDatetime(UTC) < long_ago)
