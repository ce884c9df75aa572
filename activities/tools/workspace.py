"""The run's folder as tools see it: nothing outside it is reachable, and some of it is hidden or read-only."""

import os
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from sklo.atomic import TEMPORARY_PREFIX
from sklo.config import RunConfig
from sklo.config.credentials import Credentials
from sklo.config.inputs import library_roots, work_dir
from sklo.config.patterns import Patterns, as_seen, folded, name_within, read_only_patterns
from sklo.contracts import SUFFIX
from sklo.errors import SkloError
from sklo.home import bundled, home
from sklo.store.snapshots import UNLISTED
from sklo.text import decode, on_disk, storable, suggestion

_CONFIGURED = "protected by the run's config"


class ToolError(Exception):
    """A call that failed. The message goes to the model."""


class Workspace:
    def __init__(self, config: RunConfig, inputs: Sequence[str] = ()) -> None:
        self.config, self.inputs = config, inputs
        self.root = work_dir(config)
        self.hidden = Patterns(config.hidden)
        self.read_only = read_only_patterns(config.read_only)

    def with_inputs(self, more: Sequence[str] | None) -> "Workspace":
        return Workspace(self.config, [*self.inputs, *more]) if more else self

    @cached_property
    def credentials(self) -> Credentials:
        return Credentials.of(self.config)

    def repositories(self) -> list[Path]:
        """Each .git that is not hidden, at any depth."""
        found = []
        for folder, folders, files in os.walk(self.root):
            found += [Path(folder, name) for name in (*folders, *files) if name == ".git"]
            folders[:] = [name for name in folders if name not in UNLISTED]
        return [path for path in found if not path.is_symlink() and not self.hidden.cover(f"{self.name(path)}/")]

    @cached_property
    def protected(self) -> dict[Path, str]:
        """What no tool may change, and what each of those is."""
        config = self.config
        folders = [*map(Path, config.contracts), bundled("contracts")]
        named = {
            **dict.fromkeys(library_roots(config), "in the library"),
            **{self.root / name: "an input" for name in self.inputs},
            **dict.fromkeys(folders, "a contracts folder"),
            **{path: "a contract" for folder in folders for path in folder.glob(f"*{SUFFIX}")},
            **{self.root / entry: _CONFIGURED for entry in config.read_only},
            **dict.fromkeys(map(Path, filter(None, [config.mcp_config])), "the MCP config"),
            **dict.fromkeys([home(), home() / "store", home() / "config.toml"], "Sklo's own state"),
            self.root / ".git": "git's own data",
        }
        within = {name_within(self.root, path.resolve()): why for path, why in named.items()}
        inside = {self.root / name: why for name, why in within.items() if name and name != "."}
        return inside | {self.root: _CONFIGURED} if "." in config.read_only else inside

    @cached_property
    def _protected_by_folded_path(self) -> dict[str, Path]:
        return {folded(str(path)): path for path in self.protected}

    @cached_property
    def _input_names(self) -> dict[str, str]:
        real = {name: (self.root / name).resolve() for name in self.inputs}
        return {name: self.name(path) for name, path in real.items() if path.is_relative_to(self.root)}

    def inputs_among(self, names: Collection[str]) -> list[str]:
        """The inputs that these files are, under their own name or through a link."""
        return [name for name, real in self._input_names.items() if name in names or real in names]

    def resolve(self, name: str) -> Path:
        """The real path that a model means, with links followed."""
        try:
            path = self.root / on_disk(name)
            if "\\" in name and not path.exists():
                path = self.root / name.replace("\\", "/")
            named = self._as_on_disk(path)
            path = named.resolve()
        except (OSError, RuntimeError, ValueError) as error:
            raise ToolError(f"{name[:200]!r} is not a usable path: {error}") from None
        if not path.is_relative_to(self.root):
            raise ToolError(f"{name} is outside the working folder. Use a relative path inside it.")
        names = (name_within(self.root, Path(os.path.normpath(way))) for way in (path, named))
        if any(self.hidden.cover(found + ("/" if path.is_dir() else "")) for found in names if found):
            raise ToolError(f"{name} is hidden from this run. Do without it.")
        return path

    def _as_on_disk(self, path: Path) -> Path:
        """The one file whose name looks the same, if no file has exactly this name."""
        if os.path.lexists(path) or self.root not in path.parents:
            return path
        folder = self._as_on_disk(path.parent)
        with suppress(OSError):
            alike = [name for name in os.listdir(folder) if as_seen(name) == as_seen(path.name)]  # noqa: PTH208
            if len(alike) == 1:
                return folder / alike[0]
        return folder / path.name

    def existing(self, name: str) -> Path:
        if not (path := self.resolve(name)).exists():
            nearby = (found for _, (found, _) in zip(range(2000), self.walk(), strict=False))
            raise ToolError(f"{name} does not exist.{suggestion(name, nearby)}")
        return path

    def file(self, name: str) -> Path:
        if not (path := self.existing(name)).is_file():
            raise ToolError(f"{name} is a folder; list it instead." if path.is_dir() else f"{name} is no regular file.")
        return path

    def writable(self, name: str) -> Path:
        path = self.resolve(name)
        for part in (path, *path.parents):
            is_git = part.name.lower() == ".git" and self.root in part.parents
            if why := self._why_protected(self.root / ".git" if is_git else part):
                raise ToolError(f"{name} is read-only: it is {why}. Write to another file.")
        if self.read_only.cover(self.name(path)):
            raise ToolError(f"{name} is read-only: it is {_CONFIGURED}. Write to another file.")
        if path.exists() and not path.is_file():
            raise ToolError(f"{name} is a folder or a special file. Name a regular file.")
        return path

    def _why_protected(self, path: Path) -> str | None:
        """Some file systems take a name in any letter case or Unicode form, so the file itself decides."""
        if path not in self.protected and (alike := self._protected_by_folded_path.get(folded(str(path)))):
            with suppress(OSError):
                return self.protected[alike] if path.samefile(alike) else None
        return self.protected.get(path)

    def name(self, path: Path) -> str:
        return storable(path.relative_to(self.root).as_posix())

    def walk(self, top: Path | None = None) -> Iterator[tuple[str, os.stat_result]]:
        """Every entry below a folder that is not hidden, nearest first, without following links."""
        folders = [self.name(top or self.root)]
        for folder in folders:
            for name, status in self._entries(folder):
                yield name, status
                if _is_entered(name, status):
                    folders.append(name)

    def browse(self, top: Path) -> Iterator[tuple[str, os.stat_result, bool]]:
        """Like `walk`, with whether git ignores each entry. Those that it ignores come last."""
        above = [self.name(folder) for folder in reversed(top.parents) if folder.is_relative_to(self.root)]
        folders = [(self.name(top), [rule for folder in above for rule in self._ignore_rules(folder)])]
        ignored = []
        for folder, outer_rules in folders:
            rules = outer_rules + self._ignore_rules(folder)
            for name, status in self._entries(folder):
                verdicts = (patterns.verdict(_spelled(name, status)[skip:]) for skip, patterns in reversed(rules))
                if next((verdict for verdict in verdicts if verdict is not None), False):
                    ignored.append((name, status))
                    continue
                yield name, status, False
                if _is_entered(name, status):
                    folders.append((name, rules))
        yield from ((name, status, True) for name, status in ignored)
        for name, status in ignored:
            if _is_entered(name, status):
                yield from ((*entry, True) for entry in self.walk(self.root / name))

    def _ignore_rules(self, folder: str) -> list[tuple[int, Patterns]]:
        """A folder's .gitignore, with how much of a path lies above it."""
        with suppress(OSError, SkloError):
            if (file := self.root / folder / ".gitignore").is_file():
                return [(len(_prefix(folder)), Patterns((decode(file.read_bytes()) or "").splitlines(), strict=True))]
        return []

    def _entries(self, folder: str) -> Iterator[tuple[str, os.stat_result]]:
        prefix, state = _prefix(folder), str(home())
        try:
            entries = sorted(os.scandir(self.root / on_disk(folder)), key=lambda entry: entry.name)
        except OSError:
            return
        for entry in entries:
            if entry.name.startswith(TEMPORARY_PREFIX) or entry.path == state:
                continue
            try:
                name, status = prefix + storable(entry.name), entry.stat(follow_symlinks=False)
            except OSError:
                continue
            if not (self.hidden and self.hidden.verdict(_spelled(name, status))):
                yield name, status


def _prefix(folder: str) -> str:
    return "" if folder == "." else f"{folder}/"


def _spelled(name: str, status: os.stat_result) -> str:
    return f"{name}/" if stat.S_ISDIR(status.st_mode) else name


def _is_entered(name: str, status: os.stat_result) -> bool:
    return stat.S_ISDIR(status.st_mode) and name.rpartition("/")[2] not in UNLISTED
