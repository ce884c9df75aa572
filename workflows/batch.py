"""A batch: a child run for each item. A run that waits for a person is set aside, and its lane goes on."""

import asyncio
from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ApplicationError, FailureError, WorkflowAlreadyStartedError

from sklo.batches.records import (
    BATCH_WORKFLOW,
    COLLECT,
    DRAW_AUDIT,
    SET_UP_AUDIT,
    SET_UP_ITEM,
    WATCH_ITEM,
    WATCH_WAITING,
    Ended,
    ItemsRequest,
    Progress,
)
from sklo.errors import RunError
from sklo.evals.records import TrialRun
from workflows.children import start_run
from workflows.runtime import heed_cancel, perform

_ITEMS_AN_EXECUTION = 50
"""Keeps each history short enough to be read again whenever it grows."""


@workflow.defn(name=BATCH_WORKFLOW, sandboxed=False)
class RunBatch:
    @workflow.init
    def __init__(self, progress: Progress) -> None:
        self._plan, self._left = progress.plan, list(progress.left)
        self._done, self._failed = progress.done, progress.failed
        self._running: dict[int, str] = {}
        self._waiting = dict(progress.waiting)
        self._room = max(_ITEMS_AN_EXECUTION, 4 * progress.parallel)

    @workflow.run
    async def run(self, progress: Progress) -> None:
        try:
            await asyncio.gather(*(self._lane() for _ in range(progress.parallel)))
            if not self._left:
                if progress.audit:
                    await self._audit()
                if progress.left or not progress.waiting:
                    await self._collect()
                await self._see_out_the_waiting()
            heed_cancel()
        except asyncio.CancelledError:
            await self._cancel_runs()
            raise
        except RunError as error:
            await self._cancel_runs()
            raise ApplicationError(str(error), type=error.code, non_retryable=True) from None
        if self._left or self._waiting:
            carried = {"left": tuple(self._left), "waiting": tuple(self._waiting.items())}
            progress = progress.model_copy(update={"audit": progress.audit and bool(self._left)})
            carried_on = progress.model_copy(update={**carried, "done": self._done, "failed": self._failed})
            workflow.continue_as_new(carried_on, memo=workflow.memo())

    async def _lane(self) -> None:
        while self._left and self._room:
            self._room -= 1
            item, end = self._left[0]
            self._left[:1] = [(item + 1, end)] if item + 1 < end else []
            request = ItemsRequest(plan=self._plan, items=(item,))
            await self._see_through(request, await perform(SET_UP_ITEM, request, f"set up item {item + 1}"))

    async def _audit(self) -> None:
        """Opens the drawn runs again, for a person to confirm their values. Their rows stay in the table meanwhile."""
        for item in (await perform(DRAW_AUDIT, ItemsRequest(plan=self._plan), "draw the items to audit")).items:
            request = ItemsRequest(plan=self._plan, items=(item,))
            with suppress(WorkflowAlreadyStartedError):  # Someone is correcting it.
                await self._see_through(request, await perform(SET_UP_AUDIT, request, f"audit item {item + 1}"))

    async def _see_through(self, request: ItemsRequest, ready: TrialRun) -> None:
        """Until the run ends or waits. One that waits has to outlive this execution, so it is watched, not awaited."""
        (item,) = request.items
        self._running[item] = ready.run
        child = await start_run(ready, workflow.ParentClosePolicy.ABANDON)
        child.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
        self._done -= bool(ready.resume and ready.resume.audit)
        while (ended := await perform(WATCH_ITEM, request, f"watch {ready.run}")).interrupted:
            pass
        self._waiting[item] = self._running.pop(item)
        self._record(ended)

    async def _see_out_the_waiting(self) -> None:
        while self._waiting and self._room:
            self._room -= 1
            request = ItemsRequest(plan=self._plan, items=tuple(self._waiting))
            if (ended := await perform(WATCH_WAITING, request, "watch the runs that wait for a person")).results:
                self._record(ended)
                await self._collect()

    def _record(self, ended: Ended) -> None:
        for result in ended.results:
            del self._waiting[result.item]
            self._done += 1
            self._failed += result.status != "completed"
        workflow.upsert_memo({"counts": {"done": self._done, "failed": self._failed, "waiting": len(self._waiting)}})

    async def _collect(self) -> None:
        collected = await perform(COLLECT, ItemsRequest(plan=self._plan), "collect what has passed")
        if collected.rows is not None:
            workflow.upsert_memo({"rows": collected.rows})

    async def _cancel_runs(self) -> None:
        self._left.clear()
        for run in [*self._running.values(), *self._waiting.values()]:
            with suppress(FailureError):  # It may have ended meanwhile.
                await workflow.get_external_workflow_handle(run).cancel()
