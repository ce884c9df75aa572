"""Checking that a run's record is whole, and deleting it."""

import asyncio
import tempfile
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.service import RPCError, RPCStatusCode

from sklo.client.runs import Runs, list_executions
from sklo.errors import RunError, SkloError
from sklo.history.events import ProviderRequest
from sklo.home import converted
from sklo.services.embedded import WORKER_COMMAND
from sklo.store import Store
from sklo.store.journals import Journal
from sklo.store.receipts import Receipts
from sklo.store.requests import Requests
from sklo.temporal import RUN_WORKFLOW
from sklo.trace.projection import Trace
from sklo.trace.references import References
from sklo.trace.report import awaited, ending
from sklo.upgrades.executions import is_older

_IN_FLIGHT_SECONDS = 6 * 3600
_GONE_SECONDS = 90


@dataclass(frozen=True)
class Verification:
    executions: int
    objects: int
    problems: list[str]
    not_replayed: int = 0
    """How many of the executions are of an older format, whose workflow code this version doesn't have."""


def check_store(trace: Trace, store: Store) -> tuple[int, list[str]]:
    """How many objects a run refers to, and what is wrong with them."""
    references, requests = References(store, read_all=True), Requests(store)
    references.add(trace)
    for event in trace.events if not references.problems else ():
        if isinstance(event, ProviderRequest) and event.request:
            try:
                requests.read(event.request)
            except RunError as error:
                references.problems.append(str(error))
    return len(references.found), list(dict.fromkeys(references.problems))


async def verify(runs: Runs, trace: Trace) -> Verification:
    """Checks every stored body against its hash, and has the worker's program replay the history."""
    objects, problems = await asyncio.to_thread(check_store, trace, runs.store)
    with tempfile.TemporaryDirectory() as folder:
        paths: list[Path] = []
        for execution in trace.executions:
            history = await runs.client.get_workflow_handle(trace.id, run_id=execution).fetch_history()
            if not is_older(history.events):
                paths.append(Path(folder, f"{len(paths)}.json"))
                paths[-1].write_text(history.to_json(), encoding="utf-8")
        problems += await _replay(paths) if paths else []
    return Verification(len(trace.executions), objects, problems, len(trace.executions) - len(paths))


async def _replay(paths: list[Path]) -> list[str]:
    replay = await asyncio.create_subprocess_exec(
        *WORKER_COMMAND, "--replay", *paths, stdout=asyncio.subprocess.DEVNULL, stderr=asyncio.subprocess.PIPE
    )
    _, printed = await replay.communicate()
    return [("\n" + printed.decode(errors="replace")).rpartition("\nerror: ")[2].strip()] if replay.returncode else []


async def delete(runs: Runs, *traces: Trace) -> tuple[int, int]:
    """Deletes runs' histories and what only they used in the store. Returns how many objects and bytes that frees."""
    own, others = References(runs.store), References(runs.store)
    doomed: dict[str, list[str]] = {}
    ends = []
    for trace in traces:
        if not (end := ending(trace)):
            raise SkloError(f"The run {trace.id} is still open. Stop it first with `sklo cancel {trace.id}`.")
        own.add(trace)
        doomed[trace.id] = list(trace.executions)
        ends.append(datetime.fromisoformat(end.time or "").timestamp())
    busy = False
    # Closed executions count too: for a moment, a run that continues as new may be listed with no open one.
    executions = [info.execution for info in await list_executions(runs.connection, f"WorkflowType = '{RUN_WORKFLOW}'")]
    for run_id in {execution.workflow_id for execution in executions} - doomed.keys():
        if reader := await runs.read(run_id):
            others.add(reader.trace, reader.live.progress)
            busy |= not ending(reader.trace) and not awaited(reader.trace)
    for execution in executions:
        if execution.workflow_id in doomed and execution.run_id not in doomed[execution.workflow_id]:
            doomed[execution.workflow_id].insert(0, execution.run_id)  # Left by a reset.
    await delete_histories(runs, doomed)
    for run_id in doomed:
        Receipts(runs.store, run_id).clear()
        Journal(runs.store, run_id).clear()
    # A call in flight may have stored an object that its run's history doesn't name yet.
    spared_from = max([*ends, time.time() - _IN_FLIGHT_SECONDS])
    sizes = []
    for path in (place(ref) for ref in own.found - others.found for place in (runs.store.path, converted)):
        if path.exists() and not (busy and path.stat().st_mtime > spared_from):
            sizes.append(path.stat().st_size)
            path.unlink()
    return len(sizes), sum(sizes)


async def delete_histories(runs: Runs, executions: dict[str, list[str]]) -> None:
    """By workflow id. Temporal deletes in the background, so this waits a while for them to be gone."""
    client = runs.client
    for workflow_id, names in executions.items():
        for name in names:
            target = WorkflowExecution(workflow_id=workflow_id, run_id=name)
            request = DeleteWorkflowExecutionRequest(namespace=client.namespace, workflow_execution=target)
            await client.workflow_service.delete_workflow_execution(request, retry=True)
    deadline, left = time.monotonic() + _GONE_SECONDS, list(executions)
    while left and time.monotonic() < deadline:
        try:
            await client.get_workflow_handle(left[-1]).describe()
            await asyncio.sleep(0.2)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            left.pop()
