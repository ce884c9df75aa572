"""Starting, finding and steering runs. The CLI and the Board both act through this."""

import asyncio
import getpass
import os
import re
import secrets
import socket
import time
import unicodedata
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.enums.v1 import WorkflowExecutionStatus as Execution
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflow.v1 import WorkflowExecutionInfo
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest, ListWorkflowExecutionsRequest
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from sklo import temporal
from sklo.client.retrying import require_not_undone, retry_state
from sklo.config import RESERVED_SIGNALS, RunConfig
from sklo.errors import SkloError
from sklo.history.events import ApprovalRequested, Headline, SignalAwaited
from sklo.history.review import Review
from sklo.history.setup import Resume
from sklo.history.signals import MAX_MESSAGE_CHARS
from sklo.store import Store
from sklo.text import printable, suggestion, well_formed
from sklo.trace.projection import Trace
from sklo.trace.reader import RunReader
from sklo.trace.report import Report, Status, awaited, ending, report

if TYPE_CHECKING:
    from temporalio.client import Client

_POLL_SECONDS = 75
"""A live worker renews its poll every minute."""
STATUSES: dict[int, Status] = {
    Execution.WORKFLOW_EXECUTION_STATUS_COMPLETED: "completed",
    Execution.WORKFLOW_EXECUTION_STATUS_FAILED: "failed",
    Execution.WORKFLOW_EXECUTION_STATUS_TIMED_OUT: "failed",
    Execution.WORKFLOW_EXECUTION_STATUS_CANCELED: "cancelled",
    Execution.WORKFLOW_EXECUTION_STATUS_TERMINATED: "cancelled",
}


class NoSuchRun(SkloError):
    pass


class AlreadyOpen(SkloError):
    pass


class Listing(Headline):
    id: str
    status: Status
    seconds: float


