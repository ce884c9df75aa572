"""Starting, finding and reading evals. The CLI and the Board both act through this."""

import asyncio
import os
import secrets
import shutil
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError

from sklo import temporal
from sklo.client import launch, sweeps
from sklo.client.runs import Runs
from sklo.config import RunConfig
from sklo.errors import SkloError
from sklo.evals import stored
from sklo.evals.plan import freeze
from sklo.evals.records import EVAL_WORKFLOW, SCORE_TRIAL, Sweep, TrialResult
from sklo.evals.scores import EvalListing, EvalReport, Score, TrialStatus, score
from sklo.evals.stored import Plan
from sklo.evals.suite import Task
from sklo.services import models
from sklo.services.notices import Notices
from sklo.settings import Layer
from sklo.text import suggestion
from sklo.trace.sweeps import SweepReader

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
        (folder := stored.folder(eval_id)).mkdir(mode=0o700, parents=True)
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
        path = config.path or (os.environ.get("PATH") if temporal.is_embedded() else None)
        return config.model_copy(update={"roles": settled[key].roles, "path": path})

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
    return [EvalListing(**fields) for fields in await sweeps.listed(runs, EVAL_WORKFLOW)]


async def open_eval(runs: Runs, name: str) -> "Evaluation":
    """The eval that an id, a unique prefix or `last` names."""
    if not (eval_id := await sweeps.find(runs, EVAL_WORKFLOW, name)):
        ids = [listing.id for listing in await list_evals(runs)]
        raise NoSuchEval(f"There is no eval {name!r}.{suggestion(name, ids)} `sklo eval --list` shows the evals.")
    return Evaluation(runs, Plan.load(eval_id))


class Evaluation:
    """One eval, read from its history. It needs no worker."""

    def __init__(self, runs: Runs, plan: Plan) -> None:
        self.runs, self.plan = runs, plan
        self._reader = SweepReader(runs.client, plan.id, {SCORE_TRIAL.name: TrialResult.model_validate_json})
        self._scores: tuple[int, tuple[Score, ...]] | None = None

    async def report(self) -> EvalReport:
        swept = await self._reader.read()
        started, results = swept.started, {result.trial: result for result in swept.results}
        trials = tuple(
            TrialStatus(
                **dict(trial), run=run if (run := self.plan.run_id(n)) in started else None, result=results.get(n)
            )
            for n, trial in enumerate(self.plan.trials)
        )
        if not self._scores or self._scores[0] != len(results):
            self._scores = len(results), await asyncio.to_thread(self._score, trials)
        listing = sweeps.headline(swept.info) | {"done": len(results)}
        return EvalReport(**listing, error=swept.error, scores=self._scores[1], trials=trials)

    async def cancel(self) -> None:
        """Stops the eval and its open runs. The results so far stay."""
        if (status := (await self.report()).status) != "running":
            raise SkloError(f"The eval {self.plan.id} has already ended: it is {status}.")
        await self.runs.client.get_workflow_handle(self.plan.id).cancel()

    async def delete(self) -> tuple[int, int]:
        """Deletes the eval, its runs and their folders. Returns how many objects and bytes that frees in the store."""
        if (report := await self.report()).status == "running":
            raise SkloError(f"The eval {report.id} is still open. Stop it first with `sklo eval --cancel {report.id}`.")
        freed = await sweeps.delete(self.runs, report.id, [trial.run for trial in report.trials if trial.run])
        shutil.rmtree(stored.folder(report.id), ignore_errors=True)
        return freed

    def _score(self, trials: Sequence[TrialStatus]) -> tuple[Score, ...]:
        scores = []
        for name in dict.fromkeys(trial.config for trial in trials):
            configs = [task.configs[name] for task in self.plan.tasks.values()]
            used = {config.roles[role].model or "": None for config in configs for role in config.active_roles}
            scores.append(score(name, trials, list(used), scripted=any(config.scripted for config in configs)))
        return tuple(scores)
