"""Time and storage a round, for Sklo, four peers and a bare Temporal workflow: `python -m benchmarks.rounds`."""

import argparse
import asyncio
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

from platformdirs import user_cache_path

from benchmarks.measuring import print_machine, print_table
from benchmarks.rounds.contenders import TITLES, Measurement, install, measure

BRIEF_SECONDS = 25


def time_cell(measurements: list[Measurement]) -> str:
    times, last = sorted(m.milliseconds for m in measurements), measurements[-1]
    if last.stopped:
        return f"{last.milliseconds:.0f}, up to round {last.rounds:,} ({last.stopped})"
    return f"{median(times):.0f}" + (f" ({times[0]:.0f} to {times[-1]:.0f})" if len(times) > 1 else "")


def size_cell(measurements: list[Measurement]) -> str:
    last = measurements[-1]
    sizes = (last.history, last.stored - last.snapshot, last.snapshot)
    return " + ".join(f"{size / 1e6:.2f}" for size in sizes if size) or "-"


async def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.rounds", description=__doc__)
    parser.add_argument("--rounds", nargs="+", type=int, default=[20, 200, 2000])
    parser.add_argument("--only", nargs="+", choices=TITLES, default=list(TITLES))
    parser.add_argument("--repeats", type=int, default=3, help=f"of runs shorter than {BRIEF_SECONDS} s")
    parser.add_argument("--limit", type=float, default=60, metavar="SECONDS", help="after which a peer is stopped")
    parser.add_argument("--environments", type=Path, default=user_cache_path("sklo-peers"), metavar="DIR")
    options = parser.parse_args()
    pythons = {name: install(name, options.environments) for name in options.only}
    print_machine()
    results: dict[tuple[str, int], list[Measurement]] = defaultdict(list)
    for rounds in options.rounds:
        for _ in range(options.repeats):  # In turns, so that noise falls on all alike.
            for name, python in pythons.items():
                if any(m.stopped or m.seconds > BRIEF_SECONDS for m in results[name, rounds]):
                    continue
                results[name, rounds].append(result := await measure(name, python, rounds, options.limit))
                print(f"{name}: {result.milliseconds:.1f} ms a round, {result}", file=sys.stderr)
    for unit, cell in (("ms a round", time_cell), ("MB stored", size_cell)):
        rows = [[TITLES[name], *(cell(results[name, rounds]) for rounds in options.rounds)] for name in pythons]
        print_table([unit, *(f"{rounds:,} rounds" for rounds in options.rounds)], rows)


asyncio.run(main())
