"""An eval frozen in a folder under SKLO_HOME, so that editing the suite changes no eval that has begun."""

import re
import shutil
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

from sklo import launch, settings
from sklo.atomic import write_atomically
from sklo.config import RunConfig
from sklo.contracts import ContractRegistry
from sklo.errors import RunError, SkloError
from sklo.experiments.suite import Rules, Task
from sklo.home import home
from sklo.record import Record
from sklo.settings import Layer

MAX_TRIALS = 10_000
_ID = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)


class Trial(Record):
    """One run of an eval."""

    task: str
    config: str
    seed: int | None = None


class PlannedTask(Record):
    rules: Rules
    files: str
    """The frozen copy of its workspace."""
    configs: dict[str, RunConfig]


class Plan(Record):
    id: str
    suite: str
    tasks: dict[str, PlannedTask]
    trials: tuple[Trial, ...]

    @classmethod
    def load(cls, eval_id: str) -> "Plan":
        path = folder(eval_id) / "plan.json"
        try:
            return cls.model_validate_json(path.read_bytes())
        except (OSError, ValueError):
            message = f"The eval's plan {path} is missing or damaged. Check that SKLO_HOME is the one it began with."
            raise RunError("store_unavailable", message) from None

    def save(self) -> None:
        encoded = self.model_dump_json(exclude_none=True, by_alias=True).encode()
        write_atomically(folder(self.id) / "plan.json", encoded)

    def task_of(self, trial: int) -> PlannedTask:
        return self.tasks[self.trials[trial].task]

    def run_id(self, trial: int) -> str:
        name = re.sub(r"[^\w.-]+", "-", self.trials[trial].task.rpartition("/")[2])[:60]
        return f"{self.id}-{trial + 1:0{len(str(len(self.trials)))}}-{name}"

    def work_dir(self, trial: int) -> Path:
        return folder(self.id) / "runs" / str(trial + 1)

    def run_config(self, trial: int) -> RunConfig:
        config, seed = self.task_of(trial).configs[self.trials[trial].config], self.trials[trial].seed
        if seed is not None:
            config = config.with_roles(
                {r: config.roles[r].model_copy(update={"seed": seed}) for r in config.active_roles}
            )
        return config.model_copy(update={"work_dir": str(self.work_dir(trial))})


def folder(eval_id: str) -> Path:
    if not _ID.fullmatch(eval_id) or eval_id == "last":
        raise SkloError(f"{eval_id[:50]!r} can't be an eval's id. Use up to 100 letters, digits, '.', '-' and '_'.")
    return home() / "evals" / eval_id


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
