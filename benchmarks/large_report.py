"""How long the assertions take on a 5 MB report with 5,000 citations: `python -m benchmarks.large_report`."""

import tempfile
import time
from pathlib import Path

from activities.checks.files import check_files
from sklo.config import Artifact, RunConfig

CITATIONS = 5000
FILLER = "The operators looked at the request again and found nothing else of note. " * 13


def event(number: int) -> tuple[str, str, str, int]:
    clock = f"{number // 3600:02}:{number // 60 % 60:02}:{number % 60:02}"
    return clock, f"10.1.{number // 250}.{number % 250}", f"REQ-{number:05}", 10_001 + 37 * number


def measure(folder: str, shift: int) -> tuple[int, int, float]:
    """With a shift, every statement cites the wrong line."""
    events = list(map(event, range(CITATIONS)))
    log = (f"2026-01-05T{at}Z {address} {code} bytes={size}\n" for at, address, code, size in events)
    Path(folder, "a.log").write_text("".join(log))
    text = "# Events\n\n" + "".join(
        f"At {at}, {address} sent {size:,} bytes as {code} (a.log:{(number + shift) % CITATIONS + 1}). {FILLER}\n\n"
        for number, (at, address, code, size) in enumerate(events)
    )
    Path(folder, "out.md").write_text(text)
    artifact = Artifact(path="out.md", sections=("Events",), cites_evidence=True, grounded=True)
    began = time.process_time()
    [inspected] = check_files(RunConfig(goal="-", work_dir=folder, inputs=("a.log",), artifacts=(artifact,)))
    return len(text), len(inspected.violations), time.process_time() - began


if __name__ == "__main__":
    for name, shift in (("right", 0), ("wrong", 100)):
        with tempfile.TemporaryDirectory() as folder:
            size, violations, seconds = measure(folder, shift)
        print(
            f"{size / 1e6:.1f} MB, {CITATIONS:,} {name} citations: {violations:,} violations in {seconds:.1f} s of CPU"
        )
