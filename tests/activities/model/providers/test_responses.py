import json

import pytest

from activities.model.providers.transport import dialect_of
from sklo import settings
from sklo.testing import call
from tests.activities.model.providers.wire import calls, event, read
from tests.harness import DONE, outcome

USAGE = {"input_tokens": 9, "output_tokens": 4}


def ending(kind, **response):
    return event({"type": f"response.{kind}", "response": {"status": kind, **response}})


async def test_a_run_makes_calls_and_ends(sklo):
    (sklo.work / "a.txt").write_text("High water.\n")
    report = await sklo.run([call("read_file", path="a.txt"), DONE], provider="openai-responses")
    assert outcome(report) == "completed" and "High water." in sklo.asked()[-1].tool_results[0]
    assert sklo.asked()[0].json["tools"][0]["strict"] is False and report.metrics.prompt_tokens


@pytest.mark.parametrize(
    ("role", "url"),
    [
        ({"provider": "openai"}, "https://api.openai.com/v1/responses"),
        ({"provider": "openai-responses"}, "https://api.openai.com/v1/responses"),
        ({"endpoint": "https://api.openai.com/v1"}, "https://api.openai.com/v1/responses"),
        ({"endpoint": "https://api.openai.com/v1/chat/completions"}, "https://api.openai.com/v1/chat/completions"),
        ({"endpoint": "https://example.com/v1"}, "https://example.com/v1/chat/completions"),
    ],
)
def test_it_is_chosen_for_openais_own_endpoint(role, url):
    worker = settings.resolve({"goal": "Look.", "roles": {"worker": role}}, user={}).roles.worker
    assert dialect_of(worker).url(worker.endpoint) == url


@pytest.mark.parametrize(
    ("last", "kind"),
    [
        (b"", "transient"),
        (ending("incomplete", incomplete_details={"reason": "max_output_tokens"}), "model"),
        (ending("failed", error={"code": "context_length_exceeded", "message": "Too long."}), "overflow"),
        (event({"type": "error", "code": "server_error", "message": "Try again."}, "error"), "transient"),
    ],
)
def test_a_reply_that_does_not_complete_is_a_fault(last, kind):
    begun = event({"type": "response.output_text.delta", "delta": "The"})
    assert read(begun, last, provider="openai-responses").fault.kind == kind


def test_a_whole_response_is_read_too():
    output = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]},
        {"type": "message", "content": [{"type": "output_text", "text": "Looking."}]},
        {"type": "function_call", "name": "pwd", "arguments": "{}"},
    ]
    body = {"object": "response", "status": "completed", "error": None, "output": output, "usage": USAGE}
    reply = read(json.dumps(body).encode(), provider="openai-responses")
    assert (reply.reasoning, reply.text, calls(reply)) == ("Hm.", "Looking.", [("pwd", {})])
