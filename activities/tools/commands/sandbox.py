"""The bubblewrap sandbox: system folders read-only, work_dir writable, and no network, home or anything else."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from activities.tools.workspace import ToolError, Workspace
from sklo.config import RunConfig
from sklo.home import home

RULES = (
    "Commands run in a sandbox with no network, where .git and all outside the working folder are read-only. "
    "So installing, downloading and `git commit` fail. The user commits your changes afterwards."
)
_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store")
_MOST_MOUNTS = 200
_MOST_HIDDEN = 2000
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_CURE = (
    "AppArmor keeps bwrap from making user namespaces. To allow it, save `abi <abi/4.0>, profile bwrap /usr/bin/bwrap "
    "flags=(unconfined) { userns, }` as /etc/apparmor.d/bwrap, and run `sudo apparmor_parser -r /etc/apparmor.d/bwrap`"
)
_BESIDE_PROGRAMS = ("lib", "lib64", "libexec", "include", "pyvenv.cfg")


@cache
def problem() -> str | None:
    """Why commands can't be sandboxed on this machine, or None if they can."""
    if not shutil.which("bwrap"):
        return "bubblewrap (bwrap) is not installed"
    try:
        trial = subprocess.run(
            [*_base(), "/bin/sh", "-c", ":"], capture_output=True, text=True, timeout=20, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bwrap doesn't run: {error}"
    return explain(trial.stderr.strip()) if trial.returncode else None


def explain(complaint: str, switch: Path = _APPARMOR_SWITCH) -> str:
    with suppress(OSError):
        if switch.read_text().strip() == "1":
            return f"bwrap doesn't work here ({complaint}): {_APPARMOR_CURE}"
    return f"bwrap doesn't work here: {complaint}"


def search_path(workspace: Workspace) -> str:
    """PATH for a run's commands: the folder's own virtualenv, and then what the run was started with."""
    path = workspace.config.path or os.environ.get("PATH", os.defpath)
    programs = workspace.root / ".venv/bin"
    return f"{programs}{os.pathsep}{path}" if programs.is_dir() else path


def why_not(config: RunConfig) -> str | None:
    return 'the config says sandbox = "off"' if config.sandbox == "off" else problem()


def wrap(workspace: Workspace, *, read_only: bool) -> list[str]:
    """The words that put a command into the sandbox."""
    root, words = workspace.root, _base()
    for path in dict.fromkeys([*_toolchains(search_path(workspace)), *map(Path, workspace.config.sandbox_paths)]):
        if not path.is_relative_to(root) and not any(map(path.is_relative_to, _SYSTEM)):
            words += ["--ro-bind-try", str(path), str(path)]
    for private in (Path.home(), home()):
        if private.is_dir() and any(map(private.is_relative_to, _SYSTEM)):
            words += ["--tmpfs", str(private)]
    for hidden in filter(Path.is_dir, map(Path, workspace.config.sandbox_hidden)):
        words += ["--tmpfs", str(hidden)]
    read_only = read_only or root in workspace.protected
    words += ["--ro-bind" if read_only else "--bind", str(root), str(root)]
    concealed = _hidden(workspace)
    if not read_only:
        matching = (path for path in workspace.read_only.found_in(root) if not path.is_symlink())
        protected = _few(
            root, {path for path in (*workspace.protected, *matching, *workspace.repositories()) if path.exists()}
        )
        # A mount point can't be renamed, which keeps a command from swapping the folder around a protected file.
        above = {parent for path in (*protected, *concealed) for parent in path.parents if root in parent.parents}
        for folder in sorted(above):
            words += ["--bind", str(folder), str(folder)]
        for path in protected:
            words += ["--ro-bind", str(path), str(path)]
    for path in concealed:
        empty = ["--tmpfs", str(path), "--remount-ro"] if path.is_dir() else ["--ro-bind", os.devnull]
        words += [*empty, str(path)]
    return [*words, "--remount-ro", "/", "--chdir", str(root)]


def _hidden(workspace: Workspace) -> list[Path]:
    real = (Path(os.path.realpath(path)) for path in workspace.hidden.found_in(workspace.root))
    inside = {path for path in real if workspace.root in path.parents and path.exists()}
    paths = sorted(path for path in inside if inside.isdisjoint(path.parents))
    if len(paths) > _MOST_HIDDEN:
        raise ToolError(f"Not run: `hidden` matches over {_MOST_HIDDEN:,} paths. It should name their folders instead.")
    return paths


def _few(root: Path, paths: set[Path]) -> list[Path]:
    """`paths`, or if they are many the folders that hold them: bubblewrap slows with the square of its mounts."""
    for depth in range(max((len(path.parts) for path in paths), default=0), len(root.parts), -1):
        if len(paths) > _MOST_MOUNTS:
            paths = {Path(*path.parts[:depth]) for path in paths}
    return sorted(paths)


def _base() -> list[str]:
    words = [shutil.which("bwrap") or "bwrap", *_ISOLATION, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    return words + [word for folder in _SYSTEM for word in ("--ro-bind-try", folder, folder)]


def _toolchains(path: str) -> Iterator[Path]:
    """The folders on PATH and the libraries beside them, so that `pytest` runs from a virtualenv or pyenv."""
    on_path = [Path(entry) for entry in path.split(os.pathsep) if entry.startswith("/")]
    folders = [*on_path, Path(sys.prefix) / "bin", Path(sys.base_prefix) / "bin"]
    # A command can make such a link, so it counts only if it really leads to an installed Python.
    pythons = [(folder / "python").resolve() for folder in on_path if (folder / "python").is_file()]
    folders += [real.parent for real in pythons if real.match("bin/py*")]
    for folder in folders:
        if Path.home().is_relative_to(folder) or folder == Path("/tmp"):
            continue
        yield folder
        if folder.name == "shims":
            yield folder.parent
        elif folder.name == "bin" and folder.parent != Path.home():
            yield from (folder.parent / name for name in _BESIDE_PROGRAMS)
