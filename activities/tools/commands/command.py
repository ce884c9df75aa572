"""run_command, and run_outside_sandbox."""

import asyncio
import os
import re
import shutil
import signal
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from activities.tools.commands import sandbox
from activities.tools.tool import Output, Scope
from activities.tools.workspace import ToolError
from sklo.config.credentials import Credentials
from sklo.plugins import tool

_IN_BACKGROUND = re.compile(r"(?<![&>|<])&(?![&>])(?=\s|$|\))(?!.*\bwait\b)|\b(?:nohup|setsid|disown)\b", re.DOTALL)
"""Only a command that has such a job is told of their fate, which saves every other run the words."""
_FORBIDDEN = re.compile(r"Read-only file system|Network is unreachable|name resolution|not resolve host|EAI_AGAIN")
_MARGIN = 16_384
"""Bytes kept before the end that is shown, so that a credential is masked before the cut goes through it."""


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
        self._head, self._tail = self._head + data[:room], (self._tail + data[room:])[-self._half - _MARGIN :]
        return bool(data)

    def close(self, credentials: Credentials) -> str:
        for _ in range(32):
            if not self._read():
                break
        asyncio.get_running_loop().remove_reader(self._descriptor)
        os.close(self._descriptor)
        if self._total <= 2 * self._half:
            return (self._head + self._tail).decode(errors="replace")
        is_whole = self._total == len(self._head) + len(self._tail)
        tail = credentials.mask_bytes(self._head + self._tail if is_whole else self._tail)[-self._half :]
        head, tail = self._head.rpartition(b"\n")[0] or self._head, tail.partition(b"\n")[2] or tail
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
        printed = capture.close(scope.workspace.credentials).rstrip()
    if code is None:
        ending = f"The command timed out after {scope.seconds:g} s and was stopped."
    else:
        ending = f"Exit code {code}."
    if code is not None and _IN_BACKGROUND.search(command):
        ending += " Background jobs were stopped: they end with their command. Start and use one in a single command."
    if code and scope.read_only and "Read-only file system" in printed:
        ending += " The folder is read-only until the required signals have arrived."
    elif code and scope.sandboxed and _FORBIDDEN.search(printed):
        ending += f" {sandbox.RULES}"
    return Output(f"{printed}\n[{ending}]".lstrip("\n"), ok=code == 0)


@tool
async def run_outside_sandbox(
    scope: Scope,
    command: Annotated[str, Field(description="Command line")],
    reason: Annotated[str, Field(description="Why it can't work in the sandbox")],
) -> Output:
    """Ask a person to let one command run with the network. Only for what the sandbox forbids."""
    return await run_command(replace(scope, sandboxed=False), command)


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
