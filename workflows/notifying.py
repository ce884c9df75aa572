"""Telling the recipients in `notify`. The run makes one attempt, and a workflow that outlives it makes the rest."""

import asyncio
from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ApplicationError

from sklo.errors import RunError
from sklo.history.events import RunFinished
from sklo.history.notifications import REDELIVERY_WORKFLOW, Delivery, NotifyRequest
from sklo.history.operations import DELIVER, NOTIFY
from workflows.runtime import Runtime, perform

_PAUSES = [2**number for number in range(12)]
"""In seconds: 68 minutes in all."""


async def notify(run: Runtime, ending: RunFinished | None = None) -> None:
    """Never fails the run. One that failed before its config was frozen still tells those whom its input names."""
    if run.frozen.config.notify if run.frozen else isinstance(run.given, dict) and run.given.get("notify"):
        with suppress(RunError, asyncio.CancelledError):
            await perform(NOTIFY, NotifyRequest(ending=ending), "send the report to the recipients in notify")


@workflow.defn(name=REDELIVERY_WORKFLOW, sandboxed=False)
class Redelivery:
    @workflow.run
    async def run(self, delivery: Delivery) -> None:
        problem = None
        for seconds in _PAUSES:
            await workflow.sleep(seconds)
            try:
                problem = (await perform(DELIVER, delivery, f"send the report of {delivery.run}")).problem
            except RunError as error:
                problem = str(error)
            if not problem:
                return
        raise ApplicationError(f"The report of {delivery.run} was never delivered: {problem}.", non_retryable=True)
