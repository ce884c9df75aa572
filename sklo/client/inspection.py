"""Puts a question to a worker, through a short workflow."""

import asyncio
import secrets
from datetime import timedelta
from typing import TYPE_CHECKING

from sklo import temporal
from sklo.errors import SkloError
from sklo.history.inspection import Inspection, InspectRequest

if TYPE_CHECKING:
    from temporalio.client import Client

_PATIENCE = timedelta(minutes=20)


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
