"""How slow set-up work talks to whoever is waiting for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int, int | None], None]
"""Reports the bytes done so far, and their total if it is known."""


class Notices:
    """Says nothing and agrees to nothing. The CLI puts a terminal behind this."""

    def tell(self, text: str) -> None:
        pass

    def confirm(self, question: str) -> bool:
        return False

    @contextmanager
    def progress(self, title: str) -> Iterator[Advance]:
        yield lambda done, total: None
