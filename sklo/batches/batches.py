"""Starting, finding and reading batches. The CLI and the Board both act through this."""

import asyncio
import secrets
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, Literal

from temporalio.common import WorkflowIDReusePolicy as Reuse
from temporalio.exceptions import WorkflowAlreadyStartedError

from sklo import temporal
from sklo.batches.audit import Audit, audit_of
from sklo.batches.ledger import Ledger
from sklo.batches.plan import collect_path, find_items, freeze
from sklo.batches.records import BATCH_WORKFLOW, BatchPlan, Collected, Ended, ItemResult, Progress
from sklo.batches.results import batch_reader, result_of, results_in
from sklo.client import launch, sweeps
from sklo.client.runs import Listing, Runs
from sklo.config import RunConfig
from sklo.errors import SkloError
from sklo.history.events import Headline
from sklo.history.review import Reviewed
from sklo.record import Record, Ref
from sklo.services.notices import Notices
from sklo.trace.report import Status, ending
from sklo.trace.sweeps import Swept

_OF_AN_OPEN_RUN = {"status", "waiting_for", "tokens", "seconds"}


class NoSuchBatch(SkloError):
    pass


class BatchListing(Record):
    id: str
    status: Status
    """`failed` if any item did, and `waiting` once all that is left waits for people."""
    each: str
    goal: str
    work_dir: str
    models: tuple[str, ...] = ()
    scripted: bool = False
    started: str
    seconds: float
    done: int
    failed: int
    """Of those that are done."""
    waiting: int
    total: int


class ItemStatus(Record):
    item: str
    run: str | None = None
    """None until its run has started."""
    status: Status | Literal["pending"]
    waiting_for: str | None = None
    error: str | None = None
    message: str | None = None
    tokens: int | None = None
    seconds: float | None = None


class BatchReport(BatchListing):
    error: str | None = None
    """Why the batch itself could not go on."""
    collect: str | None = None
    rows: int | None = None
    """How many the collected file holds, once it is written."""
    warning: str | None = None
    """What became of a file that was in the collected file's place."""
    unseen: int = 0
    """How many of the completed items' values no person has seen."""
    audit: Audit | None = None
    """None until one has been drawn."""
    items: tuple[ItemStatus, ...]

    @property
    def is_open(self) -> bool:
        return self.status in ("running", "waiting")


async def start(
    config: RunConfig,
    each: str,
    notices: Notices,
    *,
    collect: str | None = None,
    parallel: int = 1,
    audit: int = 0,
    batch_id: str | None = None,
) -> tuple["Batch", list[str]]:
    """Checks everything, makes the services and the models ready, and starts the batch. Also gives warnings."""
    batch_id = f"batch-{secrets.token_hex(3)}" if batch_id is None else batch_id
    collect = None if collect is None else collect_path(config, collect)
    items, warnings = find_items(config, each, collect)
    plan = BatchPlan(
        id=batch_id, each=each, items=items, config=config, collect=collect, parallel=parallel, audit=audit
    )
    plan = freeze(plan)
    ready = await launch.get_ready(plan.config, notices)
    if not await sweeps.type_of(ready.runs, batch_id):
        Ledger(ready.runs.store, batch_id).clear()  # An id is free again once Temporal has expired its batch.
    await _launch(ready.runs, plan.model_copy(update={"config": ready.config}))
    return Batch(ready.runs, batch_id), [*warnings, *ready.warnings]


async def _launch(runs: Runs, plan: BatchPlan) -> None:
    ref, headline = runs.store.save(plan), Headline.of(plan.config)
    left = _ranges(item for item in range(len(plan.items)) if item not in plan.kept)
    try:
        await runs.client.start_workflow(
            BATCH_WORKFLOW,
            Progress(plan=ref, left=left, parallel=plan.parallel, done=len(plan.kept), audit=bool(plan.audit)),
            id=plan.id,
            task_queue=temporal.task_queue(),
            id_reuse_policy=Reuse.ALLOW_DUPLICATE if plan.earlier else Reuse.REJECT_DUPLICATE,
            task_timeout=temporal.TASK_TIMEOUT,
            memo={
                **headline.model_dump(include={"goal", "work_dir", "models", "scripted"}),
                "plan": ref,
                "each": plan.each,
                "started": datetime.now(UTC).isoformat(),
                "total": len(plan.items),
                "counts": {"done": len(plan.kept), "failed": 0, "waiting": 0},
            },
            static_summary=f"{len(plan.items)} files of {plan.each}"[:100],
        )
    except WorkflowAlreadyStartedError:
        cure = "It has just been retried." if plan.earlier else "Choose another --id, or leave it out."
        raise SkloError(f"The id {plan.id!r} is in use. {cure}") from None


def _ranges(items: Iterable[int]) -> tuple[tuple[int, int], ...]:
    stretches = ([item for _, item in pairs] for _, pairs in groupby(enumerate(items), lambda pair: pair[1] - pair[0]))
    return tuple((stretch[0], stretch[-1] + 1) for stretch in stretches)