class Runs:
    def __init__(self, connection: temporal.Connection, store: Store) -> None:
        self.connection, self.store = connection, store

    @classmethod
    async def connect(cls) -> "Runs":
        return cls(await temporal.Connection.open(identity=sender(), quiet=True), Store())

    @property
    def client(self) -> "Client":
        return self.connection.client

    async def start(self, config: RunConfig, run_id: str | None = None, resume: Resume | None = None) -> str:
        """Starts a run. A used id is refused."""
        run_id = new_id(config.goal) if run_id is None else checked_id(run_id)
        await self._launch(run_id, config.model_dump(mode="json"), resume, temporal.task_queue())
        return run_id

    async def retry(self, reader: RunReader) -> None:
        """Resumes a failed or cancelled run after its last finished call."""
        trace = reader.trace
        if not (end := ending(trace)) or end.status == "completed":
            stands = "has completed; fork it to try something else" if end else "is still open; cancel it first"
            raise SkloError(f"Only a failed or cancelled run can be retried, and {trace.id} {stands}.")
        await self.reopen(reader)

    async def reopen(self, reader: RunReader, review: Review | None = None) -> None:
        """Starts an ended run again from where it was, with a person's correction if there is one."""
        trace = reader.trace
        require_not_undone(trace, self.store)
        inherit = trace.origin.inherit if trace.origin else None
        state, earlier = retry_state(trace, terminated=reader.terminated), trace.every_execution
        state.reviews += filter(None, [review])
        resume = Resume(reason="retry", state=state, prepared=trace.prepared, earlier=earlier, inherit=inherit)
        await self._launch(trace.id, trace.input, resume, reader.task_queue)

    async def _launch(self, run_id: str, config: Any, resume: Resume | None, task_queue: str) -> None:
        from temporalio.common import WorkflowIDReusePolicy as Reuse

        again = resume is not None and resume.reason == "retry"
        reuse = Reuse.ALLOW_DUPLICATE if resume and resume.state.reviews else Reuse.ALLOW_DUPLICATE_FAILED_ONLY
        headline = Headline.of(config).model_copy(update={"started": resume.state.started if resume else None})
        try:
            await self.client.start_workflow(
                temporal.RUN_WORKFLOW,
                args=[config, resume] if resume else [config],
                id=run_id,
                task_queue=task_queue,
                id_reuse_policy=reuse if again else Reuse.REJECT_DUPLICATE,
                task_timeout=temporal.TASK_TIMEOUT,
                memo={"headline": headline},
                static_summary=headline.goal[:100],
            )
        except WorkflowAlreadyStartedError:
            cure = "It has just been retried." if again else "Choose another --id, or leave it out."
            raise AlreadyOpen(f"There is already a run with the id {run_id!r}. {cure}") from None

    async def open(self, name: str) -> RunReader:
        """The run that an id, a unique prefix or `last` names, read up to now."""
        if name != "last" and (reader := await self.read(name)):
            return reader
        ids = [listing.id for listing in await self.list()]
        if (run_id := id_meant(name, ids)) and (reader := await self.read(run_id)):
            return reader
        raise NoSuchRun(f"There is no run {name!r}.{suggestion(name, ids)} `sklo list` shows the runs.")

    async def read(self, run_id: str) -> RunReader | None:
        """The run of exactly this id, if there is one."""
        reader = RunReader(self.connection, well_formed(run_id))
        try:
            await reader.refresh()
        except RPCError as error:
            if error.status in (RPCStatusCode.NOT_FOUND, RPCStatusCode.INVALID_ARGUMENT):
                return None
            raise
        return reader if reader.workflow_type == temporal.RUN_WORKFLOW else None

    async def refresh(self, reader: RunReader, warn: Callable[[str], None], deadline: float = float("inf")) -> Trace:
        """Reads what is new of a run, outlasting a restart of the Temporal server."""
        give_up, warned = time.monotonic() + temporal.OUTAGE_SECONDS, False
        while time.monotonic() < deadline:
            try:
                return await reader.refresh()
            except RPCError as error:
                if error.status == RPCStatusCode.NOT_FOUND or time.monotonic() > give_up:
                    raise
            if not warned:
                warn("Temporal isn't answering. Waiting for it to come back.")
                warned = True
            await asyncio.sleep(1)
        return reader.trace

    def report(self, reader: RunReader) -> Report:
        return report(reader.trace, self.store, reader.live)

    async def list(self, *, only_open: bool = False) -> list[Listing]:
        """Every run, the newest first."""
        status = "= 'Running'" if only_open else "!= 'ContinuedAsNew'"
        query = f"WorkflowType = '{temporal.RUN_WORKFLOW}' AND ExecutionStatus {status}"
        executions = await list_executions(self.connection, query)
        by_start = sorted(executions, key=lambda info: info.start_time.ToNanoseconds())
        latest = {info.execution.workflow_id: info for info in by_start}
        return sorted(map(_listing, latest.values()), key=lambda listing: listing.started or "", reverse=True)

    async def decide_signal(self, trace: Trace, name: str, *, granted: bool, message: str | None = None) -> None:
        if name in RESERVED_SIGNALS or not name:
            raise SkloError(f"{name!r} is not a named signal. Use `sklo approve`, `deny`, `reject` or `say`.")
        if not ending(trace) and trace.answers.get(name, granted) != granted:
            given, cure = ("rejected", "") if granted else ("granted", " To stop the run, cancel it.")
            raise SkloError(f"The signal {name!r} has already been {given}, and the first answer stands.{cure}")
        await self._send(trace, *([name] if granted else ["reject", name]), message=message)

    async def decide_call(
        self, trace: Trace, call_id: str | None, *, approved: bool, message: str | None = None
    ) -> str:
        """Decides the held call, always by its id, and returns that."""
        held = awaited(trace)
        if isinstance(held, SignalAwaited):
            raise SkloError(f"{trace.id} waits for the signal {held.name!r}, not for approval. Use `sklo signal`.")
        if not isinstance(held, ApprovalRequested):
            raise SkloError(f"{trace.id} holds no call now. `sklo status {trace.id}` shows what it is doing.")
        if call_id and call_id != held.call_id and call_id.partition(".")[0] == held.call_id.partition(".")[0]:
            changed = "The file has changed since that diff was shown, and the call is held with a new one."
            raise SkloError(f"{changed} See it with `sklo status {trace.id}`.")
        if call_id not in (None, held.call_id):
            raise SkloError(f"The held call is {held.call_id}, not {call_id}. See it with `sklo status {trace.id}`.")
        await self._send(trace, "approve" if approved else "deny", held.call_id, message=message)
        return held.call_id

    async def say(self, trace: Trace, text: str) -> None:
        if not text.strip():
            raise SkloError("The message is empty. Say something.")
        await self._send(trace, "say", _fit_to_send(text, trace), message=None)

    async def cancel(self, trace: Trace) -> None:
        _require_open(trace)
        await self.client.get_workflow_handle(trace.id).cancel()

    async def _send(self, trace: Trace, name: str, *values: str, message: str | None) -> None:
        _require_open(trace)
        details = {"by": sender(), **({"message": _fit_to_send(message, trace)} if message else {})}
        await self.client.get_workflow_handle(trace.id).signal(name, args=[*values, details])

    async def workers(self, task_queue: str | None = None) -> set[str]:
        """The workers that poll. Temporal lists a dead one for minutes, so those on this host are looked up."""
        request = DescribeTaskQueueRequest(
            namespace=self.connection.namespace,
            task_queue=TaskQueue(name=task_queue or temporal.task_queue()),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
        )
        pollers, now = (await self.connection.workflow_service.describe_task_queue(request)).pollers, datetime.now(UTC)
        recent = (p for p in pollers if (now - p.last_access_time.ToDatetime(UTC)).total_seconds() < _POLL_SECONDS)
        return {poller.identity for poller in recent if _may_be_alive(poller.identity)}


