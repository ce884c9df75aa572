"""A real model's streamed tool call, its result and a second round. docs/models.md says how to run it."""

import os

import pytest

from sklo.history.messages import Message, Transcript

ENDPOINT, MODEL = os.environ.get("LIVE_TOOLS_ENDPOINT"), os.environ.get("LIVE_TOOLS_MODEL")
pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(not (ENDPOINT and MODEL), reason="needs LIVE_TOOLS_ENDPOINT and LIVE_TOOLS_MODEL"),
]


async def test_a_model_on_ollama_calls_a_tool_and_uses_its_result(bench):
    bench.use([], "ollama", endpoint=ENDPOINT, model=MODEL, temperature=0, thinking=False, prediction_limit=200)
    task = Transcript().tell("Read harbour.txt.")
    first = await bench.ask(task, with_tools=True)
    assert not first.fault, first.fault
    [call] = first.calls
    assert (call.name, call.problem) == ("read_file", None) and "harbour.txt" in call.arguments.text
    assert b'"tool_calls"' in bench.host.store.get(first.response), "the call came as text, not from Ollama's parser"

    result = Message(role="tool", content="The ship in port is the Marigold.", call_id=call.id, tool=call.name)
    second = await bench.ask(first.transcript.add(result).tell("Which ship is in port?"), with_tools=True)
    assert not second.fault and "Marigold" in second.text.text
    assert second.usage.prompt_tokens > first.usage.prompt_tokens
