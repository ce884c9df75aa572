"""Kills the worker and the server at seeded moments of the incident scenario: `python -m benchmarks.chaos`.

The model is scripted. Its server also drops some replies in mid-stream, and with each write it runs a command that
appends to a ledger, so that a call made twice would show.
"""

import argparse
import asyncio
import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from benchmarks.measuring import fresh_server, print_machine, print_table
from sklo.client import upkeep
from sklo.client.runs import Runs
from sklo.history import events as ev
from sklo.history.rounds import Progress
from sklo.testing import Raw, Reply, Request, ScriptedModel, incident
from sklo.testing.model import encode
from sklo.trace.reader import RunReader
from sklo.trace.report import awaited, ending
from tests.harness import Stack

VICTIMS = (("worker",), ("server",), ("worker", "server"))
ARTIFACTS = ("INCIDENT_REPORT.md", "REMEDIATION_PLAN.json")
_REPLY_SECONDS = 0.1
_DROP_CHANCE = 0.1
_STUCK_SECONDS = 120


@dataclass
class Tally:
    resumed: dict[tuple[str, ...], list[float]] = field(default_factory=lambda: {victims: [] for victims in VICTIMS})
    """For each kill, the seconds from the restart to the run's next finished call."""
    runs: int = 0
    executions: int = 0
    calls: int = 0
    dropped_streams: int = 0
    lost_requests: int = 0
    unknown_outcomes: int = 0

    @property
    def kills(self) -> int:
        return sum(map(len, self.resumed.values()))


def position(request: Request) -> int:
    return sum(message["role"] == "assistant" for message in request.json["messages"])


