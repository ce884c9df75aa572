"""What each tab beside the trace shows. The server and the export both go by TABS."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import islice

from sklo.board.artifacts import artifacts
from sklo.board.view import Json, RunView
from sklo.client.changes import file_diffs, warnings
from sklo.errors import RunError
from sklo.history import events as ev
from sklo.history.setup import Setup
from sklo.text import clip
from sklo.trace import journal
from sklo.trace.metrics import count

_MOST_DIFFS = 200
_DIFF_CHARS = 100_000


def metrics(view: RunView) -> Json:
    def rows(*kinds: str) -> list[Json]:
        nodes = (node for node in view.outline.nodes.values() if node.kind in kinds)
        return [{"key": node.key, **_figures(list(node.all_events()))} for node in nodes]

    events = view.trace.events
    return {
        "time": time_spent(events),
        "turns": [row for row in rows("plan", "turn") if row["rounds"] or row["turns"]],
        "rounds": rows("round"),
        "compactions": [event.seq for event in events if isinstance(event, ev.ContextCompacted)],
    }


def _figures(events: list[ev.Event]) -> Json:
    replies = [event for event in events if isinstance(event, ev.ProviderResponse) and event.prompt_tokens is not None]
    return count(events).model_dump() | {
        "seq": events[0].seq if events else None,
        "context_tokens": replies[-1].prompt_tokens if replies else None,
        "time": _work(events),
    }


def _work(events: Sequence[ev.Event]) -> dict[str, float]:
    responses = [event for event in events if isinstance(event, ev.ProviderResponse)]
    reading = sum(r.ttft_seconds if r.ttft_seconds is not None else r.seconds or 0 for r in responses)
    return {
        "prompt": reading,
        "generation": max(sum(response.seconds or 0 for response in responses) - reading, 0),
        "tools": sum(event.seconds for event in events if isinstance(event, ev.ToolReturned)),
    }


def time_spent(events: Sequence[ev.Event], now: datetime | None = None) -> dict[str, float]:
    """A run's whole duration, in parts. The time between its end and a retry is a wait for a person too."""
    times = [datetime.fromisoformat(event.time or "") for event in events]
    times.append(times[-1] if isinstance(events[-1], ev.RunFinished) else now or datetime.now(UTC))
    people, waiting = 0.0, False
    for event, start, end in zip(events, times, times[1:], strict=False):
        if not (isinstance(event, ev.SignalReceived) and event.kind == "say"):
            waiting = isinstance(event, ev.SignalAwaited | ev.ApprovalRequested | ev.ReviewRequested | ev.RunFinished)
        people += (end - start).total_seconds() if waiting else 0
    parts = _work(events) | {"people": people}
    return parts | {"other": max((times[-1] - times[0]).total_seconds() - sum(parts.values()), 0)}


def memory(view: RunView) -> Json:
    saved = (event for event in view.trace.events if isinstance(event, ev.MemorySaved))
    return {"events": [view.bodies.expand(event) for event in saved]}


def signals(view: RunView) -> Json:
    nodes = (node for node in view.outline.nodes.values() if node.kind in ("signal", "review"))
    return {"nodes": [view.detail(node.key) for node in nodes]}


def config(view: RunView) -> Json:
    """All that was frozen when the run was created."""
    created: Json = view.bodies.expand(view.trace.events[0])
    if prepared := view.trace.prepared:
        try:
            setup = view.store.load(Setup, prepared.setup)
        except RunError as error:
            return created | {"unavailable": str(error)}
        created |= setup.model_dump(mode="json", include={"systems"}) | {"schemas": setup.contracts}
    return created


def changes(view: RunView) -> Json:
    """What the run's own calls did to its folder."""
    try:
        files = [
            file.model_dump() | {"diff": clip(file.diff, _DIFF_CHARS)}
            for file in islice(file_diffs(view.store, view.trace), _MOST_DIFFS)
        ]
    except RunError as error:
        return {"files": [], "total": 0, "warnings": [str(error)]}
    return {
        "files": files,
        "total": len(journal.changed(view.trace, view.store)),
        "warnings": warnings(view.trace, view.store),
    }


TABS: dict[str, Callable[[RunView], Json]] = {
    tab.__name__: tab for tab in (artifacts, metrics, memory, signals, config, changes)
}
