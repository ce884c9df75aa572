"""The memory and time that the file tools take on a 1 GB log: `python -m benchmarks.large_log`.

Each call runs in a process of its own, which imports all of the worker's code. Its peak resident size is reported.
"""

import gzip
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import worker  # noqa: F401
from activities.tools.files.reading import read_file
from activities.tools.files.searching import search_files
from activities.tools.tool import Scope
from activities.tools.workspace import ToolError, Workspace
from sklo.config import Limits, RunConfig

LINES = 10_000_000
LINE = b"2031-02-03T04:05:06Z gateway sshd[4242]: Accepted publickey for deploy from 192.0.2.17 port 50022 ok\n"
LAST = b"Failed password for root"


def write(path: Path, line: bytes) -> None:
    with gzip.open(path, "wb", compresslevel=1) if path.suffix == ".gz" else path.open("wb") as file:
        for _ in range(LINES // 10_000):
            file.write(line * 10_000)
        file.write(LAST)


def measure(folder: str, arguments: dict[str, str | int]) -> tuple[str, str, str]:
    limits, began = Limits(), time.perf_counter()
    scope = Scope(Workspace(RunConfig(goal="-", work_dir=folder)), limits.tool_output_chars, limits.tool_seconds)
    try:
        text = (search_files if "pattern" in arguments else read_file)(scope, **arguments).text if arguments else ""
        result = "found the last line" if LAST.decode() in text else f"{len(text):,} characters"
    except ToolError as error:
        result = str(error).partition(" in ")[0]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{peak / 1e6:.0f}", f"{time.perf_counter() - began:.1f}", result


def cases(folder: str):
    yield "nothing", {}
    for name, line in (("auth.log", LINE), ("auth.log.gz", LINE), ("one-line.log", LINE.replace(b"\n", b" "))):
        write(path := Path(folder, name), line)
        end = {"offset": LINES + 1} if line == LINE else {"column": LINES * len(line)}
        yield f"read the end of {name}", {"path": name, **end}
        yield f"search {name}", {"path": name, "pattern": r"Failed \w+"}
        if line != LINE:
            yield f"search {name}, pathologically", {"path": name, "pattern": r"((\w|\W))*\d{9}"}
        path.unlink()


if __name__ == "__main__":
    from benchmarks.measuring import print_machine, print_table

    print_machine()
    with (
        tempfile.TemporaryDirectory(prefix="sklo-benchmark-") as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        rows = ((label, *pool.submit(measure, folder, arguments).result()) for label, arguments in cases(folder))
        print_table(["call", "peak MB", "seconds", "result"], rows)
