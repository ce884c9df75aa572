"""Runs a native library in a process of its own, where a crash, a hang or a huge allocation can't harm the worker."""

import json
import math
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from activities.tools.derived import Scratch
from activities.tools.workspace import ToolError

MEMORY_BYTES = 900_000_000
PYTHON = (sys.executable, "-P", "-X", "utf8", "-W", "ignore")
_REFUSED = 3
"""The exit code of a script that has written its reason to stderr."""
_at_once = threading.Semaphore(4)


class Refused(ToolError):
    """The script's own account of why it can't do what was asked."""


def isolated(script: Path, request: dict[str, object], seconds: float, doing: str) -> Scratch:
    """What `script` prints, given `request` as JSON on its input. `doing` begins a sentence about it."""
    output = Scratch()
    with _at_once, tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors, output.path.open("wb") as out:
        # The script ends itself after `alarm` seconds, should the worker have been killed meanwhile.
        given.write(json.dumps({**request, "alarm": math.ceil(seconds) + 5}).encode())
        given.seek(0)
        deadline = time.monotonic() + seconds
        with subprocess.Popen([*PYTHON, script], stdin=given, stdout=out, stderr=errors) as process:
            try:
                while process.poll() is None:
                    hold_to_limits(process, deadline, doing)
                    time.sleep(0.01)
            finally:
                process.kill()
        errors.seek(0)
        said = errors.read(20_000).decode(errors="replace").strip()
    if process.returncode == _REFUSED:
        raise Refused(said)
    if process.returncode:
        reason = said.rpartition("\n")[2] or f"exit code {process.returncode}"
        raise ToolError(f"{doing} crashed: {reason}")
    return output


def hold_to_limits(process: "subprocess.Popen[bytes]", deadline: float, doing: str) -> None:
    if time.monotonic() > deadline:
        raise ToolError(f"{doing} timed out (limits.tool_seconds).")
    if memory_of(process) > MEMORY_BYTES:
        raise ToolError(f"{doing} needs more than {MEMORY_BYTES // 1_000_000} MB of memory, the limit.")


def memory_of(process: "subprocess.Popen[bytes]") -> int:
    with suppress(psutil.Error):
        return psutil.Process(process.pid).memory_info().rss
    return 0
