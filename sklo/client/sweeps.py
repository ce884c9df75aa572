"""What evals and batches share: being listed, found and deleted."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from temporalio.api.workflow.v1 import WorkflowExecutionInfo
from temporalio.service import RPCError, RPCStatusCode

from sklo.client import upkeep
from sklo.client.runs import STATUSES, Runs, id_meant, list_executions
from sklo.text import well_formed


async def listed(runs: Runs, workflow: str) -> list[dict[str, Any]]:
    """The `headline` of every workflow of this type, the newest first."""
    query = f"WorkflowType = '{workflow}' AND ExecutionStatus != 'ContinuedAsNew'"
    by_start = sorted(await list_executions(runs.client, query), key=lambda info: info.start_time.ToNanoseconds())
    latest = {info.execution.workflow_id: info for info in by_start}
    return sorted(map(headline, latest.values()), key=lambda fields: fields["started"], reverse=True)


def headline(info: WorkflowExecutionInfo) -> dict[str, Any]:
    """Its memo, with its `id`, `status` and `seconds`."""
    memo = {key: json.loads(payload.data) for key, payload in info.memo.fields.items()}
    end = info.close_time.ToDatetime(UTC) if info.HasField("close_time") else datetime.now(UTC)
    return memo | {
        "id": info.execution.workflow_id,
        "status": STATUSES.get(info.status, "running"),
        "seconds": round((end - datetime.fromisoformat(memo["started"])).total_seconds(), 3),
    }


async def type_of(runs: Runs, workflow_id: str) -> str | None:
    try:
        return (await runs.client.get_workflow_handle(well_formed(workflow_id)).describe()).workflow_type
    except RPCError as error:
        if error.status in (RPCStatusCode.NOT_FOUND, RPCStatusCode.INVALID_ARGUMENT):
            return None
        raise


async def find(runs: Runs, workflow: str, name: str) -> str | None:
    """The id that an id, a unique prefix or `last` names."""
    if name != "last" and await type_of(runs, name) == workflow:
        return name
    return id_meant(name, [fields["id"] for fields in await listed(runs, workflow)])


async def delete(runs: Runs, sweep_id: str, run_ids: Iterable[str]) -> tuple[int, int]:
    """Deletes an ended sweep and its runs. Returns how many objects and bytes that frees in the store."""
    traces = [reader.trace for run_id in run_ids if (reader := await runs.read(run_id))]
    freed = await upkeep.delete(runs, *traces)
    latest = (await runs.client.get_workflow_handle(sweep_id).describe()).run_id
    executions = {info.execution.run_id for info in await list_executions(runs.client, f"WorkflowId = '{sweep_id}'")}
    await upkeep.delete_histories(runs, {sweep_id: [*(executions - {latest}), latest]})
    return freed
