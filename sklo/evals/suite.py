"""A suite as people write it: folders that each hold a task.toml, and the configs to try on them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from sklo import settings
from sklo.config import Section, SignalName, Text
from sklo.errors import SkloError
from sklo.evals.oracle import Expectation
from sklo.settings import Layer
from sklo.text import suggestion

TASK_FILE = "task.toml"


class Rules(Section):
    """The part of a task that stays out of its runs."""

    tags: tuple[Text, ...] = ()
    signals: tuple[SignalName, ...] = ()
    """Granted when the run waits for them. Any other is rejected."""
    approve: tuple[Text, ...] = ()
    """The tools whose held calls are approved. Any other call is denied."""
    oracle: Annotated[tuple[Expectation, ...], Field(min_length=1)]


class _TaskFile(Rules):
    run: dict[str, Any]


@dataclass(frozen=True)
class Task:
    name: str
    """Its folder, from the suite's."""
    folder: Path
    rules: Rules
    run: Layer


def load(suite: Path, names: Sequence[str] = (), tags: Sequence[str] = ()) -> list[Task]:
    """The tasks that match any of `names`, which may be patterns, and have all of `tags`."""
    root = root_of(suite)
    folders = {(folder.relative_to(root).as_posix() if folder != root else root.name): folder for folder in _find(root)}
    if not folders:
        raise SkloError(f"There is no {TASK_FILE} in or below {root}. A suite is a folder of tasks that each have one.")
    for pattern in names:
        if not any(_is_named(name, pattern) for name in folders):
            known = [folder.name for folder in folders.values()]
            raise SkloError(f"The suite {root} has no task {pattern!r}.{suggestion(pattern, known)}")
    named = [name for name in folders if not names or any(_is_named(name, pattern) for pattern in names)]
    tasks = [_read(name, folders[name]) for name in named]
    wanted = {tag.casefold() for tag in tags}
    if chosen := [task for task in tasks if wanted <= {tag.casefold() for tag in task.rules.tags}]:
        return chosen
    known = sorted({tag for task in tasks for tag in task.rules.tags})
    raise SkloError(f"No task is tagged {' and '.join(map(repr, tags))}. The tags are: {', '.join(known) or 'none'}.")


def root_of(suite: Path) -> Path:
    root = settings.absolute(suite, Path.cwd())
    return root.parent if root.name == TASK_FILE else root


def configs(files: Sequence[Path], shared: Layer, varied: Sequence[str]) -> dict[str, Layer]:
    """By name: each file under the `shared` settings, with each combination of the KEY=A,B in `varied`."""
    from_files: dict[str, Layer] = {}
    for path in (settings.absolute(file, Path.cwd()) for file in files):
        if path.stem in from_files:
            raise SkloError(f"Two configs would be called {path.stem!r}. Give the files different names.")
        from_files[path.stem] = settings.anchored(settings.read_toml(path, "config"), path.parent)
    found = {}
    variations = list(product(*map(_alternatives, varied)))
    for (name, layer), pairs in product((from_files or {"": {}}).items(), variations):
        variation = settings.anchored(settings.assignments(pairs), Path.cwd())
        label = " ".join(filter(None, [name, *(pair.removeprefix("roles.") for pair in pairs)]))
        found[label or "default"] = settings.merge(layer, shared, variation)
    return found


def _alternatives(written: str) -> list[str]:
    key, _, values = written.partition("=")
    if not key.strip() or not all(choices := [value.strip() for value in values.split(",")]):
        raise SkloError(f"--vary takes KEY=A,B, such as guidance=off,auto, not {written!r}.")
    return [f"{key.strip()}={choice}" for choice in choices]


def _find(root: Path) -> Iterator[Path]:
    for folder, below, files in os.walk(root):
        below[:] = [] if TASK_FILE in files else sorted(name for name in below if not name.startswith("."))
        if TASK_FILE in files:
            yield Path(folder)


def _is_named(name: str, pattern: str) -> bool:
    return any(fnmatch(part.casefold(), pattern.casefold().strip("/")) for part in (name, name.rpartition("/")[2]))


def _read(name: str, folder: Path) -> Task:
    path = folder / TASK_FILE
    table = settings.read_toml(path, "task")
    for entry in table["oracle"] if isinstance(table.get("oracle"), list) else ():
        settings.checked(Expectation, entry, f"An [[oracle]] of {path}")
    written = settings.checked(_TaskFile, table, f"The task {path}")
    rules = Rules(**{key: getattr(written, key) for key in Rules.model_fields})
    return Task(name, folder, rules, settings.anchored(written.run, folder))
