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
from sklo.store import Store, undoing
from sklo.store.changes import Edits

FILES, A_FOLDER = 50_000, 100
STAGES = {
    "checkpoint": "the first checkpoint",
    "command": "looking before and after a command that changes all 50,000",
    "undo": "undoing that command",
}


def fill(root: Path, seed: int) -> None:
    """Files of 200 to 3,000 bytes, all different."""
    chance = random.Random(seed)
    for number in range(FILES):
        if number % A_FOLDER == 0:
            (folder := root / f"part{number // 5000}/module{number // A_FOLDER}").mkdir(parents=True, exist_ok=True)
        (folder / f"file{number}.txt").write_text(chance.randbytes(chance.randint(100, 1500)).hex())


def measure(stage: str, top: Path) -> None:
    root, store = top / "work", Store(top / "store")
    watch = Watch(store, Workspace(RunConfig(goal="Measure.", work_dir=str(root))), Credentials([]))
    began = time.perf_counter()
    if stage == "checkpoint":
        snapshot = watch.snapshot(None)
        (top / "ref").write_text(store.save(snapshot))
        assert len(snapshot.entries) > FILES and not snapshot.left_out
    elif stage == "command":
        before, paused = watch.snapshot((top / "ref").read_text()), time.perf_counter()
        fill(root, seed=2)
        began += time.perf_counter() - paused
        (top / "ref").write_text(store.save(watch.since(before)))
    else:
        plan = undoing.plan(root, [], store.load(Edits, (top / "ref").read_text()).edits)
        undoing.carry_out(store, root, plan.steps, top / "kept")
        assert len(plan.steps) == FILES and not plan.conflicts
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"| {STAGES[stage]} | {time.perf_counter() - began:.1f} | {peak:.0f} MB |", flush=True)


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
