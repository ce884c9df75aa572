"""A grouped sum over a 1 GB CSV, by query_files and by DuckDB alone: `python -m benchmarks.large_table`.

Each try is a new process, so Sklo has not seen the file before. DuckDB is timed from connecting, without its import.
Sklo is timed for the whole call, and its memory is that of a process with the worker's code plus the query's own.
"""

import random
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

BYTES = 10**9
TRIES = 3
QUERY = "select region, sum(amount) from '{}' group by region order by region"


def write(path: Path) -> None:
    chance, regions = random.Random(1), ("north", "south", "east", "west")
    rows = "".join(
        f"{chance.randrange(10**8)},2031-{chance.randint(1, 12):02}-{chance.randint(1, 28):02},"
        f"{chance.choice(regions)},article {chance.randrange(5000)},{chance.randint(1, 20)},"
        f"{chance.randrange(100_000) / 100:.2f}\n"
        for _ in range(100_000)
    )
    with path.open("w") as file:
        file.write("id,day,region,product,quantity,amount\n")
        file.writelines([rows] * (BYTES // len(rows) + 1))


def peak_mb() -> float:
    peaks = (resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(peaks) * (1 if sys.platform == "darwin" else 1024) / 1e6


def by_duckdb(path: Path) -> tuple[float, float, int]:
    import duckdb

    began = time.perf_counter()
    rows = duckdb.connect().execute("set enable_progress_bar = false").execute(QUERY.format(path)).fetchall()
    return time.perf_counter() - began, peak_mb(), round(rows[0][1])


def by_sklo(path: Path) -> tuple[float, float, int]:
    import worker  # noqa: F401
    from activities.tools.tables.querying import query_files
    from activities.tools.tool import Scope
    from activities.tools.workspace import Workspace
    from sklo.config import RunConfig

    scope, began = Scope(Workspace(RunConfig(goal="-", work_dir=str(path.parent))), 24_000, 40), time.perf_counter()
    text = query_files(scope, QUERY.format(path.name)).text
    return time.perf_counter() - began, peak_mb(), round(float(text.splitlines()[1].partition("|")[2]))


if __name__ == "__main__":
    from benchmarks.measuring import print_machine, print_table

    print_machine()
    with (
        tempfile.TemporaryDirectory(prefix="sklo-benchmark-") as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        write(path := Path(folder, "sales.csv"))
        tries = [[pool.submit(way, path).result() for way in (by_duckdb, by_sklo)] for _ in range(TRIES)]
    rows = []
    for name, results in zip(("DuckDB", "query_files"), zip(*tries, strict=True), strict=True):
        seconds, peaks, sums = zip(*results, strict=True)
        rows.append((name, f"{statistics.median(seconds):.2f}", f"{max(peaks):.0f}", f"{sums[0]:,}"))
    print_table(["by", "median seconds", "peak MB", "first sum"], rows)
