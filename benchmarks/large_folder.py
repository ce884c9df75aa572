"""A first checkpoint, a command and an undo among 50,000 files: `python -m benchmarks.large_folder`.

Each stage runs in a process of its own, with the worker's imports, so that its peak memory is its own.
"""

import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import worker  # noqa: F401
from activities.tools.effects import Watch
from activities.tools.workspace import Workspace
from sklo.config import RunConfig
from sklo.config.credentials import Credentials
from sklo.store import Store, reverting, undoing
from sklo.store.changes import Edits

FILES, A_FOLDER, FEW = 50_000, 100, 10
STAGES = {
    "checkpoint": "the first checkpoint",
    "change few": f"looking before and after a command that changes {FEW} files",
    "undo few": "undoing that command",
    "change all": f"looking before and after a command that changes all {FILES:,}",
    "undo all": "undoing that command",
}


def fill(root: Path, seed: int, files: int = FILES) -> None:
    """Files of 200 to 3,000 bytes, all different."""
    chance = random.Random(seed)
    for number in range(files):
        if number % A_FOLDER == 0:
            (folder := root / f"part{number // 5000}/module{number // A_FOLDER}").mkdir(parents=True, exist_ok=True)
        (folder / f"file{number}.txt").write_text(chance.randbytes(chance.randint(100, 1500)).hex())


def measure(stage: str, top: Path) -> None:
    root, store = top / "work", Store(top / "store")
    watch = Watch(store, Workspace(RunConfig(goal="Measure.", work_dir=str(root))), Credentials([]))
    files, began = FEW if stage.endswith("few") else FILES, time.perf_counter()
    if stage == "checkpoint":
        snapshot = watch.snapshot(None)
        (top / "snapshot").write_text(store.save(snapshot))
        assert len(snapshot.entries) > FILES and not snapshot.left_out
    elif stage.startswith("change"):
        before, paused = watch.snapshot((top / "snapshot").read_text()), time.perf_counter()
        fill(root, seed=2, files=files)
        began += time.perf_counter() - paused
        (top / "edits").write_text(store.save(Edits(edits=tuple(watch.since(before)))))
    else:
        plan = undoing.plan(root, [], store.load(Edits, (top / "edits").read_text()).edits)
        reverting.carry_out(store, root, plan, top / "kept")
        assert len(plan.steps) == files and not plan.conflicts
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"| {STAGES[stage]} | {time.perf_counter() - began:.2f} | {peak:.0f} MB |", flush=True)


def main() -> None:
    if len(sys.argv) > 1:
        measure(sys.argv[1], Path(sys.argv[2]))
        return
    top = Path(tempfile.mkdtemp())
    try:
        fill(top / "work", seed=1)
        subprocess.run(["sync"], check=True)
        print("| | seconds | peak memory of the process |\n|---|---|---|", flush=True)
        for stage in STAGES:
            subprocess.run([sys.executable, "-m", "benchmarks.large_folder", stage, top], check=True)
    finally:
        shutil.rmtree(top)


if __name__ == "__main__":
    main()
