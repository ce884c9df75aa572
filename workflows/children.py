"""Starting a run as the child of an eval, a batch or a schedule."""

from typing import Any

from temporalio import workflow

from sklo.evals.records import TrialRun
from sklo.history.events import Headline
from sklo.temporal import RUN_WORKFLOW, TASK_TIMEOUT


async def start_run(ready: TrialRun, on_close: workflow.ParentClosePolicy) -> workflow.ChildWorkflowHandle[Any, Any]:
    headline = Headline.of(ready.config)
    return await workflow.start_child_workflow(
        RUN_WORKFLOW,
        args=[ready.config, ready.resume] if ready.resume else [ready.config],
        id=ready.run,
        task_timeout=TASK_TIMEOUT,
        parent_close_policy=on_close,
        memo={"headline": headline},
        static_summary=headline.goal[:100],
    )
