"""Starting, finding and reading evals. The CLI and the Board both act through this."""

import asyncio
import json
import secrets
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from temporalio.api.workflow.v1 import WorkflowExecutionInfo
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from sklo import temporal
from sklo.client import launch
from sklo.client.runs import STATUSES, Runs, id_meant, list_executions
from sklo.config import RunConfig
from sklo.config.suite import Task
from sklo.errors import SkloError
from sklo.experiments.plan import freeze
from sklo.experiments.scores import EvalListing, EvalReport, Score, TrialStatus, score
from sklo.history.trials import EVAL_WORKFLOW, SCORE_TRIAL, Sweep, TrialResult
from sklo.services import models
from sklo.services.notices import Notices
from sklo.settings import Layer
from sklo.store import plans
from sklo.store.plans import Plan
from sklo.text import suggestion, well_formed

TRIALS_AN_EXECUTION = 50
"""Keeps each history short enough to be read again whenever it grows."""


class NoSuchEval(SkloError):
    pass


async def start(
    suite: Path,
    tasks: Sequence[Task],
    configs: Mapping[str, Layer],
    notices: Notices,
    *,
    eval_id: str | None = None,
    seeds: int | None = None,
    parallel: int = 1,
    time_limit: float | None = None,
) -> "Evaluation":
    """Checks everything, makes the services and the models ready, and starts the eval."""
    eval_id = f"eval-{secrets.token_hex(3)}" if eval_id is None else eval_id
    taken = SkloError(f"The id {eval_id!r} is in use. Choose another --id, or leave it out.")
    try:
        (folder := plans.folder(eval_id)).mkdir(mode=0o700, parents=True)
    except FileExistsError:
        raise taken from None
    try:
        plan = _with_models(freeze(eval_id, suite, tasks, configs, seeds), notices)
        plan.save()
        runs = await bring_up(plan, notices)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    total = len(plan.trials)
    try:
        await runs.client.start_workflow(
            EVAL_WORKFLOW,
            Sweep(trials=total, batch=max(TRIALS_AN_EXECUTION, parallel), parallel=parallel, time_limit=time_limit),
            id=eval_id,
            task_queue=temporal.task_queue(),
            id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
            task_timeout=temporal.TASK_TIMEOUT,
            memo={"suite": plan.suite, "started": datetime.now(UTC).isoformat(), "done": 0, "total": total},
            static_summary=f"{total} runs of {suite.name}",
        )
    except WorkflowAlreadyStartedError:
        shutil.rmtree(folder, ignore_errors=True)
        raise taken from None
    return Evaluation(runs, plan)


def _with_models(plan: Plan, notices: Notices) -> Plan:
    settled: dict[object, RunConfig] = {}

    def settle(config: RunConfig) -> RunConfig:
        if (key := (config.roles, *config.active_roles)) not in settled:
            settled[key] = models.settle(config, notices)
        return config.model_copy(update={"roles": settled[key].roles})

    tasks = {
        name: task.model_copy(update={"configs": {label: settle(config) for label, config in task.configs.items()}})
        for name, task in plan.tasks.items()
    }
    return plan.model_copy(update={"tasks": tasks})


async def bring_up(plan: Plan, notices: Notices) -> Runs:
    """Starts whatever is missing of the services that an eval's runs need, as after a reboot."""
    configs = (config for task in plan.tasks.values() for config in task.configs.values())
    for config in {(c.roles, c.mcp_config, bool(c.checks), *c.active_roles): c for c in configs}.values():
        runs = await launch.bring_back(config, notices)
    return runs


async def list_evals(runs: Runs) -> list[EvalListing]:
    """Every eval, the newest first."""
    query = f"WorkflowType = '{EVAL_WORKFLOW}' AND ExecutionStatus != 'ContinuedAsNew'"
    by_start = sorted(await list_executions(runs.client, query), key=lambda info: info.start_time.ToNanoseconds())
    latest = {info.execution.workflow_id: info for info in by_start}
    return sorted(map(_listing, latest.values()), key=lambda listing: listing.started, reverse=True)


async def open_eval(runs: Runs, name: str) -> "Evaluation":
    """The eval that an id, a unique prefix or `last` names."""
    if name != "last" and await _is_eval(runs, name):
        return Evaluation(runs, Plan.load(name))
    ids = [listing.id for listing in await list_evals(runs)]
    if not (eval_id := id_meant(name, ids)):
        raise NoSuchEval(f"There is no eval {name!r}.{suggestion(name, ids)} `sklo eval --list` shows the evals.")
    return Evaluation(runs, Plan.load(eval_id))


