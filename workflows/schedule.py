"""What a schedule starts. Temporal skips a time while this is open, and it ends when its run ends or has a doubt."""

from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import FailureError

from sklo.evals.records import TrialRun
from sklo.record import JsonObject
from sklo.temporal import DUE_PREFIX, DUE_WORKFLOW
from workflows.children import start_run

_RELEASE = "release"


@workflow.defn(name=DUE_WORKFLOW, sandboxed=False)
class Due:
    def __init__(self) -> None:
        self._released = False

    @workflow.signal(name=_RELEASE)
    def release(self) -> None:
        self._released = True

    @workflow.run
    async def run(self, config: JsonObject) -> None:
        ready = TrialRun(run=workflow.info().workflow_id.removeprefix(DUE_PREFIX), config=config)
        child = await start_run(ready, workflow.ParentClosePolicy.ABANDON)
        child.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
        await workflow.wait_condition(lambda: self._released or child.done())


async def release() -> None:
    """Lets the schedule that started this run, if one did, start the next."""
    info = workflow.info()
    if info.parent and info.parent.workflow_id == DUE_PREFIX + info.workflow_id:
        with suppress(FailureError):  # An earlier doubt has ended it.
            await workflow.get_external_workflow_handle(info.parent.workflow_id).signal(_RELEASE)
