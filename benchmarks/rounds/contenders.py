"""Runs one stack for some rounds, on a server and a model of its own."""

import asyncio
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.instant_model import InstantModel, write_pages
from benchmarks.measuring import folder_bytes, fresh_server, history_bytes
from sklo import temporal
from sklo.client.runs import Runs
from tests.harness import Stack

PEERS = Path(__file__).parent / "peers"
TITLES = {
    "sklo": "Sklo",
    "bare": "a bare Temporal workflow",
    "pydantic_temporal": "Pydantic AI on Temporal",
    "openai_temporal": "OpenAI Agents on Temporal",
    "langgraph_sqlite": "LangGraph on SQLite",
    "pydantic_dbos": "Pydantic AI on DBOS",
}
_WARM_UP = 2
_NEVER_FULL = 100_000_000
"""A context size at which Sklo doesn't compact, so that it sends what the peers send."""


@dataclass(frozen=True)
class Measurement:
    rounds: int
    """How many it got through."""
    seconds: float
    history: int = 0
    stored: int = 0
    """Bytes outside Temporal: Sklo's store, or a peer's database."""
    snapshot: int = 0
    """How much of Sklo's store is its copy of the workspace, which no peer makes."""
    stopped: str | None = None
    """Why it got no further."""

    @property
    def milliseconds(self) -> float:
        return 1000 * self.seconds / max(self.rounds, 1)


def install(name: str, environments: Path) -> Path:
    """The Python that runs a peer: that of its own environment, if it has requirements."""
    if not (requirements := PEERS / f"{name}.txt").exists():
        return Path(sys.executable)
    uv, python = [sys.executable, "-m", "uv", "--quiet"], environments / name / "bin" / "python"
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, environments / name], check=True)
    subprocess.run([*uv, "pip", "sync", "--python", python, requirements], check=True)
    return python


async def measure(name: str, python: Path, rounds: int, limit_seconds: float) -> Measurement:
    with fresh_server() as stack, InstantModel() as model:
        write_pages(pages := stack.folder / "pages", rounds)
        if name == "sklo":
            result = await _sklo(stack, model, pages, rounds)
        else:
            try:
                async with asyncio.timeout(None if name == "bare" else limit_seconds):
                    result = await _peer(name, python, model, pages, rounds)
            except (TimeoutError, ChildProcessError) as error:
                if len(asked := model.asked) <= _WARM_UP + 1:
                    raise
                return Measurement(len(asked) - 1, asked[-1] - asked[0], stopped=str(error) or "time limit")
        assert len(model.asked) == rounds + 1, f"{name} made {len(model.asked)} requests"
        return replace(result, history=await history_bytes(await temporal.connect(), f"rounds-{rounds}"))


async def _sklo(stack: Stack, model: InstantModel, pages: Path, rounds: int) -> Measurement:
    stack.start_worker()
    runs = await Runs.connect()
    write_pages(few := pages.with_name("warm-up"), _WARM_UP)
    for folder, count in ((few, _WARM_UP), (pages, rounds)):
        config = model.config(folder, count, _NEVER_FULL)
        before, began = folder_bytes(runs.store.root), time.perf_counter()
        await runs.client.get_workflow_handle(await runs.start(config, f"rounds-{count}")).result()
    seconds, stored = time.perf_counter() - began, folder_bytes(runs.store.root) - before
    checkpoint = (await runs.open(f"rounds-{rounds}")).trace.checkpoint(1)
    assert checkpoint and checkpoint.snapshot
    snapshot = folder_bytes(pages) - folder_bytes(few) + len(runs.store.get(checkpoint.snapshot))
    return Measurement(rounds, seconds, stored=stored, snapshot=snapshot)


async def _peer(name: str, python: Path, model: InstantModel, pages: Path, rounds: int) -> Measurement:
    told = {"ROUNDS": str(rounds), "MODEL_URL": model.url, "DATABASE": str(pages.parent / "peer.db")}
    offline = {"LANGSMITH_TRACING": "false", "OPENAI_AGENTS_DISABLE_TRACING": "1"}
    process = await asyncio.create_subprocess_exec(
        *(python, "-B", PEERS / f"{name}.py"),
        cwd=pages,
        env=os.environ | told | offline,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    try:
        printed, complaints = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if not (answers := [line for line in printed.splitlines() if line.startswith(b'{"seconds"')]):
        errors = [line for line in complaints.decode().splitlines() if "Error: " in line]
        raise ChildProcessError(errors[0].partition("Error: ")[2][:200] if errors else complaints.decode())
    return Measurement(rounds, **json.loads(answers[0]))