async def list_batches(runs: Runs) -> list[BatchListing]:
    """Every batch, the newest first. It reads no history."""
    listed = [fields | fields["counts"] for fields in await sweeps.listed(runs, BATCH_WORKFLOW)]
    return await asyncio.to_thread(lambda: [_listing(_recounted(runs, fields)) for fields in listed])


def _recounted(runs: Runs, fields: dict[str, Any]) -> dict[str, Any]:
    """An item may be retried by itself after its batch has ended, and then only the ledger hears of it."""
    ledger = Ledger(runs.store, fields["id"])
    if fields["status"] != "completed" or not fields["failed"] or not (plan := ledger.plan()):
        return fields
    return fields | {"failed": fields["done"] - sum(one.status == "completed" for one in ledger.results(plan).values())}


def _listing(fields: dict[str, Any]) -> BatchListing:
    listing = BatchListing.model_validate(fields)
    if listing.status == "completed" and listing.failed:
        return listing.model_copy(update={"status": "failed"})
    if listing.status == "running" and listing.waiting and listing.done + listing.waiting == listing.total:
        return listing.model_copy(update={"status": "waiting"})
    return listing


async def open_batch(runs: Runs, name: str) -> "Batch":
    """The batch that an id, a unique prefix or `last` names."""
    if not (batch_id := await sweeps.find(runs, BATCH_WORKFLOW, name)):
        raise NoSuchBatch(f"There is no batch {name!r}. `sklo batch --list` shows the batches.")
    return Batch(runs, batch_id)


