"""The run's folder as tools see it: nothing outside it is reachable, and some of it is read-only."""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from sklo.atomic import TEMPORARY_PREFIX
from sklo.config import RunConfig
from sklo.config.inputs import work_dir
from sklo.contracts import SUFFIX
from sklo.home import bundled, home
from sklo.text import suggestion, well_formed

UNLISTED = frozenset({".git", ".venv", "node_modules", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"})
"""Folders that are not entered unless a call names them."""


class ToolError(Exception):
    """A call that failed. The message goes to the model."""


class Workspace:
    def __init__(self, config: RunConfig, inputs: Sequence[str] = ()) -> None:
        self.config, self.inputs = config, inputs
        self.root = work_dir(config)

    def with_inputs(self, more: Sequence[str] | None) -> "Workspace":
        return Workspace(self.config, [*self.inputs, *more]) if more else self

    @cached_property
    def protected(self) -> dict[Path, str]:
        """What no tool may change, and what each of those is."""
        config = self.config
        folders = [*map(Path, config.contracts), bundled("contracts")]
        named = {
            **{self.root / name: "an input" for name in self.inputs},
            **dict.fromkeys(folders, "a contracts folder"),
            **{path: "a contract" for folder in folders for path in folder.glob(f"*{SUFFIX}")},
            **dict.fromkeys(map(Path, config.read_only), "part of the run's config"),
            **dict.fromkeys(map(Path, filter(None, [config.mcp_config])), "the MCP config"),
            **dict.fromkeys([home(), home() / "store", home() / "config.toml"], "Sklo's own state"),
            self.root / ".git": "git's own data",
        }
        return {path.resolve(): why for path, why in named.items() if self.root in path.resolve().parents}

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
            path = self.root / name
            if "\\" in name and not path.exists():
                path = self.root / name.replace("\\", "/")
            path = path.resolve()
        except (OSError, RuntimeError, ValueError) as error:
            raise ToolError(f"{name[:200]!r} is not a usable path: {error}") from None
        if not path.is_relative_to(self.root):
            raise ToolError(f"{name} is outside the working folder. Use a relative path inside it.")
        return path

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
            if why := self.protected.get(self.root / ".git" if is_git else part):
                raise ToolError(f"{name} is read-only: it is {why}. Write to another file.")
        if path.exists() and not path.is_file():
            raise ToolError(f"{name} is a folder or a special file. Name a regular file.")
        return path

    def name(self, path: Path) -> str:
        return well_formed(path.relative_to(self.root).as_posix())

    def walk(self, top: Path | None = None) -> Iterator[tuple[str, os.stat_result]]:
        """Every entry below a folder, nearest first, without following links."""
        folders, state = [top or self.root], home()
        for folder in folders:
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError:
                continue
            for entry in entries:
                path = Path(entry.path)
                if entry.name.startswith(TEMPORARY_PREFIX) or path == state:
                    continue
                try:
                    yield self.name(path), entry.stat(follow_symlinks=False)
                except OSError:
                    continue
                if entry.is_dir(follow_symlinks=False) and entry.name not in UNLISTED:
                    folders.append(path)
