"""Each run's edits, undos and follow-ups in order. They outlast its history, which Temporal deletes in time."""

from sklo.record import Record, Ref
from sklo.store.objects import Store, digest


class Undo(Record):
    run: str
    """The one whose changes were taken back: this run, or one that it follows up."""
    paths: tuple[str, ...]
    """The first of them, artifacts ahead."""


class Line(Record):
    execution: str
    """Temporal's id of it, since a run's own id can be used again once its history is gone."""
    turn: int = 0
    edits: Ref | None = None
    undo: Undo | None = None
    follow_up: str | None = None


class Journal:
    def __init__(self, store: Store, run_id: str) -> None:
        self._store, self._path = store, store.root / "journals" / digest(run_id.encode())[:32]

    def add(self, line: Line) -> None:
        self._store.append(self._path, line)

    def lines(self) -> list[Line]:
        return self._store.appended(Line, self._path)

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)
