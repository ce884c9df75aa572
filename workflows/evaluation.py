"""An eval: each trial is a child run, which is set up, answered when it waits, and scored when it ends."""

import asyncio
from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ApplicationError, ChildWorkflowError, FailureError

from sklo.errors import RunError
from sklo.evals.records import (
    EVAL_WORKFLOW,
    SCORE_TRIAL,
    SENDER,
    SET_UP_TRIAL,
    WATCH_TRIAL,
    Sweep,
    TrialRequest,
    WatchRequest,
)
from workflows.children import start_run
from workflows.runtime import perform


@workflow.defn(name=EVAL_WORKFLOW, sandboxed=False)
class Evaluate:
    @workflow.run
    async def run(self, sweep: Sweep) -> None:
        end = min(sweep.first + sweep.batch, sweep.trials)
        waiting, done = iter(range(sweep.first, end)), sweep.first

        async def lane() -> None:
            nonlocal done
            for trial in waiting:
                await _hold_trial(trial, sweep.time_limit)
                done += 1
                workflow.upsert_memo({"done": done})

        try:
            await asyncio.gather(*(lane() for _ in range(sweep.parallel)))
        except RunError as error:
            raise ApplicationError(str(error), type=error.code, non_retryable=True) from None
        if end < sweep.trials:
            workflow.continue_as_new(sweep.model_copy(update={"first": end}), memo=workflow.memo())


async def _hold_trial(trial: int, time_left: float | None) -> None:
    """The time limit counts only while a worker watches the run, so an outage uses none of it."""
    ready = await perform(SET_UP_TRIAL, TrialRequest(trial=trial), f"set up trial {trial + 1}")
    child = await start_run(ready, workflow.ParentClosePolicy.REQUEST_CANCEL)
    ended = asked = False
    while not (ended or asked) and (time_left is None or time_left > 0):
        seen = await perform(WATCH_TRIAL, WatchRequest(trial=trial, seconds=time_left), f"watch {ready.run}")
        ended, asked, time_left = seen.ended, seen.asked, time_left and time_left - seen.seconds
        if seen.answer:
            with suppress(FailureError):  # Someone may have stopped the run meanwhile.
                await child.signal(seen.answer.name, args=[*seen.answer.values, {"by": SENDER}])
    if not ended:
        child.cancel()
    with suppress(ChildWorkflowError):
        await child
    await perform(
        SCORE_TRIAL, TrialRequest(trial=trial, timed_out=not (ended or asked), asked=asked), f"score {ready.run}"
    )
