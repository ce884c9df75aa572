"""Seeing what a run changed in its folder, and taking it back. Diffs block, so a server makes them in a thread."""

import asyncio
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sklo.client.runs import Runs
from sklo.config.inputs import work_dir
from sklo.errors import SkloError
from sklo.history.events import TurnStarted
from sklo.home import home
from sklo.record import Record
from sklo.store import Store, changes, diffs, reverting, undoing
from sklo.store.changes import Change, Edit
from sklo.store.journals import Undo
from sklo.store.snapshots import SECRET_CONTENT
from sklo.text import storable
from sklo.trace import journal
from sklo.trace.projection import Trace
from sklo.trace.report import ending

_PARTLY_RECORDED = (
    "Some of this run's calls were made by an earlier version of Sklo, and there is no record of their changes. "
    "Only later calls are covered."
)
_NO_LAST_TURN = 1 << 62
_PATHS_NOTED = 200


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
    follow_up: str | None = None
    """The latest follow-up that changed any of those, and is to be undone first."""
    not_restored: dict[str, str]
    """Why, by path."""
    kept_in: str | None = None
    """The folder that holds all that the undo replaced or removed."""
    bring_back: str | None = None
    """The command that copies those files back."""
    warnings: list[str]
    """Of changes that are not on record, and so were not undone."""

    @property
    def is_whole(self) -> bool:
        return self.undone and not self.not_restored and not self.warnings


def file_diffs(store: Store, trace: Trace, turn: int | None = None) -> Iterator[FileDiff]:
    """Each file that the run, or one turn of it, changed. A diff is only made once it is asked for."""
    for edit in _net(store, trace, turn):
        for change in changes.named([edit]):
            yield FileDiff(**dict(change), diff=diffs.readable(store, edit.path, edit.before, edit.after))


def diff(store: Store, trace: Trace, turn: int | None = None) -> Diff:
    edits = _net(store, trace, turn)
    prefix = _place_in_repository(Path(trace.prepared.config.work_dir).resolve()) if trace.prepared else ""
    patches = {edit.path: diffs.patch(store, prefix + edit.path, edit.before, edit.after) for edit in edits}
    lacking = [
        f"The patch lacks {path}: its content is too large, or was not kept."
        for path, patch in patches.items()
        if patch is None
    ]
    patch = "".join(filter(None, patches.values()))
    return Diff(changes=changes.named(edits), patch=patch, warnings=[*warnings(trace, store), *lacking])


