"""From the patterns in `inputs` and `library` to the files that they name."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from sklo.config import RunConfig
from sklo.config.patterns import Patterns, folded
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


def spelling_in(root: Path) -> Callable[[str], str]:
    """What gives two names one spelling if this folder's file system takes them for one file."""
    with suppress(OSError), os.scandir(root) as entries:
        if name := next((entry.name for entry in entries if re.search("[A-Za-z]", entry.name)), None):
            other = re.sub("[A-Za-z]", lambda letter: letter[0].swapcase(), name)
            return folded if os.path.samestat((root / name).lstat(), (root / other).lstat()) else str
    return str


def find_inputs(config: RunConfig, most: int = MAX_INPUTS) -> list[str]:
    """Each input's path from work_dir. A folder stands for its files, and no pattern picks up an artifact."""
    root = work_dir(config)
    artifacts = artifact_names(config)
    _check_library(config)
    hidden, spelled = Patterns(config.hidden), spelling_in(root)
    written_to = set(map(spelled, artifacts))
    if unseen := next(filter(hidden.cover, sorted(artifacts)), None):
        raise _invalid(f"The artifact {unseen!r} is hidden, so nothing could write it. Narrow `hidden`.")
    found: dict[str, str] = {}
    for written in config.inputs:
        pattern = written.replace("\\", "/").removeprefix(f"{root}/")
        if pattern.startswith("/") or ".." in Path(pattern).parts:
            raise _invalid(f"The input {written!r} lies outside work_dir {root}. Copy it there, or move work_dir up.")
        if spelled(str(Path(pattern))) in written_to:
            raise _invalid(f"{written!r} is both an input and an artifact, but inputs are never writable. Choose one.")
        try:
            paths = list(islice(_matches(root, pattern), most + len(artifacts) + 1))
        except (ValueError, OSError) as error:
            raise _invalid(f"The input {written!r} can't be looked up: {error}.") from None
        if outside := next((path for path in paths if not path.resolve().is_relative_to(root)), None):
            raise _invalid(f"The input {outside} is a link out of work_dir. Copy the file into {root}.")
        names = sorted({path.relative_to(root).as_posix() for path in paths})
        names = [name for name in names if spelled(name) not in written_to]
        if names and not (names := [name for name in names if not hidden.cover(name)]):
            raise _invalid(f"The input {written!r} is hidden, so nothing could read it. Narrow `hidden`.")
        if not names:
            cure = "Inputs start at work_dir, which is the current folder unless it is set."
            raise _invalid(f"The input {written!r} matches no file in {root}. {cure}")
        found |= {spelled(name): name for name in names}
        if len(found) > most:
            raise _invalid(f"There are more than {most} inputs, and each must be read. Narrow {written!r}.")
    return list(found.values())


def artifact_names(config: RunConfig) -> set[str]:
    return {artifact.path for artifact in config.artifacts} | {path for step in config.steps for path in step.artifacts}


def library_roots(config: RunConfig) -> list[Path]:
    """The folders and files inside work_dir that `library` names now."""
    root = work_dir(config)
    artifacts = {root / name for name in artifact_names(config)}
    found = (path for written in config.library for path in _named(root, written))
    return [path for path in dict.fromkeys(found) if root in path.parents and path not in artifacts]


def _check_library(config: RunConfig) -> None:
    root, hidden = work_dir(config), Patterns(config.hidden)
    written_to = {folder for name in artifact_names(config) for folder in (root / name).parents} | {root}
    for written in config.library:
        if not (paths := _named(root, written)):
            raise _invalid(f"The library {written!r} matches nothing in {root}. It starts at work_dir.")
        if not all(path.is_relative_to(root) for path in paths):
            raise _invalid(f"The library {written!r} lies outside work_dir {root}. Copy it there, or move work_dir up.")
        if not written_to.isdisjoint(paths):
            cure = "Name a folder of its own, or a pattern such as '*.pdf'."
            raise _invalid(f"The library {written!r} is a folder that the run writes to, but it is read-only. {cure}")
        if all(hidden.cover(path.relative_to(root).as_posix() + "/" * path.is_dir()) for path in paths):
            raise _invalid(f"The library {written!r} is hidden, so nothing could search it. Narrow `hidden`.")


def _named(root: Path, written: str) -> list[Path]:
    """The folders and files that a path or pattern names, with links followed."""
    pattern = written.replace("\\", "/").replace("\0", "")
    found = (glob.glob(spelling, root_dir=root, recursive=True) for spelling in _spellings(pattern))  # noqa: PTH207
    return [(root / name).resolve() for name in next(filter(None, found), [])]


def _spellings(pattern: str) -> tuple[str, ...]:
    return glob.escape(pattern), pattern, _any_case(pattern)


def _matches(root: Path, pattern: str) -> Iterator[Path]:
    """Each file once. As in a shell, hidden files and folders count only if the pattern spells their dot."""
    seen: set[Path] = set()
    for spelling in _spellings(pattern):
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
