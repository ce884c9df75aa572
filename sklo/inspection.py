"""Questions that only a worker can answer, put to it through a short workflow."""

import asyncio
import secrets
from datetime import timedelta
from typing import TYPE_CHECKING, Literal

from pydantic import JsonValue

from sklo import temporal
from sklo.config import RunConfig
from sklo.errors import SkloError
from sklo.record import Record, Ref, RoleName

if TYPE_CHECKING:
    from temporalio.client import Client

_PATIENCE = timedelta(minutes=20)


class InspectRequest(Record):
    config: RunConfig
    question: Literal["tools", "health", "probe"]
    role: RoleName = "worker"
    token: Ref | None = None
    """An object that the client has stored, which a worker that shares its store can read."""


class Diagnosis(Record):
    check: str
    status: Literal["ok", "warning", "fault"]
    detail: str
    cure: str | None = None


class Inspection(Record):
    tools: tuple[JsonValue, ...] = ()
    """`tools[]` exactly as the role's provider would get it."""
    diagnoses: tuple[Diagnosis, ...] = ()


async def inspect(client: "Client", request: InspectRequest) -> Inspection:
    from temporalio.client import WorkflowFailureError  # Slow to import, and most commands need only the records.

    handle = await client.start_workflow(
        temporal.INSPECT_WORKFLOW,
        request,
        id=f"inspection-{secrets.token_hex(6)}",
        task_queue=temporal.task_queue(),
        result_type=Inspection,
        execution_timeout=_PATIENCE,
    )
    try:
        inspection: Inspection = await handle.result()
    except asyncio.CancelledError:
        await handle.cancel()
        raise
    except WorkflowFailureError as error:
        raise SkloError(getattr(error.cause, "message", "The worker gave no answer. See its log.")) from None
    return inspection
