import pytest

from sklo.history import events as ev
from sklo.record import Body
from sklo.trace.metrics import breakdown, count, measure

AT = {"role": "worker", "turn": 1, "round": 0}


def reply(attempt=1, **fields):
    return ev.ProviderResponse(attempt=attempt, **AT | fields)


def made_by(actor, seconds):
    named = {"call_id": actor, "name": "pwd", **AT}
    result = ev.ToolReturned(ok=True, output=Body(text=""), seconds=seconds, by=actor, **named)
    return [ev.ToolCalled(type=f"{actor}.tool_call", **named), result]


def test_the_rate_is_all_tokens_over_all_generation_time_of_the_replies_that_have_both():
    replies = [reply(output_tokens=900, generation_seconds=9), reply(output_tokens=100, generation_seconds=11)]
    assert count([*replies, reply(output_tokens=500), reply(generation_seconds=7)]).tokens_per_second == pytest.approx(
        50
    )


def test_a_figure_that_the_provider_did_not_give_is_none():
    silent, told = count([reply(seconds=2)]), count([reply(prompt_tokens=10, cached_tokens=0)])
    assert [silent.prompt_tokens, silent.total_tokens, silent.ttft_seconds, silent.tokens_per_second] == [None] * 4
    assert (told.cached_tokens, told.output_tokens, told.total_tokens) == (0, None, 10)


def test_a_second_attempt_is_a_retry_and_not_a_round():
    counters = count([reply(seconds=1), reply(2, seconds=2)])
    assert (counters.rounds, counters.retries, counters.provider_seconds) == (1, 1, 3)


def test_only_the_models_own_refused_complete_is_a_false_claim():
    claims = [("complete", "model"), ("complete", "runtime"), ("step_done", "model")]
    assert count([ev.ClaimRefused(action=action, by=by) for action, by in claims]).false_claims == 1


def test_the_runtimes_calls_count_for_the_run_and_never_for_a_round_or_a_model():
    events = [*made_by("runtime", 5), reply(), *made_by("model", 1)]
    metrics = measure(events, lambda role: "small")

    assert (metrics.tool_calls, metrics.runtime_calls, metrics.tool_seconds) == (1, 1, 6)
    for own in (metrics.by_model["small"], breakdown(events, "round")["1.0 worker"]):
        assert (own.tool_calls, own.runtime_calls, own.tool_seconds) == (1, 0, 1)


def test_roles_that_share_a_model_add_up_under_it():
    metrics = measure([reply(output_tokens=3), reply(role="validator", output_tokens=4)], lambda role: "small")
    assert {role: own.output_tokens for role, own in metrics.by_role.items()} == {"worker": 3, "validator": 4}
    assert metrics.by_model["small"].output_tokens == 7
