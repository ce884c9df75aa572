import pytest

from activities.model.providers import PROVIDERS
from activities.model.providers.dialect import Prompt
from activities.tools.built_in import LOCAL_TOOLS
from sklo.config import Role
from sklo.history.messages import Message, PastCall

ROLE = Role(
    endpoint="http://127.0.0.1:1/v1", model="m", temperature=1.5, seed=0, context_size=4096, prediction_limit=99
)
MESSAGES = [
    Message(role="user", content="Goal."),
    Message(role="user", content="Hurry."),
    Message(role="assistant", content="", calls=(PastCall(id="c1", name="read_file", arguments={"path": "a"}),)),
    Message(role="tool", content="Error: gone", call_id="c1", tool="read_file", failed=True),
    Message(role="user", content="Go on."),
]


def body(provider, system="Be brief.", role=ROLE, **options):
    return PROVIDERS[provider].body(Prompt(role, system, MESSAGES, **options))


def test_ollama_is_forbidden_to_truncate_and_gets_arguments_as_objects():
    sent = body("ollama")
    assert (sent["truncate"], sent["shift"]) == (False, False)
    assert sent["options"] == {"temperature": 1.5, "seed": 0, "num_ctx": 4096, "num_predict": 99}
    assert sent["messages"][2]["tool_calls"][0]["function"]["arguments"] == {"path": "a"}
    assert sent["messages"][3] == {
        "role": "tool",
        "content": "Error: gone",
        "tool_name": "read_file",
        "tool_call_id": "c1",
    }


def test_openai_gets_valid_history_and_a_nested_reply_schema():
    sent = body("openai", reply_schema={"type": "object"})
    assert [message["role"] for message in sent["messages"]] == ["system", "user", "assistant", "tool", "user"]
    assert sent["messages"][1]["content"] == "Goal.\n\nHurry."
    assert sent["messages"][2]["tool_calls"][0]["function"]["arguments"] == '{"path":"a"}'
    assert sent["response_format"]["json_schema"]["schema"] == {"type": "object"}
    assert (sent["max_tokens"], sent["stream_options"]) == (99, {"include_usage": True})


def test_openai_itself_gets_the_newer_name_for_the_limit():
    sent = body("openai", role=ROLE.model_copy(update={"endpoint": "https://api.openai.com/v1"}))
    assert sent["max_completion_tokens"] == 99 and "max_tokens" not in sent


def test_anthropic_gets_results_at_the_start_of_the_next_user_message():
    sent = body("anthropic", tools=[LOCAL_TOOLS["read_file"].spec])
    assert (sent["system"], sent["temperature"], sent["max_tokens"]) == ("Be brief.", 1, 99) and "seed" not in sent
    assert sent["tools"][0]["input_schema"] == LOCAL_TOOLS["read_file"].spec.parameters
    assert [message["content"] for message in sent["messages"][1:]] == [
        [{"type": "tool_use", "id": "c1", "name": "read_file", "input": {"path": "a"}}],
        [
            {"type": "tool_result", "tool_use_id": "c1", "content": "Error: gone", "is_error": True},
            {"type": "text", "text": "Go on."},
        ],
    ]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_an_empty_system_prompt_is_left_out(provider):
    sent = body(provider, system="")
    assert "system" not in sent and sent.get("messages", sent.get("input"))[0]["role"] == "user"
