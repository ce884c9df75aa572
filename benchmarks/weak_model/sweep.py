"""How often a 1.7B model gets the example suite right, with Sklo and without: python benchmarks/weak_model/sweep.py

Each arm's trials are kept in results/, and the table is made from whatever is there.
"""

import argparse
import asyncio
import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

import bounds
import httpx

from sklo import settings
from sklo.cli.notices import TerminalNotices
from sklo.evals import evals, suite
from sklo.evals.scores import TrialStatus, score
from sklo.evals.statistics import Mean, Rate
from sklo.services import models

HERE = Path(__file__).parent.resolve()
ROOT = HERE.parents[1]
SUITE = ROOT / "examples/suite"
MODEL = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"
WITH_TOOLS = "smollm2-tools"
ARMS = {
    "pydantic-ai": "Pydantic AI, tool template",
    "guidance-off": "Sklo, guidance off, tool template",
    "defaults-tools": "Sklo, defaults, tool template",
    "defaults": "Sklo, defaults, plain import",
}
PARTS = ("held-out", "held-out-2", "held-out-3", "tuning")
GUIDANCE_OFF = {
    "guidance": "off",
    "budget": {"turns": bounds.TURNS, "rounds_per_turn": bounds.ROUNDS_PER_TURN},
    "roles": {
        role: {"temperature": bounds.TEMPERATURE, "prediction_limit": bounds.PREDICTION_LIMIT}
        for role in ("worker", "validator")
    },
}

Keep = Callable[[Sequence[TrialStatus]], None]
"""Saves the trials so far, so that a sweep which is cut short loses none."""


def serve_models(endpoint: str | None) -> tuple[str, str]:
    """An Ollama's address and its name for the model, which it now also has under a template that renders tools."""
    role = {"provider": "ollama", "endpoint": endpoint, "model": MODEL}
    worker = models.settle(settings.resolve({"goal": "-", "roles": {"worker": role}}), TerminalNotices()).roles.worker
    variant = {
        "model": WITH_TOOLS,
        "from": worker.model,
        "template": (HERE / "tools.gotmpl").read_text(),
        "parameters": {"num_ctx": bounds.CONTEXT},  # The OpenAI protocol has no way to ask for it.
        "stream": False,
    }
    httpx.post(f"{worker.endpoint}/api/create", json=variant, timeout=600, trust_env=False).raise_for_status()
    return str(worker.endpoint), str(worker.model)


async def run_sklo(config: settings.Layer, tasks: list[suite.Task], keep: Keep, parallel: int) -> None:
    evaluation = await evals.start(
        SUITE, tasks, {"default": config}, TerminalNotices(), parallel=parallel, time_limit=bounds.SECONDS
    )
    print(f"`sklo eval --show {evaluation.plan.id}` follows it.", file=sys.stderr)
    while (report := await evaluation.report()).status == "running":
        keep(report.trials)
        await asyncio.sleep(2)
    keep(report.trials)
    if report.status != "completed":
        sys.exit(f"The eval {report.id} is {report.status}. {report.error or ''}")


def run_peer(endpoint: str, part: str, tasks: list[suite.Task], keep: Keep) -> None:
    python, installed = HERE / ".venv/bin/python", HERE / ".venv/.installed"
    if not installed.exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, HERE / ".venv"], check=True)
        subprocess.run([*uv, "pip", "install", "-p", python, "-e", ROOT, "-r", HERE / "requirements.txt"], check=True)
        installed.touch()
    command = [python, HERE / "peer.py", endpoint, WITH_TOOLS, SUITE, part, *(task.name for task in tasks)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as peer:
        trials: list[TrialStatus] = []
        for line in peer.stdout or ():
            trials.append(TrialStatus.model_validate_json(line))
            keep(trials)
    if peer.returncode:
        sys.exit("The Pydantic AI baseline crashed.")


def measure(arm: str, part: str, endpoint: str, plain_model: str, options: argparse.Namespace) -> None:
    earlier = results(arm, part) if options.resume else []
    done = {trial.task for trial in earlier}
    if not (tasks := [task for task in suite.load(SUITE, options.tasks, [part]) if task.name not in done]):
        return
    commit = subprocess.run(["git", "describe", "--always"], cwd=ROOT, capture_output=True, text=True, check=False)
    worker = {"provider": "ollama", "endpoint": endpoint, "model": plain_model if arm == "defaults" else WITH_TOOLS}
    config = settings.merge({"roles": {"worker": worker}}, GUIDANCE_OFF if arm == "guidance-off" else {})
    (HERE / "results").mkdir(exist_ok=True)

    def keep(trials: Sequence[TrialStatus]) -> None:
        ended = [t.model_dump(mode="json", exclude_none=True, exclude={"run"}) for t in (*earlier, *trials) if t.result]
        kept = {"commit": commit.stdout.strip(), "date": datetime.now(UTC).date().isoformat(), "trials": ended}
        (HERE / f"results/{arm}.{part}.json").write_text(json.dumps(kept, indent=1, ensure_ascii=False) + "\n")

    if arm == "pydantic-ai":
        run_peer(endpoint, part, tasks, keep)
    else:
        asyncio.run(run_sklo(config, tasks, keep, options.parallel))


def results(arm: str, part: str) -> list[TrialStatus]:
    path = HERE / f"results/{arm}.{part}.json"
    return list(map(TrialStatus.model_validate, json.loads(path.read_text())["trials"])) if path.exists() else []


def print_table() -> None:
    def rate(found: Rate) -> str:
        return f"{found.count}/{found.of} ({100 * (found.low or 0):.0f}-{found.high:.0%})" if found.of else "-"

    def mean(found: Mean) -> str:
        return "-" if found.low is None else f"{found.mean:,.0f} ({found.low:,.0f}-{found.high:,.0f})"

    def row(arm: str, tasks: str, trials: list[TrialStatus]) -> None:
        found = score("default", trials, [MODEL], scripted=False)
        rates = map(rate, (found.right, found.wrong, found.asked, found.failed))
        print("|", " | ".join([ARMS[arm], tasks, *rates, mean(found.tokens)]), "|")

    print("| setup | tasks | right | completed but wrong | asked | failed | tokens a run |")
    print("|---" * 7 + "|")
    for part in PARTS:
        measured = {arm: trials for arm in ARMS if (trials := results(arm, part))}
        shared = set.intersection(*[{trial.task for trial in trials} for trials in measured.values()] or [set()])
        for arm, trials in measured.items():
            row(arm, f"the same {len(shared)} {part}", [trial for trial in trials if trial.task in shared])
        for arm, trials in measured.items():
            if others := [trial for trial in trials if trial.task not in shared]:
                row(arm, f"{len(others)} other {part}", others)
                row(arm, f"all {len(trials)} {part}", trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--endpoint", help="an Ollama; default: the one that `sklo run` would find or start")
    parser.add_argument("--arms", nargs="*", choices=ARMS, default=list(ARMS), help="with none, only print the table")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS[:1])
    parser.add_argument("--tasks", nargs="+", default=(), metavar="NAME", help="default: all of each part")
    parser.add_argument("--parallel", type=int, default=1, help="runs of Sklo at once; see OLLAMA_NUM_PARALLEL")
    parser.add_argument("--resume", action="store_true", help="run only the tasks that have no result yet")
    options = parser.parse_args()
    served = serve_models(options.endpoint) if options.arms else ("", "")
    for part in options.parts:
        for arm in options.arms:
            print(f"{ARMS[arm]}, on the {part} tasks", file=sys.stderr)
            measure(arm, part, *served, options)
    print_table()


if __name__ == "__main__":
    main()
