"""What a run did to its folder, call by call. What anyone else changed there meanwhile is not in it."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from sklo.errors import RunError
from sklo.history import events as ev
from sklo.record import Ref
from sklo.store import Store, changes
from sklo.store.changes import Change, Edit, Edits
from sklo.trace.projection import Trace


def edits(trace: Trace, store: Store, turns: range | None = None) -> Iterator[Edit]:
    """Each edit in the order in which it was made. A turn's include those of the checks after it."""
    return _loaded(store, _refs(trace, turns))


def changed(trace: Trace, store: Store) -> list[Change]:
    """The files that the run has left different, or none if the store has lost them, which `sklo verify` tells."""
    try:
        return list(_changed(store.root, _refs(trace, None)))
    except RunError:
        return []


def is_whole(trace: Trace) -> bool:
    """False if the run made calls under a version that didn't record their edits."""
    tools = trace.prepared.tools if trace.prepared else {}
    calls = (event for event in trace.events if isinstance(event, ev.ToolReturned) and event.ok)
    return all(call.edits for call in calls if call.written or (call.name in tools and tools[call.name].changes))


def _refs(trace: Trace, turns: range | None) -> tuple[Ref, ...]:
    refs, turn = [], 0
    for event in trace.events:
        turn = event.turn or turn
        if isinstance(event, ev.ToolReturned | ev.RunFinished) and event.edits and (turns is None or turn in turns):
            refs.append(event.edits)
    return tuple(refs)


def _loaded(store: Store, refs: Iterable[Ref]) -> Iterator[Edit]:
    return (edit for ref in refs for edit in store.load(Edits, ref).edits)


@lru_cache(maxsize=4)
def _changed(root: Path, refs: tuple[Ref, ...]) -> list[Change]:
    return changes.named(changes.net(_loaded(Store(root), refs)))
