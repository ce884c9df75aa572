"""Runs git on a user's repository."""

import os
import subprocess
from collections.abc import Collection
from pathlib import Path

from sklo.errors import SkloError


class GitError(SkloError):
    pass


def git(
    folder: Path,
    *words: str,
    given: bytes = b"",
    index: Path | None = None,
    literal: bool = True,
    codes: Collection[int] = (0,),
    seconds: float | None = 120,
) -> bytes:
    """What it prints. Paths are taken to the letter if `literal`, and `index` stands in for the user's own."""
    no_monitor = ["-c", "core.fsmonitor=false"]  # It is a program that the repository names.
    command = ["git", *no_monitor, "--no-optional-locks", *(["--literal-pathspecs"] if literal else []), *words]
    environment = {**os.environ, **({"GIT_INDEX_FILE": str(index)} if index else {})}
    try:
        done = subprocess.run(
            command, cwd=folder, input=given, env=environment, capture_output=True, timeout=seconds, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"Can't run git in {folder}: {error}.") from None
    if done.returncode not in codes:
        said = (done.stdout + done.stderr).decode(errors="replace").strip()[-2000:]
        raise GitError(f"`git {words[0]}` failed: {said}")
    return done.stdout


def names(listed: bytes) -> list[str]:
    """Those that git printed under `-z`."""
    return [os.fsdecode(name) for name in listed.split(b"\0") if name]
