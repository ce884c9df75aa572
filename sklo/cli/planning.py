"""`sklo plan`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import tomli_w
from cyclopts import Parameter

from sklo.cli import flags
from sklo.cli.flags import ModelFlags
from sklo.cli.following import Follower, conclude
from sklo.cli.output import Json, print_json, say
from sklo.cli.starting import start
from sklo.config import RunConfig
from sklo.errors import SkloError
from sklo.history.events import PlanCreated
from sklo.settings import Layer


async def plan(
    goal: str,
    /,
    *,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    contracts: list[str] | None = None,
    model_flags: ModelFlags | None = None,
    as_json: Json = False,
) -> int:
    """Have the planner draft a run file for you to read.

    Parameters
    ----------
    output
        A new file to write it to. Default: print it.
    contracts
        A folder of contracts.
    """
    if output and output.exists():
        raise SkloError(f"{output} is there already. Name a new file, or delete that one.")
    asked: Layer = {"goal": goal, "only": "plan", "planning": True, "steps": [], "ask": False}
    config = flags.resolve(None, model_flags, asked | ({"contracts": contracts} if contracts else {}))
    runs, reader = await start(config, None)
    report = await Follower(runs, reader, "quiet", to=sys.stderr).follow(None)
    if report.status != "completed":
        return conclude(report, as_json=as_json)
    plans = [event for event in reader.trace.events if isinstance(event, PlanCreated)]
    drafted = _run_file(config, plans, output.parent if output else Path.cwd())
    text = tomli_w.dumps(drafted)
    if output:
        output.write_text(text, encoding="utf-8")
    if as_json:
        print_json({"id": report.id, "run_file": drafted, "warnings": list(report.warnings)})
    else:
        say(f"Wrote {output}. Read it, then: sklo run {output}" if output else text.rstrip())
    return 0


def _run_file(config: RunConfig, plans: list[PlanCreated], folder: Path) -> Layer:
    """Paths start at the file's folder, as they do when it is read."""
    contracts = {path: name for planned in plans for path, name in planned.contracts.items()}
    artifacts = dict.fromkeys(path for planned in plans for path in planned.artifacts)
    drafted: Layer = {
        "goal": config.goal,
        "work_dir": os.path.relpath(config.work_dir, folder.resolve()),
        "inputs": [name for planned in plans for name in planned.inputs if name not in artifacts],
        "contracts": [os.path.relpath(path, folder.resolve()) for path in config.contracts],
        "required_signals": [name for planned in plans for name in planned.signals],
        "steps": [step.model_dump() if step.artifacts else step.text for step in plans[-1].steps],
        "artifacts": [
            {"path": path} | ({"contract": contracts[path]} if path in contracts else {}) for path in artifacts
        ],
    }
    return {key: value for key, value in drafted.items() if value}
