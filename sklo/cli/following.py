"""Follows a run to its end: prints what happens, and asks at the terminal when the run waits."""

import asyncio
import select
import shlex
import sys
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Literal, TextIO

from cyclopts import Parameter

from sklo.cli.doubts import PROMPT, answer_line, print_doubt
from sklo.cli.lines import describe
from sklo.cli.output import print_json, say, warn
from sklo.cli.summary import print_outcome, print_wait
from sklo.client.runs import Runs
from sklo.errors import SkloError
from sklo.history import events as ev
from sklo.text import one_line, printable
from sklo.trace.bodies import Bodies
from sklo.trace.reader import RunReader
from sklo.trace.report import NO_WORKER, Report, awaited, doing, ending, warnings

Mode = Literal["progress", "quiet", "events"]
"""What is printed on the way: a line for each event, only what needs a person, or each event as JSON."""
ExitOnWait = Annotated[bool, Parameter(help="Exit 4 as soon as the run waits for a person. The run goes on.")]

_UNREMARKABLE = (ev.ProviderRequest, ev.CheckpointSaved, ev.ClaimRefused, ev.RepairRequested, ev.RunFinished)


def conclude(report: Report, *, as_json: bool, detached: bool = False, exit_on_wait: bool = False) -> int:
    """Prints the report, and gives the exit code that goes with it."""
    if as_json:
        print_json(report.model_dump(mode="json"))
    elif not detached:
        say()
        print_outcome(report)
    return 0 if detached else exit_code(report, exit_on_wait=exit_on_wait)


def exit_code(report: Report, *, exit_on_wait: bool = False) -> int:
    if report.is_open:
        is_in_review = (report.waiting_for or {}).get("kind") == "review"
        return 4 if is_in_review or (exit_on_wait and report.status == "waiting") else 3
    return 0 if report.status == "completed" else 1