class Scenario:
    """One run of the incident, and all that must be true of it."""

    def __init__(self, runs: Runs, work_dir: Path, seed: str, tally: Tally) -> None:
        self.runs, self.work_dir, self.tally, self.chance = runs, work_dir, tally, random.Random(seed)
        self.whole_texts: set[str] = set()
        scripts = incident.scripts(_REPLY_SECONDS)
        self.model = ScriptedModel(**{role: self._unreliable(script) for role, script in scripts.items()})
        self.reader = RunReader(runs.client, work_dir.name)

    def _unreliable(self, script: Callable[[Request], Reply]) -> Callable[[Request], Reply | Raw]:
        def reply(request: Request) -> Reply | Raw:
            scripted = script(request)
            if written := [arguments["content"] for name, arguments in scripted.calls if name == "write_file"]:
                self.whole_texts.update(written)
                entry = ("run_command", {"command": f"echo {position(request)} >> ledger.txt; sleep 0.3"})
                scripted = replace(scripted, calls=[*scripted.calls, entry])
            if self.chance.random() >= _DROP_CHANCE:
                return scripted
            self.tally.dropped_streams += 1
            whole = encode(replace(scripted, seconds=0), request)
            assert isinstance(whole.body, bytes)
            return replace(whole, body=iter([whole.body[: len(whole.body) // 3]]))

        return reply

    async def start(self) -> None:
        config = incident.config(self.model, self.work_dir)
        short_history = config.limits.model_copy(update={"history_events": 150})
        await self.runs.start(
            config.model_copy(update={"approval": "none", "limits": short_history}), self.work_dir.name
        )

    async def advance(self, seconds: float) -> bool:
        """Lets the run go on for a while, granting what it was waiting for. True once it has ended."""
        trace = await self.reader.refresh()
        if isinstance(waiting := awaited(trace), ev.SignalAwaited):
            await self.runs.decide_signal(trace, waiting.name, granted=True)
        await asyncio.sleep(seconds)
        return ending(await self.reader.refresh()) is not None

    async def finished_calls(self) -> int:
        return sum(not isinstance(record, Progress) for record in (await self.reader.refresh()).records)

    async def await_more_than(self, calls: int) -> None:
        deadline = time.monotonic() + _STUCK_SECONDS
        while not await self.advance(0.05) and await self.finished_calls() <= calls:
            assert time.monotonic() < deadline, f"the run is stuck: {self.runs.report(self.reader).doing}"

    def check_files_are_whole(self) -> None:
        for path in (self.work_dir / name for name in ARTIFACTS):
            assert not path.exists() or path.read_text() in self.whole_texts, f"{path.name} is torn"

    async def check_ending(self) -> None:
        report, trace = self.runs.report(self.reader), self.reader.trace
        assert report.status == "completed", report.error
        for name in ARTIFACTS:
            assert (self.work_dir / name).read_bytes() == (incident.EXAMPLE / "scripted" / name).read_bytes(), name
        assert not list(self.work_dir.glob(".sklo-*")), "a temporary file was left behind"
        assert not (problems := (await upkeep.verify(self.runs, trace)).problems), problems
        self._check_model_calls([e for e in trace.events if isinstance(e, ev.ProviderResponse)])
        self._check_tool_calls([e for e in trace.events if isinstance(e, ev.ToolReturned)])
        self.tally.runs += 1
        self.tally.executions += len(trace.executions)

    def _check_model_calls(self, responses: list[ev.ProviderResponse]) -> None:
        """The model is asked again only for an attempt that the trace shows to have failed."""
        for role, requests in self.model.requests.items():
            attempts: Counter[int] = Counter()
            replies = 0
            for response in (response for response in responses if response.role == role):
                attempts[replies] += 1
                replies += not response.fault
            asked = Counter(map(position, requests))
            assert asked.keys() == attempts.keys() and asked <= attempts, f"the {role} was asked again: {asked}"
        self.tally.calls += len(responses)
        self.tally.lost_requests += sum(response.seconds is None for response in responses)

    def _check_tool_calls(self, results: list[ev.ToolReturned]) -> None:
        """A command runs once, or at most once if the model was told that its outcome is unknown."""
        assert len({result.call_id for result in results}) == len(results), "a call has two results"
        unknown = [result for result in results if not result.ok]
        assert all(r.name == "run_command" and "outcome is unknown" in r.output.text for r in unknown), unknown
        commands = sum(result.name == "run_command" for result in results)
        entries = (self.work_dir / "ledger.txt").read_text().split()
        assert len(set(entries)) == len(entries), f"a command ran twice: {entries}"
        assert commands - len(unknown) <= len(entries) <= commands, f"a command was lost: {entries}"
        self.tally.calls += len(results)
        self.tally.unknown_outcomes += len(unknown)


async def wreak(stack: Stack, kills: int, seed: int, longest_calm_seconds: float = 1.5) -> Tally:
    """Runs the scenario again and again until `kills` are done. Raises AssertionError at the first broken promise."""
    tally, chance, runs = Tally(), random.Random(seed), await Runs.connect()
    while tally.kills < kills:
        name = f"chaos-{seed}-{tally.runs}"
        scenario = Scenario(runs, stack.folder / name, name, tally)
        with scenario.model:
            await scenario.start()
            await scenario.await_more_than(0)
            while not await scenario.advance(chance.uniform(0, longest_calm_seconds)):
                if tally.kills < kills:
                    victims = VICTIMS[tally.kills % len(VICTIMS)]
                    tally.resumed[victims].append(await _kill_and_restart(stack, victims, scenario))
                else:
                    await scenario.await_more_than(await scenario.finished_calls())
            await scenario.check_ending()
    return tally


async def _kill_and_restart(stack: Stack, victims: tuple[str, ...], scenario: Scenario) -> float:
    for victim in victims:
        stack.kill(victim)
    scenario.check_files_are_whole()
    if "server" in victims:
        stack.start_server()
    back, calls = time.monotonic(), await scenario.finished_calls()
    if "worker" in victims:
        back = time.monotonic()
        stack.start_worker()
    await scenario.await_more_than(calls)
    return time.monotonic() - back


async def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print_machine()
    with fresh_server() as stack:
        stack.start_worker()
        tally = await wreak(stack, options.kills, options.seed)
    rows = [
        [" and ".join(victims), len(seconds), f"{median(seconds):.1f}", f"{max(seconds):.1f}"]
        for victims, seconds in tally.resumed.items()
        if seconds
    ]
    print_table(["killed", "times", "median s to resume", "longest"], rows)
    figures = {name.replace("_", " "): value for name, value in vars(tally).items() if name != "resumed"}
    print_table(list(figures), [list(figures.values())])


if __name__ == "__main__":
    asyncio.run(main())
