"""Runs a program of the user's own, outside the sandbox, for a limited time."""

import asyncio
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile


@dataclass(frozen=True)
class Ended:
    code: int | None
    """None if its time ran out."""
    printed: bytes


async def run_program(
    words: Sequence[str], given: bytes, *, cwd: Path, seconds: float, most_bytes: int, variables: Mapping[str, str] = {}
) -> Ended:
    """Whatever the program started ends with it. Files stand in for pipes, on which neither side could then block."""
    with TemporaryFile() as source, TemporaryFile() as printed:
        source.write(given)
        source.seek(0)
        process = await asyncio.create_subprocess_exec(
            *words,
            cwd=cwd,
            env={**os.environ, **variables},
            stdin=source,
            stdout=printed,
            stderr=printed,
            start_new_session=True,
        )
        code = None
        try:
            with suppress(TimeoutError):
                code = await asyncio.wait_for(process.wait(), seconds)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        printed.seek(0)
        return Ended(code, printed.read(most_bytes))
