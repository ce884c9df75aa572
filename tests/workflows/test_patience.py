import json
from datetime import datetime

import pytest

from sklo.testing import Raw, Reply, ScriptedModel, pass_verdict, write
from tests.harness import DONE, TEXT, free_port, outcome, until
from workflows.patience import delay


def error(status, message, **headers):
    return Raw(json.dumps({"error": {"message": message}}).encode(), status, headers)


def test_the_delay_doubles_up_to_ten_seconds_unless_the_server_asks_for_more():
    assert [delay(failures, None) for failures in (1, 2, 3, 7, 5000)] == [0.25, 0.5, 1, 10, 10]
    assert delay(1, 90) == 90


async def test_the_same_request_is_sent_again_after_the_wait_that_the_server_asks_for(sklo):
    script = [error(429, "Slow down", **{"Retry-After": "1"}), Raw(b'data: {"choices": [{"delta": {"con'), DONE]
    report = await sklo.run(script)
    assert (outcome(report), report.metrics.retries) == ("completed", 2)
    assert len({request.raw for request in sklo.asked()}) == 1
    times = [datetime.fromisoformat(e.time) for e in (await sklo.trace()).events if e.type == "provider.request"]
    assert (times[1] - times[0]).total_seconds() >= 1


@pytest.mark.parametrize("context_size", [None, 8192], ids=["while learning the context size", "in a round"])
async def test_a_run_outlasts_a_server_that_is_down_and_says_what_it_waits_on(sklo, context_size):
    port = free_port()
    await sklo.start(
        [DONE], roles={"worker": {"endpoint": f"http://127.0.0.1:{port}/v1", "context_size": context_size}}
    )

    async def says_so():
        return "Waiting for the model server" in ((await sklo.report()).doing or "")

    await until(says_so)
    with ScriptedModel(port=port, worker=[DONE]):
        assert outcome(await sklo.wait()) == "completed"


@pytest.mark.parametrize(
    ("reply", "code", "words", "requests"),
    [
        (error(404, "No such model"), "provider_rejected", "No such model. Check the endpoint", 1),
        (error(429, "Later", **{"Retry-After": "86400"}), "provider_unavailable", "a wait of 86400 s", 1),
        (error(503, "Loading model"), "provider_unavailable", "limits.provider_patience_seconds", 2),
    ],
)
async def test_what_waiting_cant_mend_fails_with_the_servers_words(sklo, reply, code, words, requests):
    report = await sklo.run([reply], limits={"provider_patience_seconds": 0.5})
    assert (outcome(report), len(sklo.asked())) == (code, requests) and words in report.error.message


async def test_a_fault_of_the_model_is_repaired_rather_than_retried(sklo):
    script = [error(500, "error parsing tool call: bad comma"), Reply(reasoning="Hmm."), DONE]
    report = await sklo.run(script, provider="ollama")
    assert (outcome(report), report.metrics.retries) == ("completed", 0)
    assert "bad comma" in sklo.asked()[1].prompt and "reasoning but no answer" in sklo.asked()[2].prompt


async def test_a_hosted_validator_can_check_a_local_worker(sklo):
    hosted = {"provider": "anthropic", "api_key_env": "TEST_API_KEY"}
    script = [write("out.md", TEXT), DONE]
    report = await sklo.run(
        script, validator=[pass_verdict()], provider="ollama", artifacts=["out.md"], roles={"validator": hosted}
    )
    (judged,) = sklo.asked("validator")
    assert outcome(report) == "completed" and judged.path == "/v1/messages" and "spare key" in judged.prompt
    assert "x-api-key" in judged.headers and "authorization" not in sklo.asked()[0].headers
