"""Reasoning goes back to the model that wrote it, in each server's own form."""

import pytest

from activities.model.compaction import shorten
from activities.model.providers import PROVIDERS
from activities.model.providers.dialect import Prompt
from sklo.config import Role
from sklo.history.messages import Message, PastCall, Reasoning
from sklo.testing import Raw, Reply
from tests.activities.model.providers.test_choices import YES, refusal
from tests.activities.model.providers.wire import delta, event

LOOK = Reply(calls=[("read_file", {"path": "a"})], reasoning="The file may tell.")
FUNCTION = {"name": "read_file", "arguments": '{"path": "a"}'}
CALLED = delta("tool_calls", tool_calls=[{"index": 0, "function": FUNCTION}])
PAST = Message(role="assistant", content="", calls=(PastCall(id="c1", name="pwd", arguments={}),))


def said(bench):
    return next(message for message in bench.sent["messages"] if message["role"] == "assistant")


@pytest.mark.parametrize(
    ("provider", "reply", "field"),
    [
        ("ollama", LOOK, "thinking"),
        ("openai", LOOK, "reasoning_content"),
        ("openai", Raw(delta(reasoning=LOOK.reasoning) + CALLED), "reasoning"),
    ],
)
async def test_it_goes_back_in_the_field_that_it_came_in_and_to_no_other_model(bench, provider, reply, field):
    bench.use([reply, YES], provider)
    await bench.second_round()
    assert said(bench)[field] == LOOK.reasoning
    bench.model.scripts["other"] = [YES]
    bench.use([], provider, model="other")
    await bench.ask(bench.transcript)
    assert LOOK.reasoning.encode() not in bench.model.requests["other"][0].raw


async def test_geminis_signature_goes_back_on_its_call(bench):
    signed = {"google": {"thought_signature": "c2ln"}}
    bench.use([Raw(delta("stop", tool_calls=[{"function": FUNCTION, "extra_content": signed}])), YES])
    await bench.second_round()
    assert said(bench)["tool_calls"][0]["extra_content"] == signed


async def test_openrouters_details_are_put_together_and_go_back(bench):
    part, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "data": "ZGF0YQ", "index": 0}
    pieces = [part | {"text": "The file "}, part | {"text": "may tell."}, part | {"signature": "c2ln"}, sealed]
    bench.use([Raw(b"".join(delta(reasoning_details=[piece]) for piece in pieces) + CALLED), YES])
    await bench.second_round()
    assert said(bench)["reasoning_details"] == [part | {"text": LOOK.reasoning, "signature": "c2ln"}, sealed]


async def test_claudes_signed_blocks_go_back_before_the_call(bench):
    hidden = {"type": "redacted_thinking", "data": "ZGF0YQ"}
    events = [
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "Hm. "}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "c2ln"}},
        {"type": "content_block_start", "index": 1, "content_block": hidden},
        {"type": "content_block_start", "index": 2, "content_block": {"type": "tool_use", "name": "read_file"}},
        {"type": "message_stop"},
    ]
    bench.use([Raw(b"".join(map(event, events))), YES], "anthropic")
    await bench.second_round()
    *blocks, call = said(bench)["content"]
    assert blocks == [{"type": "thinking", "thinking": "Hm. ", "signature": "c2ln"}, hidden] and call["name"]


async def test_openais_encrypted_reasoning_goes_back_before_the_call(bench):
    sealed = {"type": "reasoning", "summary": [], "encrypted_content": "ZGF0YQ"}
    items = [sealed | {"id": "rs_1"}, {"type": "function_call", "id": "fc_1", "call_id": "call_1", **FUNCTION}]
    events = [{"type": "response.output_item.done", "output_index": n, "item": item} for n, item in enumerate(items)]
    events.append({"type": "response.completed", "response": {"status": "completed", "output": items}})
    bench.use([Raw(b"".join(map(event, events))), YES], "openai-responses")
    assert (await bench.second_round()).text.text == YES.text
    *_, reasoning, call, result = bench.sent["input"]
    assert (reasoning, call["call_id"], result["output"]) == (sealed, result["call_id"], "Calm.")
    assert (bench.sent["store"], bench.sent["include"]) == (False, ["reasoning.encrypted_content"])


async def test_a_server_that_refuses_it_is_asked_without(bench):
    bench.use([LOOK, refusal("'messages.2': property 'reasoning_content' is unsupported"), YES])
    assert (await bench.second_round()).fault.kind == "no_option"
    await bench.ask(bench.transcript)
    assert "reasoning_content" not in said(bench)


def test_a_call_that_another_made_gets_what_gemini_and_deepseek_require():
    def sent(endpoint):
        return PROVIDERS["openai"].body(Prompt(Role(endpoint=endpoint), "", [PAST]))["messages"][0]

    assert sent("https://api.deepseek.com/v1")["reasoning_content"] == ""
    assert "skip_thought_signature" in str(sent("https://generativelanguage.googleapis.com/v1beta/openai"))


@pytest.mark.parametrize("sealed", [(), ({"signature": "c2ln"},)])
def test_compaction_keeps_it_and_shortens_only_what_is_not_signed(sealed):
    thought = PAST.model_copy(update={"reasoning": Reasoning(by="m", text="hm " * 5000, sealed=sealed)})
    messages = [Message(role="user", content="Look."), thought, Message(role="tool", content="/", call_id="c1")]
    kept = next(message for message in shorten(messages, None, 2000) if message.calls).reasoning
    assert kept.text and kept.sealed == sealed and (kept == thought.reasoning) == bool(sealed)
