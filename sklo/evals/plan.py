"""Freezes an eval: copies its tasks, and checks each under each config."""

import shutil
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

from sklo import settings
from sklo.client import launch
from sklo.config import RunConfig
from sklo.contracts.registry import ContractRegistry
from sklo.errors import SkloError
from sklo.evals.stored import Plan, PlannedTask, Trial, folder
from sklo.evals.suite import Task
from sklo.settings import Layer

MAX_TRIALS = 10_000


def freeze(eval_id: str, suite: Path, tasks: Sequence[Task], configs: Mapping[str, Layer], seeds: int | None) -> Plan:
    """Copies the tasks into the eval's folder, and checks each under each config."""
    if (total := len(tasks) * len(configs) * (seeds or 1)) > MAX_TRIALS:
        raise SkloError(f"That makes {total:,} runs, and an eval has at most {MAX_TRIALS:,}. Choose fewer.")
    planned = {task.name: _freeze_task(task, folder(eval_id), number, configs) for number, task in enumerate(tasks, 1)}
    # Configs change fastest, so that an eval which is cut short has treated them alike.
    order = product(range(1, seeds + 1) if seeds else [None], planned, configs)
    trials = tuple(Trial(task=task, config=config, seed=seed) for seed, task, config in order)
    return Plan(id=eval_id, suite=str(suite), tasks=planned, trials=trials)


def _freeze_task(task: Task, root: Path, number: int, configs: Mapping[str, Layer]) -> PlannedTask:
    copy, with_oracles = root / "tasks" / str(number), (str(task.folder), str(root))
    for name in ("files", "contracts"):
        (copy / name).mkdir(parents=True)
        if (task.folder / name).is_dir():
            try:
                shutil.copytree(task.folder / name, copy / name, symlinks=name == "files", dirs_exist_ok=True)
            except OSError as error:
                raise SkloError(f"Can't copy {task.folder / name}: {error}. Keep only readable files there.") from None
    resolved = {}
    for name, layer in configs.items():
        try:
            resolved[name] = _resolve(settings.merge(task.run, layer), copy, with_oracles)
        except SkloError as error:
            problem = str(error).replace(str(copy), str(task.folder))
            raise SkloError(f"The task {task.name} can't run under the config {name!r}. {problem}") from None
    return PlannedTask(rules=task.rules, files=str(copy / "files"), configs=resolved)


def _resolve(layer: Layer, copy: Path, hidden: tuple[str, ...]) -> RunConfig:
    if "work_dir" in layer:
        raise SkloError("Each run works in a fresh copy of the task's files/ folder, so leave work_dir out.")
    config = settings.resolve(layer, {"work_dir": str(copy / "files")})
    contracts = (str(copy / "contracts"), *config.contracts)
    config = config.model_copy(update={"contracts": contracts, "sandbox_hidden": (*config.sandbox_hidden, *hidden)})
    launch.check(config)
    registry = ContractRegistry(config.contracts)
    for artifact in config.artifacts:
        if artifact.contract is not None:
            registry.load(artifact.contract)
    return config
