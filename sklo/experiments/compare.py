"""Two runs side by side: their configs, the round at which they part, their outcomes and their files."""

import asyncio
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from itertools import zip_longest
from typing import Literal

from pydantic import JsonValue

from sklo import jsontext
from sklo.client.runs import NoSuchRun, Runs
from sklo.history import events as ev
from sklo.record import Record, Ref, RoleName
from sklo.store import Store
from sklo.text import clip, decode
from sklo.trace.bodies import whole_text
from sklo.trace.files import recorded_files
from sklo.trace.projection import Trace
from sklo.trace.reader import RunReader
from sklo.trace.report import Report

MAX_DIFF_LINES = 5000
"""Past this, a diff takes too long to make and to read."""
_MOVE_CHARS = 20_000


class Setting(Record):
    key: str
    a: JsonValue = None
    b: JsonValue = None


class Move(Record):
    """A model's reply, or a tool's result."""

    run: str
    """The run whose trace has it: for what a fork inherited, the original."""
    seq: int
    role: RoleName | None
    turn: int | None
    round: int | None
    kind: Literal["reply", "result"]
    text: str


class Parting(Record):
    """The first moves that differ. A run that has none left there has None."""

    a: Move | None
    b: Move | None


class FileDifference(Record):
    path: str
    status: Literal["same", "differs", "only_a", "only_b", "neither"]
    diff: str | None = None
    """A unified diff, or a sentence on why there is none."""


class Comparison(Record):
    a: Report
    b: Report
    config: tuple[Setting, ...]
    shared_rounds: int
    parting: Parting | None
    artifacts: tuple[FileDifference, ...]
    same_start: bool = True
    """Whether the two runs' figures cover the same work. A fork's leave out the turns that it inherited."""


async def compare(runs: Runs, a: RunReader, b: RunReader) -> Comparison:
    reports = runs.report(a), runs.report(b)
    lineages = await _lineage(runs, a.trace), await _lineage(runs, b.trace)

    def work() -> Comparison:
        moves_a, moves_b = ([m for part in lineage for m in _moves(*part, runs.store)] for lineage in lineages)
        shared, parting = part_ways(moves_a, moves_b)
        files_a, files_b = (_files(reader.trace, runs.store) for reader in (a, b))
        events = [event for lineage in lineages for _, own in lineage for event in own]
        written = [path for event in events if isinstance(event, ev.ToolReturned) for path in event.written]
        paths = dict.fromkeys([*(artifact.path for report in reports for artifact in report.artifacts), *written])
        return Comparison(
            a=reports[0],
            b=reports[1],
            config=tuple(config_differences(reports[0].config, reports[1].config)),
            shared_rounds=shared,
            parting=parting,
            same_start=_start(reports[0]) == _start(reports[1]),
            artifacts=tuple(_difference(path, files_a.get(path), files_b.get(path), runs.store) for path in paths),
        )

    return await asyncio.to_thread(work)


def _start(report: Report) -> tuple[str, int] | None:
    origin = report.forked_from
    return (origin.run, origin.turn) if origin and origin.turn else None


def config_differences(a: JsonValue, b: JsonValue, key: str = "") -> Iterator[Setting]:
    """The settings that differ, under the keys that --set takes."""
    if isinstance(a, dict) and isinstance(b, dict):
        for name in a | b:
            yield from config_differences(a.get(name), b.get(name), f"{key}.{name}" if key else name)
    elif a != b:
        yield Setting(key=key, a=a, b=b)


def part_ways(a: Sequence[Move], b: Sequence[Move]) -> tuple[int, Parting | None]:
    """How many rounds began alike, and where the runs part, if they do."""
    shared = 0
    for one, other in zip_longest(a, b):
        if not one or not other or (one.role, one.kind, one.text) != (other.role, other.kind, other.text):
            one, other = (
                move and move.model_copy(update={"text": clip(move.text, _MOVE_CHARS)}) for move in (one, other)
            )
            return shared, Parting(a=one, b=other)
        shared += one.kind == "reply"
    return shared, None


async def _lineage(runs: Runs, trace: Trace) -> list[tuple[Trace, Sequence[ev.Event]]]:
    """A run's events, after those that it inherited from each run that it descends from."""
    lineage: list[tuple[Trace, Sequence[ev.Event]]] = [(trace, list(trace.events))]
    while trace.origin and (origin := trace.origin.origin) and all(origin.run != seen.id for seen, _ in lineage):
        try:
            trace = (await runs.open(origin.run)).trace
        except NoSuchRun:
            break
        cuts = (e.seq for e in trace.events if isinstance(e, ev.CheckpointSaved) and e.turn == origin.turn)
        if trace.id != origin.run or (cut := next(cuts, None)) is None:
            break
        lineage.insert(0, (trace, trace.events[:cut]))
    return lineage


def _moves(trace: Trace, events: Sequence[ev.Event], store: Store) -> list[Move]:
    """What was said and found, without what always differs: ids, times, the folder's path and failed attempts."""
    moves: list[Move] = []
    work_dir = trace.prepared.config.work_dir if trace.prepared else None

    def plain(text: str) -> str:
        return (text.replace(work_dir, "WORK_DIR") if work_dir and work_dir != "/" else text).strip()

    def add(event: ev.Event, kind: Literal["reply", "result"], text: str) -> None:
        where = event.model_dump(include={"seq", "role", "turn", "round"})
        moves.append(Move(run=trace.id, kind=kind, text=plain(text), **where))

    for event in events:
        match event:
            case ev.ProviderResponse() if not event.fault or event.fault.kind == "model":
                add(event, "reply", whole_text(event.text, store) if event.text else "")
            case ev.ToolCalled(type="model.tool_call") if moves:
                arguments = event.arguments or event.raw_arguments
                call = f"{event.name} {_in_order(whole_text(arguments, store)) if arguments else ''}"
                moves[-1] = moves[-1].model_copy(update={"text": plain(f"{moves[-1].text}\n{call}")})
            case ev.ToolReturned():
                add(event, "result", f"{event.name}: {whole_text(event.output, store)}")
    return moves


def _in_order(arguments: str) -> str:
    try:
        parsed = jsontext.parse(arguments)
    except ValueError:
        return arguments
    return jsontext.compact(dict(sorted(parsed.items()))) if isinstance(parsed, dict) else arguments


def _files(trace: Trace, store: Store) -> dict[str, Ref]:
    return recorded_files(trace.events, store, trace.origin.state.snapshot if trace.origin else None)


def _difference(path: str, a: Ref | None, b: Ref | None, store: Store) -> FileDifference:
    if a == b:
        return FileDifference(path=path, status="same" if a else "neither")
    before, after = (decode(store.get(ref)) if ref else "" for ref in (a, b))
    diff = "The file is not text." if before is None or after is None else text_diff(path, before, after)
    return FileDifference(path=path, status="differs" if a and b else "only_a" if a else "only_b", diff=diff)


def text_diff(path: str, a: str, b: str) -> str:
    before, after = a.splitlines(), b.splitlines()
    if before == after:
        return "Only the encoding or the line endings differ." if before else "The file is empty."
    if max(len(before), len(after)) > MAX_DIFF_LINES:
        return f"The file has more than {MAX_DIFF_LINES:,} lines, which is too long for a diff."
    return "\n".join(unified_diff(before, after, f"a/{path}", f"b/{path}", lineterm=""))
