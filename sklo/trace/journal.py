"""What a run did to its folder, call by call. What anyone else changed there meanwhile is not in it."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from sklo.errors import RunError
from sklo.history import events as ev
from sklo.record import Ref
from sklo.store import Store, changes
from sklo.store.changes import Change, Edit, Edits
from sklo.store.journals import Journal, Line, Undo
from sklo.trace.projection import Trace


def edits(trace: Trace, store: Store, turns: range | None = None) -> Iterator[Edit]:
    """Each edit in the order in which it was made. A turn's include those of the checks after it."""
    return _loaded(store, _refs(trace, store, turns))


def changed(trace: Trace, store: Store) -> list[Change]:
    """The files that the run has left different, or none if the store has lost them, which `sklo verify` tells."""
    try:
        return list(_changed(store.root, _refs(trace, store, None)))
    except RunError:
        return []


def is_whole(trace: Trace, store: Store) -> bool:
    """False if the run made calls under a version that didn't record their edits, or did so only in a lost history."""
    if trace.origin and trace.origin.prepared and trace.origin.state.written:
        first = lines(trace, store)[:1]
        if not any(line.edits and line.execution in trace.origin.earlier for line in first):
            return False
    tools = trace.prepared.tools if trace.prepared else {}
    calls = (event for event in trace.events if isinstance(event, ev.ToolReturned) and event.ok)
    return all(call.edits for call in calls if call.written or (call.name in tools and tools[call.name].changes))


def lines(trace: Trace, store: Store) -> list[Line]:
    executions = set(trace.every_execution)
    return [line for line in Journal(store, trace.id).lines() if line.execution in executions]


def note(trace: Trace, store: Store, *, undo: Undo | None = None, follow_up: str | None = None) -> None:
    Journal(store, trace.id).add(Line(execution=trace.executions[-1], undo=undo, follow_up=follow_up))


def undos(trace: Trace, store: Store) -> list[Undo]:
    return [line.undo for line in lines(trace, store) if line.undo]


def _refs(trace: Trace, store: Store, turns: range | None) -> tuple[Ref, ...]:
    """Those that only history has are of format 2, and so come first."""
    in_store = {line.edits: line.turn for line in lines(trace, store) if line.edits}
    in_history, turn = {}, 0
    for event in trace.events:
        turn = event.turn or turn
        if isinstance(event, ev.ToolReturned | ev.RunFinished) and event.edits and event.edits not in in_store:
            in_history[event.edits] = turn
    return tuple(ref for ref, turn in (in_history | in_store).items() if turns is None or turn in turns)


def _loaded(store: Store, refs: Iterable[Ref]) -> Iterator[Edit]:
    return (edit for ref in refs for edit in store.load(Edits, ref).edits)


@lru_cache(maxsize=4)
def _changed(root: Path, refs: tuple[Ref, ...]) -> list[Change]:
    return changes.named(changes.net(_loaded(Store(root), refs)))
