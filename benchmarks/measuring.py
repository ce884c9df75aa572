"""What the benchmarks share: a throwaway Temporal server, sizes, and tables."""

import os
import platform
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil
from temporalio.client import Client

from sklo.client.runs import list_executions
from tests.harness import Stack


@contextmanager
def fresh_server() -> Iterator[Stack]:
    """A server with the embedded one's flags and no worker yet. This process is pointed at it."""
    with tempfile.TemporaryDirectory(prefix="sklo-benchmark-") as folder:
        stack = Stack(folder)
        os.environ.update(stack.variables)
        try:
            stack.start_server()
            yield stack
        finally:
            stack.__exit__()


@contextmanager
def fresh_home() -> Iterator[Path]:
    """An empty SKLO_HOME, in a folder that is free for other files, so that no document has been read before."""
    with tempfile.TemporaryDirectory(prefix="sklo-benchmark-") as folder:
        os.environ["SKLO_HOME"] = str(home := Path(folder, "home"))
        yield home


async def history_bytes(client: Client, run_id: str) -> int:
    """Over all of a workflow's executions."""
    executions = {info.execution.run_id for info in await list_executions(client, f"WorkflowId = '{run_id}'")}
    total = 0
    for execution in executions:
        described = await client.get_workflow_handle(run_id, run_id=execution).describe()
        total += described.raw_info.history_size_bytes
    return total


def folder_bytes(folder: Path) -> int:
    """The sum of the files' sizes, which leaves out the file system's own rounding."""
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def print_machine() -> None:
    memory, load = psutil.virtual_memory().total / 2**30, os.getloadavg()[0]
    system = f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    print(f"{os.cpu_count()} cores, {memory:.0f} GiB, {system}; load {load:.1f} at the start\n")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
