"""What each tab beside the trace shows. The server and the export both go by TABS."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from sklo.board.documents import MAX_RENDERED_CHARS, document
from sklo.board.outline import Node
from sklo.board.view import Json, RunView
from sklo.errors import RunError
from sklo.experiments.compare import text_diff
from sklo.history import events as ev
from sklo.history.work import ArtifactReport, Setup
from sklo.text import decode
from sklo.trace.files import recorded_files
from sklo.trace.metrics import count

_MOST_UNCHECKED = 50


def artifacts(view: RunView) -> Json:
    """Each artifact's versions as the checks saw them, and the calls that wrote each file."""
    versions: dict[str, list[Json]] = {}
    writes: dict[str, list[str]] = {}
    for node in view.outline.nodes.values():
        for event in node.events:
            if isinstance(event, ev.ToolReturned):
                for path in event.written:
                    writes.setdefault(path, []).append(node.key)
            elif isinstance(event, ev.AssertionsChecked):
                for found in event.artifacts:
                    _add_version(view, versions.setdefault(found.path, []), found, event, node)
    unchecked = _unchecked(view, [path for path in writes if path not in versions])
    return {"versions": versions, "writes": writes, "unchecked": unchecked}


def _unchecked(view: RunView, paths: list[str]) -> Json:
    """Small files that no check has read, as the last checkpoint has them."""
    shown: Json = {}
    with suppress(RunError):
        files = recorded_files(view.trace.events, view.store, None) if paths else {}
        for path in filter(files.__contains__, paths[:_MOST_UNCHECKED]):
            data = view.store.get(files[path])
            if len(data) <= MAX_RENDERED_CHARS and (text := decode(data)) is not None:
                shown[path] = document(path, text)
    return shown


def _add_version(
    view: RunView, versions: list[Json], found: ArtifactReport, event: ev.AssertionsChecked, node: Node
) -> None:
    verdicts = (other for other in node.events if isinstance(other, ev.VerdictGiven) and other.verdict == "fail")
    judged = {
        "key": node.key,
        "violations": [v.model_dump() for v in event.violations if v.artifact == found.path],
        "issues": [i.model_dump() for verdict in verdicts for i in verdict.issues if i.artifact == found.path],
    }
    if versions and versions[-1]["sha256"] == found.sha256:
        versions[-1] |= judged | {"turns": sorted({*versions[-1]["turns"], event.turn})}
        return
    version: Json = {"sha256": found.sha256, "size": found.size, "turns": [event.turn], "text": None, **judged}
    try:
        if found.text:
            version |= document(found.path, view.store.get(found.text).decode())
    except RunError as error:
        version["unavailable"] = str(error)
    if versions and version["text"] is not None:
        version["diff"] = text_diff(found.path, versions[-1]["text"] or "", version["text"])
    versions.append(version)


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
            waiting = isinstance(event, ev.SignalAwaited | ev.ApprovalRequested | ev.RunFinished)
        people += (end - start).total_seconds() * waiting
    parts = _work(events) | {"people": people}
    return parts | {"other": max((times[-1] - times[0]).total_seconds() - sum(parts.values()), 0)}


def memory(view: RunView) -> Json:
    saved = (event for event in view.trace.events if isinstance(event, ev.MemorySaved))
    return {"events": [view.bodies.expand(event) for event in saved]}


def signals(view: RunView) -> Json:
    return {"nodes": [view.detail(node.key) for node in view.outline.nodes.values() if node.kind == "signal"]}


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


TABS: dict[str, Callable[[RunView], Json]] = {
    tab.__name__: tab for tab in (artifacts, metrics, memory, signals, config)
}
