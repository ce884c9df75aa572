"""How long `sklo check` takes on a ten-page report, from start to exit: `python -m benchmarks.checker`."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import print_machine

STATEMENTS, LOG_LINES, TRIES = 250, 2000, 7
FILLER = "The operators looked at the request again and found nothing else of note."


def measure(folder: str) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    command = [sys.executable, "-m", "sklo", "check", "REPORT.md", "--input", "a.log"]
    began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - began, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def write_files(folder: str) -> str:
    events = [(f"03:{n // 60:02}:{n % 60:02}", f"10.1.{n // 250}.{n % 250}", f"REQ-{n:05}") for n in range(LOG_LINES)]
    Path(folder, "a.log").write_text("".join(f"2026-01-05T{at}Z {address} {code}\n" for at, address, code in events))
    report = "# Events\n\n" + "".join(
        f"At {at}, {address} sent {code} (a.log:{line}). {FILLER}\n\n"
        for line, (at, address, code) in list(enumerate(events, 1))[:: LOG_LINES // STATEMENTS]
    )
    Path(folder, "REPORT.md").write_text(report)
    return report


if __name__ == "__main__":
    print_machine()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed program is compiled once, not at each start.
    with tempfile.TemporaryDirectory() as folder:
        words = len(write_files(folder).split())
        clock, cpu = map(statistics.median, zip(*(measure(folder) for _ in range(TRIES)), strict=True))
    print(f"{words:,} words, {STATEMENTS} citations: {clock:.2f} s, {cpu:.2f} s of CPU (median of {TRIES})")
