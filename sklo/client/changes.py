"""Seeing what a run changed in its folder, and taking it back. These block, so a server calls them in a thread."""

import shlex
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sklo.config.inputs import work_dir
from sklo.errors import SkloError
from sklo.history.events import TurnStarted
from sklo.home import home
from sklo.record import Record
from sklo.store import Store, changes, diffs, undoing
from sklo.store.changes import Change, Edit
from sklo.trace import journal
from sklo.trace.projection import Trace
from sklo.trace.report import ending

_PARTLY_RECORDED = (
    "Some of this run's calls were made by an earlier version of Sklo, which didn't record their changes. "
    "Only later calls are covered."
)
_NO_LAST_TURN = 1 << 62


class FileDiff(Change):
    diff: str
    """For a reader."""


class Diff(Record):
    changes: list[Change]
    patch: str
    """Byte for byte, as `git apply` takes it."""
    warnings: list[str]


class Undone(Record):
    undone: bool
    """False if there are conflicts and it wasn't forced. Then nothing was changed."""
    changes: list[Change]
    """What the undo did to each file, or would have done."""
    conflicts: list[str]
    """The files that someone else has changed."""
    not_restored: dict[str, str]
    """Why, by path."""
    kept_in: str | None = None
    """The folder that holds all that the undo replaced or removed."""
    bring_back: str | None = None
    """The command that copies those files back."""
    warnings: list[str]


def file_diffs(store: Store, trace: Trace, turn: int | None = None) -> Iterator[FileDiff]:
    """Each file that the run, or one turn of it, changed. A diff is only made once it is asked for."""
    for edit in _net(store, trace, turn):
        for change in changes.named([edit]):
            yield FileDiff(**dict(change), diff=diffs.readable(store, edit.path, edit.before, edit.after))


def diff(store: Store, trace: Trace, turn: int | None = None) -> Diff:
    edits = _net(store, trace, turn)
    patches = {edit.path: diffs.patch(store, edit.path, edit.before, edit.after) for edit in edits}
    lacking = [
        f"The patch lacks {path}: its content is too large, or was not kept."
        for path, patch in patches.items()
        if patch is None
    ]
    patch = "".join(filter(None, patches.values()))
    return Diff(changes=changes.named(edits), patch=patch, warnings=[*warnings(trace), *lacking])


def undo(store: Store, trace: Trace, turn: int | None = None, *, force: bool = False) -> Undone:
    """Puts what an ended run changed back as it was before the run touched it, or as it was after `turn`."""
    if not ending(trace):
        raise SkloError(f"The run {trace.id} is still open. Stop it first with `sklo cancel {shlex.quote(trace.id)}`.")
    if not trace.prepared:
        raise SkloError(f"The run {trace.id} never began, so it changed nothing.")
    kept_turns = range(_checked(trace, turn) + 1 if turn else 0)
    later = list(journal.edits(trace, store, range(kept_turns.stop, _NO_LAST_TURN)))
    if not later and not journal.is_whole(trace):
        raise SkloError(f"The run {trace.id} can't be undone: an earlier version of Sklo made it, and kept no record.")
    root = work_dir(trace.prepared.config)
    plan = undoing.plan(root, journal.edits(trace, store, kept_turns), later)
    goes_ahead = force or not plan.conflicts
    kept = _carry_out(store, root, plan.steps) if goes_ahead and plan.steps else None
    return Undone(
        undone=goes_ahead,
        changes=changes.named(plan.steps),
        conflicts=plan.conflicts,
        not_restored=plan.lost,
        kept_in=str(kept) if kept else None,
        bring_back=shlex.join(["cp", "-RP", f"{kept}/.", str(root)]) if kept else None,
        warnings=warnings(trace),
    )


def warnings(trace: Trace) -> list[str]:
    return [] if journal.is_whole(trace) else [_PARTLY_RECORDED]


def _carry_out(store: Store, root: Path, steps: list[Edit]) -> Path | None:
    """The folder with what was replaced, if anything was."""
    (folder := home() / "undone").mkdir(mode=0o700, parents=True, exist_ok=True)
    kept = Path(tempfile.mkdtemp(dir=folder, prefix=f"{root.name[:40]}-"))
    try:
        undoing.carry_out(store, root, steps, kept)
    except OSError as error:
        raise SkloError(
            f"The undo stopped at {error.filename or root}: {error.strerror}. Mend that and run it again. "
            f"What it has replaced so far is in {kept}."
        ) from None
    with suppress(OSError):
        kept.rmdir()
    return kept if kept.exists() else None


def _net(store: Store, trace: Trace, turn: int | None) -> list[Edit]:
    turns = None if turn is None else range(_checked(trace, turn), turn + 1)
    return changes.net(journal.edits(trace, store, turns))


def _checked(trace: Trace, turn: int) -> int:
    inherited = trace.origin.state.turn if trace.origin else 0
    last = max((event.turn or 0 for event in trace.events if isinstance(event, TurnStarted)), default=inherited)
    if not inherited <= turn <= last:
        raise SkloError(f"The run {trace.id} has no turn {turn}. Choose from {inherited} to {last}.")
    return turn
