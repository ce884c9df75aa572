"""How long the assertions take on a 5 MB report with 5,000 citations: `python -m benchmarks.large_report`."""

import tempfile
import time
from pathlib import Path

from activities.checks.citations import cites_evidence, is_grounded
from activities.checks.sections import has_sections
from activities.checks.subject import Subject
from activities.checks.substance import has_substance
from activities.evidence.sources import Evidence
from activities.tools.workspace import Workspace
from sklo.config import Artifact, RunConfig
from sklo.store import Store

CITATIONS = 5000
FILLER = "The operators looked at the request again and found nothing else of note. " * 13


def event(number: int) -> tuple[str, str, str]:
    clock = f"{number // 3600:02}:{number // 60 % 60:02}:{number % 60:02}"
    return clock, f"10.1.{number // 250}.{number % 250}", f"REQ-{number:05}"


def measure(folder: str, shift: int) -> tuple[int, int, float]:
    """With a shift, every statement cites the wrong line."""
    events = list(map(event, range(CITATIONS)))
    Path(folder, "a.log").write_text("".join(f"2026-01-05T{at}Z {address} {code}\n" for at, address, code in events))
    text = "# Events\n\n" + "".join(
        f"At {at}, {address} sent {code} (a.log:{(number + shift) % CITATIONS + 1}). {FILLER}\n\n"
        for number, (at, address, code) in enumerate(events)
    )
    evidence = Evidence(Workspace(RunConfig(goal="-", work_dir=folder), ["a.log"]), Store(Path(folder, "store")), 300)
    subject = Subject(Artifact(path="out.md", sections=("Events",), cites_evidence=True), text, evidence)
    began = time.perf_counter()
    found = [
        finding for check in (has_sections, cites_evidence, is_grounded, has_substance) for finding in check(subject)
    ]
    return len(text), len(found), time.perf_counter() - began


if __name__ == "__main__":
    for name, shift in (("right", 0), ("wrong", 100)):
        with tempfile.TemporaryDirectory() as folder:
            size, violations, seconds = measure(folder, shift)
        print(f"{size / 1e6:.1f} MB, {CITATIONS:,} {name} citations: {violations:,} violations in {seconds:.1f} s")
