"""From the patterns in `inputs` to the files that they name."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sklo.config import RunConfig
from sklo.config.patterns import Patterns
from sklo.errors import RunError

MAX_INPUTS = 2000


def work_dir(config: RunConfig) -> Path:
    """The run's folder, which Sklo never creates."""
    if not (root := Path(config.work_dir)).is_dir():
        raise RunError(
            "workspace_unavailable",
            f"The run's work_dir {root} is not a folder on this machine. Create or restore it, "
            "or mount it at that path wherever a worker runs.",
        )
    return root.resolve()


def find_inputs(config: RunConfig, most: int = MAX_INPUTS) -> list[str]:
    """Each input's path from work_dir. A folder stands for its files, and no pattern picks up an artifact."""
    root = work_dir(config)
    artifacts = {artifact.path for artifact in config.artifacts} | {p for step in config.steps for p in step.artifacts}
    hidden = Patterns(config.hidden)
    if unseen := next(filter(hidden.cover, sorted(artifacts)), None):
        raise _invalid(f"The artifact {unseen!r} is hidden, so nothing could write it. Narrow `hidden`.")
    found: dict[str, None] = {}
    for written in config.inputs:
        pattern = written.replace("\\", "/").removeprefix(f"{root}/")
        if pattern.startswith("/") or ".." in Path(pattern).parts:
            raise _invalid(f"The input {written!r} lies outside work_dir {root}. Copy it there, or move work_dir up.")
        if str(Path(pattern)) in artifacts:
            raise _invalid(f"{written!r} is both an input and an artifact, but inputs are never writable. Choose one.")
        try:
            paths = list(islice(_matches(root, pattern), most + len(artifacts) + 1))
        except (ValueError, OSError) as error:
            raise _invalid(f"The input {written!r} can't be looked up: {error}.") from None
        if outside := next((path for path in paths if not path.resolve().is_relative_to(root)), None):
            raise _invalid(f"The input {outside} is a link out of work_dir. Copy the file into {root}.")
        names = sorted({path.relative_to(root).as_posix() for path in paths} - artifacts)
        if names and not (names := [name for name in names if not hidden.cover(name)]):
            raise _invalid(f"The input {written!r} is hidden, so nothing could read it. Narrow `hidden`.")
        if not names:
            cure = "Inputs start at work_dir, which is the current folder unless it is set."
            raise _invalid(f"The input {written!r} matches no file in {root}. {cure}")
        found.update(dict.fromkeys(names))
        if len(found) > most:
            raise _invalid(f"There are more than {most} inputs, and each must be read. Narrow {written!r}.")
    return list(found)


def _matches(root: Path, pattern: str) -> Iterator[Path]:
    """Each file once. As in a shell, hidden files and folders count only if the pattern spells their dot."""
    seen: set[Path] = set()
    for spelling in (glob.escape(pattern), pattern, _any_case(pattern)):
        for name in glob.iglob(spelling, root_dir=root, recursive=True):  # noqa: PTH207
            for path in _files_at(root / name):
                if path not in seen:
                    seen.add(path)
                    yield path
        if seen:
            return


def _files_at(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (file for name in names if not name.startswith(".") and (file := Path(folder, name)).is_file())


def _any_case(pattern: str) -> str:
    return re.sub(r"\[.*?]|[A-Za-z]", lambda m: m[0] if len(m[0]) > 1 else f"[{m[0].lower()}{m[0].upper()}]", pattern)


def _invalid(message: str) -> RunError:
    return RunError("invalid_config", message)
