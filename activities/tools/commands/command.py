"""run_command."""

import asyncio
import os
import re
import shutil
import signal
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from activities.tools.commands import sandbox
from activities.tools.tool import Output, Scope
from activities.tools.workspace import ToolError
from sklo.plugins import tool

_IN_BACKGROUND = re.compile(r"(?<![&>|<])&(?![&>])(?=\s|$|\))(?!.*\bwait\b)|\b(?:nohup|setsid|disown)\b", re.DOTALL)
"""Only a command that has such a job is told of their fate, which saves every other run the words."""


class _Capture:
    """The start and the end of a command's output, however much there is."""

    def __init__(self, descriptor: int, limit: int) -> None:
        self._descriptor, self._half = descriptor, limit // 2
        self._head, self._tail, self._total = b"", b"", 0
        os.set_blocking(descriptor, False)
        asyncio.get_running_loop().add_reader(descriptor, self._read)

    def _read(self) -> bool:
        try:
            data = os.read(self._descriptor, 1 << 16)
        except BlockingIOError:
            return False
        if not data:
            asyncio.get_running_loop().remove_reader(self._descriptor)
        self._total += len(data)
        room = self._half - len(self._head)
        self._head, self._tail = self._head + data[:room], (self._tail + data[room:])[-self._half :]
        return bool(data)

    def close(self) -> str:
        for _ in range(32):
            if not self._read():
                break
        asyncio.get_running_loop().remove_reader(self._descriptor)
        os.close(self._descriptor)
        if self._total == len(self._head) + len(self._tail):
            return (self._head + self._tail).decode(errors="replace")
        # Cutting between lines leaves no half of a credential that masking wouldn't recognise.
        head, tail = self._head.rpartition(b"\n")[0] or self._head, self._tail.partition(b"\n")[2] or self._tail
        missing = self._total - len(head) - len(tail)
        note = f"\n[{missing:,} bytes are cut here. To read them, send the output to a file and read that.]\n"
        return head.decode(errors="replace") + note + tail.decode(errors="replace")


@tool
async def run_command(scope: Scope, command: Annotated[str, Field(description="Command line")]) -> Output:
    """Run a shell command and get its output and exit code."""
    words = [shutil.which("bash", path=os.defpath) or "/bin/sh", "-c", command]
    if scope.sandboxed:
        if problem := await asyncio.to_thread(sandbox.problem):
            raise ToolError(f"Not run: this run's commands are sandboxed, and on this worker {problem}.")
        words = [*await asyncio.to_thread(sandbox.wrap, scope.workspace, read_only=scope.read_only), "--", *words]
    readable, writable = os.pipe()
    capture = _Capture(readable, scope.output_chars)
    try:
        code = await _run(scope, words, writable)
    finally:
        os.close(writable)
        printed = capture.close().rstrip()
    if code is None:
        ending = f"The command timed out after {scope.seconds:g} s and was stopped."
    else:
        ending = f"Exit code {code}."
    if code is not None and _IN_BACKGROUND.search(command):
        ending += " Background jobs were stopped: they end with their command. Start and use one in a single command."
    if code and scope.read_only and "Read-only file system" in printed:
        ending += " The folder is read-only until the required signals have arrived."
    return Output(f"{printed}\n[{ending}]".lstrip("\n"), ok=code == 0)


async def _run(scope: Scope, words: list[str], output: int) -> int | None:
    """The exit code, or None after a timeout. Whatever the command started ends with it."""
    environment = {
        "PATH": sandbox.search_path(scope.workspace),
        "HOME": "/tmp" if scope.sandboxed else os.environ.get("HOME", "/tmp"),
        "LANG": "C.UTF-8",
        "TERM": "dumb",
    }
    process = await asyncio.create_subprocess_exec(
        *words,
        cwd=scope.workspace.root,
        env=environment,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
    )
    try:
        return await asyncio.wait_for(process.wait(), scope.seconds)
    except TimeoutError:
        return None
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
