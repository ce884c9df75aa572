"""Set-up work as a terminal shows it: on standard error, with progress bars where there is a screen."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sklo.cli.output import say
from sklo.services.notices import Advance, Notices

_STEP_BYTES = 500_000_000
"""Between two lines on a download whose size the server doesn't give."""


class TerminalNotices(Notices):
    def tell(self, text: str) -> None:
        say(text, "dim", sys.stderr)

    def confirm(self, question: str) -> bool:
        if not sys.stdin.isatty():
            return False
        print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    @contextmanager
    def progress(self, title: str) -> Iterator[Advance]:
        if not sys.stderr.isatty():
            self.tell(title)
            yield self._in_steps()
            return
        from rich import progress
        from rich.console import Console

        columns = (progress.TextColumn("{task.description}", markup=False), progress.BarColumn())
        figures = (progress.TextColumn("{task.fields[size]}"), progress.TimeElapsedColumn())
        with progress.Progress(*columns, *figures, console=Console(stderr=True)) as bars:
            task = bars.add_task(title, total=None, size="")
            yield lambda done, total: bars.update(task, completed=done, total=total, size=f"{done / 1e6:,.0f} MB")
            bars.update(task, completed=1, total=1)

    def _in_steps(self) -> Advance:
        shown = 0

        def advance(done: int, total: int | None) -> None:
            nonlocal shown
            if (step := min(4 * done // total, 4) if total else done // _STEP_BYTES) > shown:
                shown = step
                self.tell(f"  {25 * step}% of {total / 1e6:,.0f} MB" if total else f"  {done / 1e6:,.0f} MB")

        return advance