def _place_in_repository(root: Path) -> str:
    """Git takes a patch's paths from the top of the repository, and skips in silence those that lead elsewhere."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    return "".join(f"{storable(part)}/" for part in root.relative_to(top).parts)


async def undo(runs: Runs, trace: Trace, turn: int | None = None, *, force: bool = False) -> Undone:
    """Puts what an ended run changed back as it was before the run touched it, or as it was after `turn`."""
    follow_ups = await _follow_ups(runs, trace)
    if still_open := next((run.id for run in (trace, *follow_ups) if not ending(run)), None):
        which = f"The run {still_open}" if still_open == trace.id else f"Its follow-up {still_open}"
        raise SkloError(f"{which} is still open. Stop it first with `sklo cancel {shlex.quote(still_open)}`.")
    return await asyncio.to_thread(_undo, runs.store, trace, follow_ups, turn, force)


async def _follow_ups(runs: Runs, trace: Trace) -> list[Trace]:
    """And theirs in turn, the latest last."""
    found = {trace.id: trace}
    for earlier in (queue := [trace]):
        for run_id in filter(None, (line.follow_up for line in journal.lines(earlier, runs.store))):
            if run_id not in found and (reader := await runs.read(run_id)):
                queue.append(found.setdefault(run_id, reader.trace))
    return sorted(queue[1:], key=lambda later: later.events[0].time or "")


def _undo(store: Store, trace: Trace, follow_ups: list[Trace], turn: int | None, force: bool) -> Undone:
    if not trace.prepared:
        raise SkloError(f"The run {trace.id} never began, so it changed nothing.")
    kept_turns = range(_checked(trace, turn) + 1 if turn else 0)
    later = list(journal.edits(trace, store, range(kept_turns.stop, _NO_LAST_TURN)))
    if not later and not journal.is_whole(trace, store):
        raise SkloError(f"The run {trace.id} can't be undone: an earlier version of Sklo made it, and kept no record.")
    root = work_dir(trace.prepared.config)
    plan = undoing.plan(root, journal.edits(trace, store, kept_turns), later, force=force)
    goes_ahead, put_back, kept = force or not plan.conflicts, _named(plan, later), None
    if goes_ahead and (plan.steps or plan.moves):
        owed = trace.last_state().owed
        paths = sorted((change.path for change in put_back), key=lambda path: path not in owed)[:_PATHS_NOTED]
        for run in (trace, *follow_ups):  # Beforehand, since an undo that is killed has done a part.
            journal.note(run, store, undo=Undo(run=trace.id, paths=tuple(paths)))
        kept = _carry_out(store, root, plan)
    return Undone(
        undone=goes_ahead,
        changes=put_back,
        conflicts=plan.conflicts,
        follow_up=_changer_of(set(plan.conflicts), follow_ups, store),
        not_restored=plan.lost | _masked_copies(store, plan, later),
        kept_in=str(kept) if kept else None,
        bring_back=shlex.join(["cp", "-RP", f"{kept}/.", str(root)]) if kept else None,
        warnings=warnings(trace, store),
    )


def _named(plan: undoing.Plan, undone: list[Edit]) -> list[Change]:
    """What the plan does to each file, also to those that only move."""
    moved = {name for move in plan.moves for name in move}
    edits = changes.net(undone) if moved else []
    along = (edit for edit in edits if edit.path in moved or not moved.isdisjoint(map(str, Path(edit.path).parents)))
    steps = {edit.path: Edit(path=edit.path, before=edit.after, after=edit.before) for edit in along}
    steps = {step.path: step for step in plan.steps} | steps
    return changes.named(step for name, step in sorted(steps.items()) if name not in plan.lost)


def _masked_copies(store: Store, plan: undoing.Plan, undone: list[Edit]) -> dict[str, str]:
    return {
        edit.path: f"{SECRET_CONTENT}; {store.path(edit.before.masked)} is a copy with that masked"
        for edit in changes.net(edit for edit in undone if plan.lost.get(edit.path) == SECRET_CONTENT)
        if edit.before and edit.before.masked
    }


def _changer_of(paths: set[str], follow_ups: list[Trace], store: Store) -> str | None:
    for later in reversed(follow_ups if paths else []):
        is_undone = any(undo.run == later.id for undo in journal.undos(later, store))
        if not is_undone and any(change.path in paths for change in journal.changed(later, store)):
            return later.id
    return None


def warnings(trace: Trace, store: Store) -> list[str]:
    return [] if journal.is_whole(trace, store) else [_PARTLY_RECORDED]


def _carry_out(store: Store, root: Path, plan: undoing.Plan) -> Path | None:
    """The folder with what was replaced, if anything was."""
    (folder := home() / "undone").mkdir(mode=0o700, parents=True, exist_ok=True)
    kept = Path(tempfile.mkdtemp(dir=folder, prefix=f"{root.name[:40]}-"))
    try:
        reverting.carry_out(store, root, plan, kept)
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
    reached = trace.origin.state.turn if trace.origin else 0
    inherited = reached if trace.origin and trace.origin.reason == "fork" else 0
    last = max((event.turn or 0 for event in trace.events if isinstance(event, TurnStarted)), default=reached)
    if not inherited <= turn <= last:
        raise SkloError(f"The run {trace.id} has no turn {turn}. Choose from {inherited} to {last}.")
    return turn