class Follower:
    def __init__(
        self, runs: Runs, reader: RunReader, mode: Mode, *, to: TextIO | None = None, seen: int = 0, grant: bool = False
    ) -> None:
        """With `grant`, each signal that the run waits for is granted unasked."""
        self._grant = grant
        self._runs, self._reader, self._mode, self._seen = runs, reader, mode, seen
        self._to = to or (sys.stdout if mode == "progress" else sys.stderr)
        self._bodies = Bodies(runs.store)
        self._asked: ev.Event | None = None
        self._warned: set[str] = set()
        self._tokens = 0
        self._asks = sys.stdin.isatty() and self._to.isatty() and not grant

    async def follow(self, timeout: float | None = None, *, exit_on_wait: bool = False) -> Report:
        """Returns when the run ends or the time is up, or when it has a doubt and there is nobody to ask.

        With `exit_on_wait`, at any wait. Ctrl-C leaves the run going.
        """
        self._asks = self._asks and not exit_on_wait
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        try:
            with self._status_line() as show:
                while True:
                    self._print_news(lambda: show(None))
                    is_stuck = isinstance(self._asked, ev.ReviewRequested) and not self._asks
                    if (
                        ending(self._reader.trace)
                        or is_stuck
                        or (exit_on_wait and self._asked)
                        or time.monotonic() >= deadline
                    ):
                        break
                    show(None if self._asked else self._status())
                    await self._take_answer()
                    await asyncio.sleep(0.5 if self._asked else 0.2)
                    await self._runs.refresh(self._reader, self._warn_once, deadline)
        except asyncio.CancelledError:
            say(f"\nDetached. The run goes on: `sklo watch {shlex.quote(self._reader.trace.id)}`", "dim", sys.stderr)
            raise
        return self._runs.report(self._reader)

    def _print_news(self, clear: Callable[[], None]) -> None:
        trace = self._reader.trace
        if self._mode == "events" and not trace.prepared and not ending(trace):
            return  # The first event is not whole yet.
        news, self._seen = trace.events[self._seen :], len(trace.events)
        stuck = trace.stalled or self._reader.live.unclaimed
        cautions = [*warnings(trace), *([self._doing() or NO_WORKER] if stuck else [])]
        if news or set(cautions) - self._warned:
            clear()
        for warning in cautions:
            self._warn_once(warning)
        for event in news:
            if isinstance(event, ev.ProviderResponse):
                self._tokens += (event.prompt_tokens or 0) + (event.output_tokens or 0)
            if self._mode == "events":
                print_json(self._bodies.expand(event), indent=None)
            elif self._mode == "progress" and not isinstance(event, _UNREMARKABLE):
                say(*describe(event), self._to)
        if (waiting := awaited(trace)) is not self._asked:
            self._asked = waiting
            if waiting:
                self._ask(waiting, announce=self._mode != "progress")

    def _warn_once(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            warn(text)

    def _ask(self, waiting: ev.Event, *, announce: bool) -> None:
        if announce:
            say(*describe(waiting), self._to)
        if isinstance(waiting, ev.ReviewRequested):
            for doubt in waiting.doubts[:1] if self._asks else ():
                print_doubt(doubt, self._to)
        else:
            print_wait(self._reader.trace.id, self._runs.report(self._reader).waiting_for or {}, self._to)
        if self._asks:
            termios.tcflush(sys.stdin, termios.TCIFLUSH)  # Nothing typed earlier may answer this.
            self._prompt()

    def _prompt(self) -> None:
        allow = "  Allow it? y or n, then any message for the worker: "
        print(PROMPT if isinstance(self._asked, ev.ReviewRequested) else allow, end="", file=self._to, flush=True)

    async def _take_answer(self) -> None:
        """Never blocks, since the answer may as well come from the Board or another terminal."""
        if self._grant and isinstance(self._asked, ev.SignalAwaited):
            await self._runs.decide_signal(self._reader.trace, self._asked.name, granted=True)
        if not (self._asks and self._asked and select.select([sys.stdin], [], [], 0)[0]):
            return
        if not (line := sys.stdin.readline()):
            self._asks = False
            return
        if isinstance(self._asked, ev.ReviewRequested):
            if not (line.strip() and await answer_line(self._runs, self._reader, self._asked.doubts[0], line)):
                self._prompt()
            return
        word, _, message = line.strip().partition(" ")
        if (word := word.lower().rstrip(",:")) not in ("y", "yes", "n", "no"):
            self._prompt()
            return
        trace, yes = self._reader.trace, word.startswith("y")
        try:
            if isinstance(self._asked, ev.ApprovalRequested):
                await self._runs.decide_call(trace, self._asked.call_id, approved=yes, message=message)
            elif isinstance(self._asked, ev.SignalAwaited):
                await self._runs.decide_signal(trace, self._asked.name, granted=yes, message=message)
        except SkloError as error:
            warn(str(error))

    def _doing(self) -> str | None:
        return doing(self._reader.trace, self._reader.live)

    def _status(self) -> str:
        progress = self._reader.live.progress
        tail = one_line((progress.text or progress.reasoning)[-60:]) if progress else ""
        parts = (f"{self._tokens:,} tokens", one_line(self._doing() or "working", 70), tail)
        return printable(" | ".join(filter(None, parts)))

    @contextmanager
    def _status_line(self) -> Iterator[Callable[[str | None], None]]:
        """A spinner under the last line, on a terminal only. None hides it."""
        if self._mode != "progress" or not self._to.isatty():
            yield lambda text: None
            return
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinner, console = Spinner("dots"), Console(file=self._to)
        live = Live(spinner, console=console, transient=True, redirect_stdout=False, redirect_stderr=False)

        def show(text: str | None) -> None:
            if text is None:
                live.stop()
            else:
                spinner.update(text=Text(text[: console.width - 4], style="dim"))
                live.start()

        try:
            yield show
        finally:
            live.stop()
