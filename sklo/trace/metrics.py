"""What a stretch of a run cost. A figure that the provider didn't give is None, never 0."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from pydantic import Field

from sklo.history import events as ev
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
    tally = Counter(event.type for event in events)
    responses = [event for event in events if type(event) is ev.ProviderResponse]
    refusals = [(event.action, event.by) for event in events if type(event) is ev.ClaimRefused]
    timed = [(r.output_tokens, r.generation_seconds) for r in responses if r.output_tokens and r.generation_seconds]
    waits = [response.ttft_seconds for response in responses if response.ttft_seconds is not None]
    prompt, output = _total(r.prompt_tokens for r in responses), _total(r.output_tokens for r in responses)
    return Counters(
        turns=tally["turn.started"] or len({response.turn for response in responses if response.role != "worker"}),
        rounds=sum(response.attempt == 1 for response in responses),
        tool_calls=tally["model.tool_call"],
        runtime_calls=tally["runtime.tool_call"],
        retries=sum(response.attempt > 1 for response in responses),
        repairs=tally["repair.requested"],
        false_claims=refusals.count(("complete", "model")),
        prompt_tokens=prompt,
        cached_tokens=_total(response.cached_tokens for response in responses),
        output_tokens=output,
        total_tokens=_total([prompt, output]),
        provider_seconds=round(sum(response.seconds or 0 for response in responses), 4),
        tool_seconds=round(sum(event.seconds for event in events if type(event) is ev.ToolReturned), 4),
        ttft_seconds=round(sum(waits) / len(waits), 4) if waits else None,
        tokens_per_second=sum(n for n, _ in timed) / sum(seconds for _, seconds in timed) if timed else None,
    )


def measure(events: Sequence[ev.Event], model_of: Callable[[str], str | None]) -> Metrics:
    by_role: dict[str, list[ev.Event]] = {}
    by_model: dict[str, list[ev.Event]] = {}
    for event in events:
        role = "worker" if event.type in ("repair.requested", "claim.refused") else event.role
        if role:
            by_role.setdefault(role, []).append(event)
    for name, own in by_role.items():
        by_model.setdefault(model_of(name) or "unknown", []).extend(filter(_is_not_the_runtimes, own))
    whole = count(events).model_copy(update={"turns": sum(event.type == "turn.started" for event in events)})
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
    return event.type in ("provider.response", "model.tool_call", "tool.result") and _is_not_the_runtimes(event)


def _is_not_the_runtimes(event: ev.Event) -> bool:
    """The runtime's own calls carry a role and the number of the nearest round, but no model made them."""
    return event.type != "runtime.tool_call" and not (type(event) is ev.ToolReturned and event.by == "runtime")