async def list_executions(client: temporal.Namespace, query: str) -> list[WorkflowExecutionInfo]:
    request = ListWorkflowExecutionsRequest(namespace=client.namespace, query=query, page_size=1000)
    executions: list[WorkflowExecutionInfo] = []
    while True:
        page = await client.workflow_service.list_workflow_executions(request, retry=True)
        executions += page.executions
        if not page.next_page_token:
            return executions
        request.next_page_token = page.next_page_token


def id_meant(name: str, ids: Sequence[str]) -> str | None:
    """Of ids with the newest first, the one that a unique prefix or `last` names."""
    matches = ids[:1] if name == "last" else [whole for whole in ids if name and whole.startswith(name)]
    if len(matches) > 1:
        raise SkloError(f"{name!r} starts {len(matches)} ids, such as {', '.join(matches[:3])}. Give more of it.")
    return matches[0] if matches else None


def sender() -> str:
    """Who is at this terminal, by their own account."""
    try:
        user = os.environ.get("SKLO_USER") or getpass.getuser()
    except (KeyError, OSError):
        user = "someone"
    return user if "@" in user else f"{user}@{socket.gethostname()}"


def new_id(goal: str) -> str:
    """Random first, so that a short prefix is enough, then the goal's first whole words that ASCII can spell."""
    letters = unicodedata.normalize("NFKD", goal[:1000].casefold())
    words = re.findall(r"[^\W_]+", "".join(letter for letter in letters if not unicodedata.combining(letter)))
    parts = [secrets.token_hex(3), *[word for word in words if word.isascii()][:4]]
    while len("-".join(parts)) > 40:
        parts.pop()
    return "-".join(parts)


def checked_id(run_id: str) -> str:
    if not run_id.strip() or len(run_id) > 200 or run_id == "last" or not run_id.isprintable():
        raise SkloError(
            f"{printable(run_id[:50])!r} can't be a run's id. Use 1 to 200 plain characters, and not 'last'."
        )
    return run_id


def _require_open(trace: Trace) -> None:
    if end := ending(trace):
        cure = "" if end.status == "completed" else f" `sklo retry {trace.id}` resumes it."
        raise SkloError(f"The run {trace.id} has already ended: it is {end.status}.{cure}")


def _fit_to_send(text: str, trace: Trace) -> str:
    from sklo.config.credentials import Credentials

    if len(text) > MAX_MESSAGE_CHARS:
        raise SkloError(f"A message has at most {MAX_MESSAGE_CHARS:,} characters. Put more in a file in work_dir.")
    return well_formed(Credentials.of(trace.prepared.config).mask(text) if trace.prepared else text)


def _listing(info: WorkflowExecutionInfo) -> Listing:
    memo = info.memo.fields
    headline = Headline.model_validate_json(memo["headline"].data) if "headline" in memo else Headline.of(None)
    started = datetime.fromisoformat(headline.started) if headline.started else info.start_time.ToDatetime(UTC)
    end = info.close_time.ToDatetime(UTC) if info.HasField("close_time") else datetime.now(UTC)
    status = STATUSES.get(info.status) or ("waiting" if headline.waiting_for else "running")
    return Listing(
        **dict(headline)
        | {"started": started.isoformat(), "waiting_for": headline.waiting_for if status == "waiting" else None},
        id=info.execution.workflow_id,
        status=status,
        seconds=round((end - started).total_seconds(), 3),
    )


def _may_be_alive(identity: str) -> bool:
    import psutil

    pid, _, host = identity.partition("@")
    if host != socket.gethostname() or not pid.isdecimal():
        return True
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)
