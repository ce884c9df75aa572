"""What a stretch of a run cost. A figure that the provider didn't give is None, never 0."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from pydantic import Field

from sklo import events as ev
from sklo.record import Record


class Counters(Record):
    turns: int
    rounds: int
    tool_calls: int
    runtime_calls: int
    retries: int
    repairs: int
    false_claims: int
    prompt_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    total_tokens: int | None
    provider_seconds: float
    tool_seconds: float
    ttft_seconds: float | None
    """The mean over the replies."""
    tokens_per_second: float | None
    """All output tokens over all generation time, of the replies that have both."""


class Metrics(Counters):
    by_role: dict[str, Counters] = Field(default_factory=dict)
    by_model: dict[str, Counters] = Field(default_factory=dict)


def count(events: Sequence[ev.Event]) -> Counters:
    """The counters of any events: a round's, a turn's, a role's or the run's."""
    responses = [event for event in events if isinstance(event, ev.ProviderResponse)]
    timed = [(r.output_tokens, r.generation_seconds) for r in responses if r.output_tokens and r.generation_seconds]
    waits = [response.ttft_seconds for response in responses if response.ttft_seconds is not None]
    prompt, output = _total(r.prompt_tokens for r in responses), _total(r.output_tokens for r in responses)

    def tally(kind: str) -> int:
        return sum(event.type == kind for event in events)

    return Counters(
        turns=tally("turn.started") or len({response.turn for response in responses if response.role != "worker"}),
        rounds=sum(response.attempt == 1 for response in responses),
        tool_calls=tally("model.tool_call"),
        runtime_calls=tally("runtime.tool_call"),
        retries=sum(response.attempt > 1 for response in responses),
        repairs=tally("repair.requested"),
        false_claims=sum(isinstance(e, ev.ClaimRefused) and (e.action, e.by) == ("complete", "model") for e in events),
        prompt_tokens=prompt,
        cached_tokens=_total(response.cached_tokens for response in responses),
        output_tokens=output,
        total_tokens=_total([prompt, output]),
        provider_seconds=round(sum(response.seconds or 0 for response in responses), 4),
        tool_seconds=round(sum(event.seconds for event in events if isinstance(event, ev.ToolReturned)), 4),
        ttft_seconds=round(sum(waits) / len(waits), 4) if waits else None,
        tokens_per_second=sum(n for n, _ in timed) / sum(seconds for _, seconds in timed) if timed else None,
    )


def measure(events: Sequence[ev.Event], model_of: Callable[[str], str | None]) -> Metrics:
    by_role: dict[str, list[ev.Event]] = {}
    by_model: dict[str, list[ev.Event]] = {}
    for event in events:
        role = "worker" if isinstance(event, ev.RepairRequested | ev.ClaimRefused) else event.role
        if role:
            by_role.setdefault(role, []).append(event)
            by_model.setdefault(model_of(role) or "unknown", []).append(event)
    whole = count(events).model_copy(update={"turns": sum(isinstance(event, ev.TurnStarted) for event in events)})
    return Metrics(
        **dict(whole),
        by_role={role: count(own) for role, own in by_role.items()},
        by_model={model: count(own) for model, own in by_model.items()},
    )


def _total(figures: Iterable[int | None]) -> int | None:
    given = [figure for figure in figures if figure is not None]
    return sum(given) if given else None


def breakdown(events: Sequence[ev.Event], by: Literal["turn", "round"]) -> dict[str, Counters]:
    """The counters of each turn ("3"), or of each round ("3.0 worker")."""
    parts: dict[str, list[ev.Event]] = {}
    for event in events:
        if by == "turn" and event.turn is not None:
            parts.setdefault(str(event.turn), []).append(event)
        elif by == "round" and _is_of_a_round(event):
            parts.setdefault(f"{event.turn}.{event.round} {event.role}", []).append(event)
    return {name: count(own) for name, own in parts.items()}


def _is_of_a_round(event: ev.Event) -> bool:
    """The runtime's own calls carry the number of the nearest round, and are no part of it."""
    if isinstance(event, ev.ToolReturned):
        return event.by == "model"
    return event.type in ("provider.response", "model.tool_call")
