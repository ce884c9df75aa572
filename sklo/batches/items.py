"""The config of one item of a batch: the batch's own, with `{item}` and `{stem}` filled in."""

import re
import shlex
from pathlib import PurePosixPath

from sklo.batches.records import BatchPlan
from sklo.config import RunConfig
from sklo.config.inputs import work_dir

_BLANK = re.compile(r"(?<!\$)\{(item|stem)}")
_IN_A_COMMAND = re.compile(rf"{_BLANK.pattern}|\\.|[\"']", re.DOTALL)
_VARIABLE = {"": '"${}"', '"': "${{{}}}", "'": "'\"${}\"'"}
"""How a variable is written, by the quote that is open."""


def for_item(config: RunConfig, item: str) -> RunConfig:
    def filled(texts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(fill(text, item) for text in texts)

    return config.model_copy(
        update={
            "goal": fill(config.goal, item),
            "inputs": tuple(dict.fromkeys([item, *filled(config.inputs)])),
            "artifacts": tuple(a.model_copy(update={"path": fill(a.path, item)}) for a in config.artifacts),
            "steps": tuple(
                step.model_copy(update={"text": fill(step.text, item), "artifacts": filled(step.artifacts)})
                for step in config.steps
            ),
            "checks": tuple(fill_command(check, item) for check in config.checks),
        }
    )


def artifact_paths(config: RunConfig) -> list[str]:
    declared = [artifact.path for artifact in config.artifacts]
    return list(dict.fromkeys([*declared, *(path for step in config.steps for path in step.artifacts)]))


def items_folder(plan: BatchPlan) -> list[str]:
    """The folder that holds every item, if nothing is to be written there: no run may then change another's input."""
    root, top = work_dir(plan.config), PurePosixPath(plan.items[0]).parent
    while not all(PurePosixPath(item).is_relative_to(top) for item in plan.items):
        top = top.parent
    written = [PurePosixPath(fill(path, item)) for path in artifact_paths(plan.config) for item in plan.items]
    is_free = written and not any(path.is_relative_to(top) for path in written)
    return [str(root / top)] if is_free and (root / top).is_dir() else []


def fill(text: str, item: str) -> str:
    return _BLANK.sub(lambda blank: _values(item)[blank[1]], text)


def fill_command(command: str, item: str) -> str:
    """A name that the shell would read as more than a word goes in through a variable, and so stays text."""
    values, quote = _values(item), ""
    assignments: dict[str, str] = {}

    def replace(token: re.Match[str]) -> str:
        nonlocal quote
        if not (name := token[1]):
            if token[0] in _VARIABLE and quote in ("", token[0]):
                quote = "" if quote else token[0]
            return token[0]
        if (quoted := shlex.quote(values[name])) == values[name]:
            return quoted
        assignments[name] = f"SKLO_{name.upper()}={quoted}; "
        return _VARIABLE[quote].format(f"SKLO_{name.upper()}")

    filled = _IN_A_COMMAND.sub(replace, command)
    return "".join(assignments.values()) + filled


def _values(item: str) -> dict[str, str]:
    return {"item": item, "stem": PurePosixPath(item).stem}