async def _is_eval(runs: Runs, name: str) -> bool:
    try:
        return (await runs.client.get_workflow_handle(well_formed(name)).describe()).workflow_type == EVAL_WORKFLOW
    except RPCError as error:
        if error.status in (RPCStatusCode.NOT_FOUND, RPCStatusCode.INVALID_ARGUMENT):
            return False
        raise


@dataclass
class _Stretch:
    """What one execution of the workflow has done."""

    length: int = 0
    previous: str = ""
    started: set[str] = field(default_factory=set)
    results: list[TrialResult] = field(default_factory=list)
    error: str | None = None
    continued: bool = False


class Evaluation:
    """One eval, read from its history. It needs no worker."""

    def __init__(self, runs: Runs, plan: Plan) -> None:
        self.runs, self.plan = runs, plan
        self._stretches: dict[str, _Stretch] = {}
        self._scores: tuple[int, tuple[Score, ...]] | None = None

    async def report(self) -> EvalReport:
        described = await self.runs.client.get_workflow_handle(self.plan.id).describe()
        stretches = [await self._stretch(described.run_id, described.history_length)]
        while stretches[-1].previous:
            stretches.append(await self._stretch(stretches[-1].previous, None))
        started = {run for stretch in stretches for run in stretch.started}
        results = {result.trial: result for stretch in stretches for result in stretch.results}
        trials = tuple(
            TrialStatus(
                **dict(trial), run=run if (run := self.plan.run_id(n)) in started else None, result=results.get(n)
            )
            for n, trial in enumerate(self.plan.trials)
        )
        if not self._scores or self._scores[0] != len(results):
            self._scores = len(results), await asyncio.to_thread(self._score, trials)
        listing = dict(_listing(described.raw_info)) | {"done": len(results)}
        return EvalReport(**listing, error=stretches[0].error, scores=self._scores[1], trials=trials)

    async def cancel(self) -> None:
        """Stops the eval and its open runs. The results so far stay."""
        if (status := (await self.report()).status) != "running":
            raise SkloError(f"The eval {self.plan.id} has already ended: it is {status}.")
        await self.runs.client.get_workflow_handle(self.plan.id).cancel()

    def _score(self, trials: Sequence[TrialStatus]) -> tuple[Score, ...]:
        scores = []
        for name in dict.fromkeys(trial.config for trial in trials):
            configs = [task.configs[name] for task in self.plan.tasks.values()]
            used = {config.roles[role].model or "": None for config in configs for role in config.active_roles}
            scores.append(score(name, trials, list(used), scripted=any(config.scripted for config in configs)))
        return tuple(scores)

    async def _stretch(self, execution: str, length: int | None) -> _Stretch:
        """Read again only if history has grown to `length`. Without that, the execution has been continued."""
        known = self._stretches.get(execution)
        if known and (known.continued or (length is not None and known.length >= length)):
            return known
        stretch, scoring = _Stretch(), set()
        async for event in self.runs.client.get_workflow_handle(self.plan.id, run_id=execution).fetch_history_events():
            stretch.length, kind = event.event_id, event.WhichOneof("attributes") or ""
            details = getattr(event, kind)
            match kind.removesuffix("_event_attributes"):
                case "workflow_execution_started":
                    stretch.previous = details.continued_execution_run_id
                case "child_workflow_execution_started":
                    stretch.started.add(details.workflow_execution.workflow_id)
                case "activity_task_scheduled" if details.activity_type.name == SCORE_TRIAL.name:
                    scoring.add(event.event_id)
                case "activity_task_completed" if details.scheduled_event_id in scoring:
                    stretch.results.append(TrialResult.model_validate_json(details.result.payloads[0].data))
                case "workflow_execution_failed":
                    stretch.error = details.failure.message
                case "workflow_execution_continued_as_new":
                    stretch.continued = True
        self._stretches[execution] = stretch
        return stretch


def _listing(info: WorkflowExecutionInfo) -> EvalListing:
    memo = {key: json.loads(payload.data) for key, payload in info.memo.fields.items()}
    end = info.close_time.ToDatetime(UTC) if info.HasField("close_time") else datetime.now(UTC)
    return EvalListing(
        **memo,
        id=info.execution.workflow_id,
        status=STATUSES.get(info.status, "running"),
        seconds=round((end - datetime.fromisoformat(memo["started"])).total_seconds(), 3),
    )