class Batch:
    """One batch, read from its history. It needs no worker. Keep it, and each report reads only what is new."""

    def __init__(self, runs: Runs, batch_id: str) -> None:
        self.runs, self.id = runs, batch_id
        self._reader = batch_reader(runs.client, batch_id)
        self._ledger = Ledger(runs.store, batch_id)
        self._plans: dict[Ref, BatchPlan] = {}
        self._unrecorded: dict[str, ItemResult] = {}

    async def plan(self) -> BatchPlan:
        return self._plan(await self._plan_ref())

    async def results(self) -> tuple[BatchPlan, dict[int, ItemResult]]:
        """The latest attempt's plan, and how each item that has ended stands."""
        swept = await self._reader.read()
        plan = self._plan(sweeps.headline(swept.info)["plan"])
        return plan, self._standing(plan, swept)[0]

    async def report(self) -> BatchReport:
        swept = await self._reader.read()
        fields = sweeps.headline(swept.info)
        plan = self._plan(fields["plan"])
        results, started = self._standing(plan, swept)
        unsettled, drawn = started - {result.run for result in results.values()}, self._ledger.drawn()
        may_be_open = unsettled or drawn or any(result.status != "completed" for result in results.values())
        running = {run.id: run for run in await self.runs.list(only_open=True)} if may_be_open else {}

        async def status_of(number: int, item: str) -> ItemStatus:
            result, run = results.get(number), plan.run_of(number)
            is_audited = result and number in (drawn or ()) and result.changed is None
            if (live := running.get(run)) and (is_audited or (not result and run in unsettled)):
                return ItemStatus(item=item, run=run, **live.model_dump(include=_OF_AN_OPEN_RUN))
            if not result:
                if run not in unsettled:
                    return ItemStatus(item=item, status="pending")
                if not (result := await self._ended_unrecorded(number, run)):
                    return ItemStatus(item=item, run=run, status="running")
            return ItemStatus(item=item, **result.model_dump(exclude={"item", "rows"}))

        items = tuple([await status_of(number, item) for number, item in enumerate(plan.items)])
        statuses = [item.status for item in items]
        failed = statuses.count("failed") + statuses.count("cancelled")
        counts = {"done": statuses.count("completed") + failed, "failed": failed, "waiting": statuses.count("waiting")}
        listing = _listing(fields | counts)
        items = tuple([await self._if_retried(item, running) for item in items])
        table = self._ledger.collected(plan) or Collected(rows=fields.get("rows"))
        about_table = {"collect": table.path or plan.collect, "rows": table.rows, "warning": table.warning}
        unseen = sum(result.unseen for result in results.values() if result.status == "completed")
        about_values = {"unseen": unseen, "audit": None if drawn is None else audit_of(drawn, results)}
        if listing.status == "waiting" and plan.audit and drawn is None:
            listing = listing.model_copy(update={"status": "running"})
        return BatchReport.model_validate(
            dict(listing) | about_table | about_values | {"error": swept.error, "items": items}
        )

    async def cancel(self) -> None:
        """Stops the batch and its open runs. The results so far stay."""
        if not (report := await self.report()).is_open:
            raise SkloError(f"The batch {self.id} has already ended: it is {report.status}.")
        await self.runs.client.get_workflow_handle(self.id).cancel()

    async def retry(
        self, notices: Notices, config: RunConfig | None = None, collect: str | None = None, parallel: int | None = None
    ) -> None:
        """Gives each item that has not completed a new run. What isn't given stays as it was."""
        await self._require_ended("retried")
        old = self._plan(ref := await self._plan_ref())
        if config and config.work_dir != old.config.work_dir:
            raise SkloError(f"The batch's items are in {old.config.work_dir}. Pass that as --work-dir.")
        kept, reviewed = await self._outcomes(old)
        changes = {
            "config": config or old.config,
            "collect": old.collect if collect is None else collect_path(old.config, collect),
            "parallel": parallel or old.parallel,
            "kept": kept,
            "reviewed": reviewed,
            "earlier": (*old.earlier, ref),
        }
        plan = freeze(old.model_copy(update=changes))
        if config:
            plan = plan.model_copy(update={"config": (await launch.get_ready(plan.config, notices)).config})
        else:
            await launch.bring_back(plan.config, notices)
        await _launch(self.runs, plan)

    async def delete(self) -> tuple[int, int]:
        """Deletes the batch and all its runs, but nothing in work_dir. Returns the objects and bytes freed."""
        await self._require_ended("deleted")
        last = self._plan(ref := await self._plan_ref())
        plans = [*map(self._plan, last.earlier), last]
        run_ids = [plan.run_id(item) for plan in plans for item in range(len(plan.items)) if item not in plan.kept]
        results = [*last.kept.values(), *results_in(await self._reader.read()).values(), *self._ledger.every_result()]
        rows = [result.rows for result in results if result.rows]
        objects, size = await sweeps.delete(self.runs, self.id, run_ids)
        for path in map(self.runs.store.path, (*last.earlier, ref, *rows)):
            if path.exists():
                objects, size = objects + 1, size + path.stat().st_size
                path.unlink()
        self._ledger.clear()
        return objects, size

    def _standing(self, plan: BatchPlan, swept: Swept[Ended]) -> tuple[dict[int, ItemResult], set[str]]:
        """The result of each item that has one, and runs that have started, among them all that have none."""
        return results_in(swept) | self._ledger.results(plan), swept.started | self._ledger.waited()

    async def _outcomes(self, plan: BatchPlan) -> tuple[dict[int, ItemResult], dict[int, tuple[Reviewed, ...]]]:
        """The items that have completed, also by `sklo retry`, and what people have answered in the others."""
        reviewed = dict(plan.reviewed)
        results, started = self._standing(plan, await self._reader.read())
        started |= {result.run for result in results.values()}
        for item in range(len(plan.items)):
            is_settled = item in results and results[item].status == "completed"
            if not is_settled and (run := plan.run_of(item)) in started and (reader := await self.runs.read(run)):
                if not (result := await asyncio.to_thread(result_of, item, reader.trace, self.runs.store, plan)):
                    raise SkloError(f"The item's run {run} is still open. Wait for it, or `sklo cancel {run}`.")
                results[item] = result
                reviewed |= {item: tuple(reader.trace.reviewed)} if reader.trace.reviewed else {}
        completed = {item: result for item, result in results.items() if result.status == "completed"}
        return completed, {item: answers for item, answers in reviewed.items() if item not in completed}

    async def _if_retried(self, item: ItemStatus, running: Mapping[str, Listing]) -> ItemStatus:
        """The list of open runs lags, so the history has the last word. The batch counts it as failed meanwhile."""
        live = running.get(item.run or "") if item.status in ("failed", "cancelled") else None
        if not (live and (reader := await self.runs.read(live.id))) or ending(reader.trace):
            return item
        return ItemStatus(item=item.item, run=live.id, **live.model_dump(include=_OF_AN_OPEN_RUN))

    async def _ended_unrecorded(self, item: int, run: str) -> ItemResult | None:
        """The workflow looks at the runs that waited only when it has started all others."""
        if run not in self._unrecorded:
            if not (reader := await self.runs.read(run)):
                return ItemResult(item=item, run=run, status="cancelled", message="The run was deleted.")
            if result := result_of(item, reader.trace, self.runs.store):
                self._unrecorded[run] = result
        return self._unrecorded.get(run)

    async def _require_ended(self, verb: str) -> None:
        if (await self.report()).is_open:
            cure = f"Wait for it, or stop it with `sklo batch --cancel {self.id}`."
            raise SkloError(f"The batch {self.id} is still open, so it can't be {verb}. {cure}")

    async def _plan_ref(self) -> Ref:
        return str(await (await self.runs.client.get_workflow_handle(self.id).describe()).memo_value("plan"))

    def _plan(self, ref: Ref) -> BatchPlan:
        if ref not in self._plans:
            self._plans[ref] = self.runs.store.load(BatchPlan, ref)
        return self._plans[ref]
