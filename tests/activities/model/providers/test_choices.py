import json

import pytest

from activities.model.providers.choices import THINKING_ROOM
from sklo.testing import Raw, Reply, say
from tests.activities.model.providers.wire import delta

BRIEF = {"brief": True, "prediction_limit": 50, "temperature": 0}
YES = say(answer="yes")


def refusal(message):
    return Raw(json.dumps({"error": {"message": message}}).encode(), 400)


@pytest.mark.parametrize(
    ("provider", "off"),
    [
        ("ollama", {"think": False}),
        ("openai", {"chat_template_kwargs": {"enable_thinking": False}}),
        ("anthropic", {"thinking": {"type": "disabled"}}),
    ],
)
async def test_only_a_brief_request_turns_thinking_off(bench, provider, off):
    bench.use([YES], provider)
    await bench.ask(**BRIEF)
    assert off.items() <= bench.sent.items()
    await bench.ask()
    assert not off.keys() & bench.sent.keys()


async def test_a_role_that_thinks_gets_room_within_its_context(bench):
    bench.use([YES], "ollama", thinking="high")
    await bench.ask(**BRIEF)
    assert (bench.sent["think"], bench.sent["options"]["num_predict"]) == ("high", 50 + THINKING_ROOM)
    bench.use([YES], "ollama", thinking=True, context_size=1000)
    await bench.ask(**BRIEF)
    assert 900 < bench.sent["options"]["num_predict"] < 1000


async def test_a_model_that_thinks_anyway_gets_room_once(bench):
    bench.use([Raw(delta("length", reasoning_content="Let me see"))])
    assert [(await bench.ask(**BRIEF)).fault.kind for _ in range(2)] == ["no_option", "model"]
    assert bench.sent["max_tokens"] == 50 + THINKING_ROOM


async def test_sklos_own_options_are_dropped_when_refused(bench):
    def server(request):
        unknown = request.json.keys() & {"temperature", "chat_template_kwargs"}
        return refusal(f"Unsupported parameter: {min(unknown)}") if unknown else YES

    bench.use(server)
    faults = [(await bench.ask(**BRIEF)).fault for _ in range(4)]
    assert [fault and fault.kind for fault in faults] == ["no_option", "no_option", None, None]


async def test_the_users_own_option_is_never_dropped(bench):
    bench.use([refusal("Unsupported parameter: temperature")], temperature=0)
    assert (await bench.ask(**BRIEF)).fault.kind == "permanent"


@pytest.mark.parametrize(
    ("provider", "key"),
    [("ollama", "format"), ("openai", "response_format"), ("openai-responses", "text"), ("anthropic", "output_config")],
)
async def test_a_schema_of_calls_goes_with_the_tools_and_its_reply_is_a_call(bench, provider, key):
    bench.use([Reply(text='{"name": "read_file", "arguments": {"path": "a"}}')], provider)
    result = await bench.ask(with_tools=True, reply_schema='{"type": "object", "properties": {}}')
    assert bench.sent["tools"] and bench.sent[key]
    assert ([call.name for call in result.calls], result.text) == (["read_file"], None)


async def test_an_ollama_that_ignores_the_schema_without_thinking_is_not_the_models_fault(bench):
    def server(request):
        return Reply("Yes, it does.") if request.json.get("think") is False else YES

    asked = {**BRIEF, "reply_schema": '{"type": "object"}'}
    bench.use(server, "ollama")
    first, second = await bench.ask(**asked), await bench.ask(**asked)
    assert (first.fault.kind, first.fault.warns, second.fault) == ("no_option", True, None)
    bench.use(server, "ollama", thinking=False)
    fault = (await bench.ask(**asked)).fault
    assert fault.kind == "permanent" and "ignores a reply schema" in fault.message
