"""The short workflow through which `sklo tools` and `sklo doctor` reach a worker, wherever it runs."""

from temporalio import workflow
from temporalio.exceptions import ApplicationError

from sklo.errors import RunError
from sklo.history.inspection import Inspection, InspectRequest
from sklo.history.operations import INSPECT
from sklo.temporal import INSPECT_WORKFLOW
from workflows.runtime import perform


@workflow.defn(name=INSPECT_WORKFLOW, sandboxed=False)
class Inspect:
    @workflow.run
    async def run(self, request: InspectRequest) -> Inspection:
        try:
            return await perform(INSPECT, request, request.question)
        except RunError as error:
            raise ApplicationError(str(error), type=error.code, non_retryable=True) from None
