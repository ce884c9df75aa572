"""An eval frozen in a folder under SKLO_HOME, so that editing the suite changes no eval that has begun."""

import re
from pathlib import Path

from sklo.atomic import write_atomically
from sklo.config import RunConfig
from sklo.errors import RunError, SkloError
from sklo.evals.suite import Rules
from sklo.home import home
from sklo.record import Record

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
