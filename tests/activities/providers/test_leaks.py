import pytest

from tests.activities.providers.wire import calls, delta, read

CALL = '{"name": "read_file", "arguments": {"path": "a.log"}}'
HERMES = f"<tool_call>\n{CALL}\n</tool_call>"
READ = ("read_file", {"path": "a.log"})


def said(text):
    return read(delta("stop", content=text))


@pytest.mark.parametrize(
    "text",
    [
        HERMES,
        f"<tool_call>{CALL}",
        f"<tool_call>[{CALL}]</tool_call>",
        "<tool_call>\n<function=read_file>\n<parameter=path>\na.log\n</parameter>\n</function>\n</tool_call>",
        f"[TOOL_CALLS] [{CALL}]",
        '[TOOL_CALLS]read_file[ARGS]{"path": "a.log"}',
        '<|python_tag|>{"name": "read_file", "parameters": {"path": "a.log"}}<|eom_id|>',
        '<function=read_file>{"path": "a.log"}</function>',
        "[read_file(path='a.log')]<|eot_id|>",
        '<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{"path": "a.log"}<|call|>',
        "<|channel|>analysis<|message|>Look.<|end|><|start|>assistant to=functions.read_file<|channel|>commentary json"
        '<|message|>{"path": "a.log"}',
        f"[TOOL_REQUEST]{CALL}[END_TOOL_REQUEST]",
        CALL,
        f"```json\n{CALL}\n```",
        f"<think>I need the file.</think>\n{HERMES}",
    ],
)
def test_a_call_in_the_text_is_recovered_and_noted(text):
    reply = said(text)
    assert (calls(reply), reply.text) == ([READ], "")
    assert "recovered" in reply.calls[0].notes[0]


@pytest.mark.parametrize(
    "text", [f"{HERMES}\n{HERMES}", f"<|python_tag|>{CALL}; {CALL}", f"[TOOL_CALLS][{CALL},{CALL}]"]
)
def test_several_calls_are_all_recovered(text):
    assert calls(said(text)) == [READ, READ]


def test_the_words_before_a_call_stay_as_text():
    reply = said(f"I will read it first.\n{HERMES}")
    assert (reply.text, calls(reply)) == ("I will read it first.", [READ])


@pytest.mark.parametrize(
    "text",
    [
        f"A call looks like this:\n```\n{HERMES}\n```\nI made none.",
        f"I could write `<tool_call>{CALL}</tool_call>`",
        f"Models write <tool_call>{CALL}</tool_call> to read.",
        f"The log says:\n> <tool_call>{CALL}</tool_call>",
        f"{CALL}\nThat is the format.",
        '{"action": "complete", "summary": "It held <function=pwd></function>"}',
        '<tool_call>{"name": "read_file", "arguments": {"path": "a.l',
        "<function=write_file><parameter=path>a</parameter><parameter=content>half",
        '<tool_call>{"name": "format_disk", "arguments": {}}</tool_call>',
        '{"name": "pwd", "age": 3}',
        "[read_file(path=open('x'))]",
    ],
)
def test_what_is_quoted_cut_off_or_not_offered_stays_text(text):
    reply = said(text)
    assert (reply.calls, reply.text) == ([], text)


@pytest.mark.parametrize(
    "text",
    [
        f"<think>{HERMES}</think>Yes.",
        f"{HERMES}</think>\n\nYes.",
        f'He said "go. {HERMES}</think>Yes.',
        f"[THINK]{HERMES}[/THINK]Yes.",
        f"<think>One.</think>Yes.\n<think>\n{HERMES}\n</think>",
        f"Yes.\n<think>\n{HERMES}",
        f"<|channel|>analysis<|message|>{HERMES}<|end|>"
        "<|start|>assistant<|channel|>final <|constrain|>json<|message|>Yes.",
    ],
)
def test_reasoning_is_kept_apart_and_never_yields_a_call(text):
    reply = said(text)
    assert (reply.text.strip(), reply.calls) == ("Yes.", [])
    assert "read_file" in reply.reasoning and reply.notes


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "write_file", "arguments": {"content": "a </think> b"}}</tool_call>',
        "<function=write_file>\n<parameter=content>\na </think> b\n</parameter>\n</function>",
    ],
)
def test_a_reasoning_tag_inside_an_argument_is_content(text):
    assert calls(said(text)) == [("write_file", {"content": "a </think> b"})]
