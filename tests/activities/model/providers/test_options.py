"""A role's options on each server, and what Sklo does without when a server refuses it."""

import json

import pytest

from activities.model.providers import PROVIDERS
from activities.model.providers.closed_schema import closed_schema
from activities.model.providers.dialect import Prompt
from sklo import settings
from sklo.config import Role
from sklo.config.credentials import needed_variables
from sklo.errors import SkloError
from sklo.evals import suite
from sklo.history.messages import Message
from sklo.testing import Raw, Reply, call
from tests.activities.model.providers.test_choices import YES, refusal
from tests.conftest import KEY
from tests.harness import DONE, outcome


def roles(**tables):
    return settings.resolve({"goal": "Look.", "roles": tables}, user={})


async def test_extra_body_is_merged_table_by_table_before_the_messages(bench):
    bench.use([YES], "ollama", top_p=0.8, top_k=20, extra_body={"keep_alive": "1h", "options": {"min_p": 0.1}})
    await bench.ask()
    assert bench.sent["options"] == {"top_p": 0.8, "top_k": 20, "min_p": 0.1}
    assert list(bench.sent)[-2:] == ["keep_alive", "messages"]


@pytest.mark.parametrize(
    ("provider", "endpoint", "thinking", "sent"),
    [
        ("openai", "http://127.0.0.1:1/v1", True, {"chat_template_kwargs": {"enable_thinking": True}, "top_k": 5}),
        ("openai", "https://lab.openai.azure.com/openai/v1", False, {"reasoning_effort": "none", "top_p": 0.5}),
        ("openai", "https://openrouter.ai/api/v1", "low", {"reasoning": {"effort": "low"}}),
        ("openai", "https://api.deepseek.com/v1", False, {"thinking": {"type": "disabled"}}),
        ("openai", "https://api.mistral.ai/v1", None, {"random_seed": 7}),
        ("openai-responses", None, "high", {"reasoning": {"effort": "high", "summary": "auto"}, "top_p": 0.5}),
        ("anthropic", None, "low", {"thinking": {"type": "adaptive"}, "output_config": {"effort": "low"}, "top_k": 5}),
    ],
)
def test_each_service_gets_them_in_its_own_words(provider, endpoint, thinking, sent):
    role = Role(endpoint=endpoint, thinking=thinking, top_p=0.5, top_k=5, seed=7)
    body = PROVIDERS[provider].body(Prompt(role, "", [Message(role="user", content="Look.")]))
    assert sent.items() <= body.items()


async def test_an_older_claude_gets_a_budget_and_each_its_own_output_limit_and_caching(bench):
    script = [refusal("adaptive thinking is not supported on this model"), YES]
    bench.use(script, "anthropic", output_limits={"worker": 64000}, thinking=True)
    assert (await bench.ask()).fault.kind == "no_option" and not (await bench.ask()).fault
    assert (bench.sent["thinking"], bench.sent["max_tokens"]) == ({"type": "enabled", "budget_tokens": 8192}, 64000)
    assert bench.sent["cache_control"] == {"type": "ephemeral"}


def test_claudes_reply_schema_is_closed_or_not_sent():
    notes = {"type": "object", "additionalProperties": {"type": "string"}}
    schema = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}, "notes": notes}}
    assert closed_schema(schema) == {
        "type": "object",
        "properties": {"n": {"type": "integer", "description": '{"minimum":1}'}},
        "additionalProperties": False,
    }
    assert closed_schema(schema | {"required": ["notes"]}) is None


@pytest.mark.parametrize(
    ("status", "message"),
    [(400, "Unexpected role 'user' after role 'tool'"), (500, "Jinja Exception: conversation roles must alternate")],
)
async def test_a_server_that_takes_no_user_message_after_a_result_gets_a_reply_between(bench, status, message):
    bench.use([call("read_file", path="a"), YES, Raw(json.dumps({"message": message}).encode(), status)])
    await bench.second_round()
    told = bench.transcript.tell("Hurry.")
    assert [(await bench.ask(told)).fault.kind for _ in range(2)] == ["no_option", "permanent"]
    assert [message["role"] for message in bench.sent["messages"]][-3:] == ["tool", "assistant", "user"]


async def test_a_header_is_filled_in_on_the_worker_and_never_recorded(sklo, stack):
    worker = {"headers": {"X-Gateway-Key": "${TEST_API_KEY}", "X-Team": "tides"}}
    report = await sklo.run([Reply(text=f"It is {KEY}."), DONE], roles={"worker": worker})
    assert outcome(report) == "completed" and report.config["roles"]["worker"]["headers"] == worker["headers"]
    assert {"x-gateway-key": KEY, "x-team": "tides"}.items() <= sklo.asked()[0].headers.items()
    assert not any(KEY.encode() in path.read_bytes() for path in stack.folder.rglob("*") if path.is_file())


def test_headers_go_only_to_the_workers_server():
    worker = {"endpoint": "http://127.0.0.1:1/v1", "headers": {"X-Team": "${TEAM}"}}
    config = roles(worker=worker, validator={"endpoint": "http://127.0.0.1:2/v1"})
    assert (config.roles.planner.headers, config.roles.validator.headers) == (worker["headers"], None)
    assert needed_variables(config) == {"TEAM"}


@pytest.mark.parametrize(
    ("role", "words"),
    [
        ({"headers": {"Authorization": "Bearer abc"}}, "Put it in a variable"),
        ({"headers": {"X-Team": "a\nb"}}, "one line"),
        ({"extra_body": {"messages": []}}, "Sklo writes itself"),
        ({"thinking": "hard"}, "true, false"),
        ({"top_p": 2}, "top_p"),
    ],
)
def test_a_bad_option_is_refused(role, words):
    with pytest.raises(SkloError, match=words):
        roles(worker=role)


def test_they_can_be_varied():
    layers = suite.configs([], {"goal": "Look."}, ["roles.worker.thinking=false,high"]).values()
    assert [settings.resolve(layer, user={}).roles.worker.thinking for layer in layers] == [False, "high"]


async def test_a_run_warns_of_what_its_server_ignores_and_of_too_many_tools(sklo):
    worker = {"seed": 1, "top_k": 5, "context_size": 2000}
    report = await sklo.run([DONE], provider="openai-responses", roles={"worker": worker})
    seed, top_k, tools = report.warnings
    assert "roles.worker.seed has no effect" in seed and "top_k" in top_k and "offer_tools" in tools


async def test_only_the_chosen_tools_are_offered_or_run(sklo):
    script = [call("write_file", path="a.txt", content="a"), DONE]
    report = await sklo.run(script, offer_tools=["read_*", "query_files", "lst_files"])
    assert set(sklo.asked()[0].tools) == {"read_file", "query_files"} and not (sklo.work / "a.txt").exists()
    assert "Did you mean 'list_files'?" in report.warnings[0]
