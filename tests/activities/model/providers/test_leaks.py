import pytest

from activities.model.providers.leaks import tool_name
from tests.activities.model.providers.wire import calls, delta, read

CALL = '{"name": "read_file", "arguments": {"path": "a.log"}}'
HERMES = f"<tool_call>\n{CALL}\n</tool_call>"
READ = ("read_file", {"path": "a.log"})


WRITE = '{"name": "write_file", "arguments": {"path": "b.txt", "content": "ebb"}}'
GOING = '{"action": "continue", "summary": "Looking at the tides"}'


def said(text, **options):
    return read(delta("stop", content=text), reads=("read_file", "list_files", "pwd"), **options)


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
        '<|tool_call>call:read_file{path:<|"|>a.log<|"|>}<tool_call|>',
        "<start_function_call>call:read_file{path:<escape>a.log<escape>}<end_function_call>",
        "```tool_code\nread_file(path='a.log')\n```",
        "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a.log</arg_value>\n</tool_call>",
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n"
        '```json\n{"path": "a.log"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>',
        '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{"path": "a.log"}<｜tool▁call▁end｜>',
        '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read_file">\n'
        '<｜DSML｜parameter name="path" string="true">a.log'
        "</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>",
        '<|tool_calls_section_begin|><|tool_call_begin|>read_file:3<|tool_call_argument_begin|>{"path": "a.log"}'
        "<|tool_call_end|><|tool_calls_section_end|>",
        f"<|tool_call|>[{CALL}]",
        '<|tool_call_start|>[read_file(path="a.log")]<|tool_call_end|>',
        f"{GOING}\n\n```json\n{CALL}\n```",
        f"Bot: {GOING}\n{CALL}",
        f"{GOING[:-1]}, {CALL[1:]}",
        f'{GOING[:-1]}, "tool_calls": [{CALL}]}}',
        f"{CALL}\nThen I shall know more.",
        f"[{CALL}]",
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
        "Some models write <tool_call> before a call.",
        'An example:\n```json\n{"name": "get_tide", "arguments": {}}\n```\nThat is the format.',
        '{"name": "Ada"}',
        "print(end='')",
        '{"action": "complete", "summary": "It held <function=pwd></function>"}',
        '{"name": "pwd", "age": 3}',
    ],
)
def test_what_is_quoted_or_no_call_stays_text(text):
    reply = said(text)
    assert (reply.calls, reply.text, reply.fault) == ([], text, None)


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


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "read_file", "arguments": {"path": "a.l',
        "<function=write_file><parameter=path>a</parameter><parameter=content>half",
        '<tool_call>{"name": "format_disk", "arguments": {}}</tool_call>',
        "[read_file(path=open('x'))]",
        f"Now I save it.\n{WRITE}",
        f"First:\n{CALL}\n{WRITE}",
        f"I need it.\n```json\n{CALL}\n```\nThen I go on.",
        '{"name": "shell", "arguments": {"command": "ls"}}',
        '{"name": "write_file", "arguments": {"path": "a", "content": "say "hi""}}',
        "<seed:tool_call>read_file a.log</seed:tool_call>",
        "One moment. <|act|>read_file a.log",
        "<read_file>\n<path>a.log</path>\n</read_file>",
        f'{HERMES}\n<tool_call>{{"name": ',
    ],
)
def test_a_call_that_is_not_taken_is_asked_for_again(text):
    reply = said(text)
    assert (reply.calls, reply.fault.kind) == ([], "model")


def test_an_unknown_tool_is_answered_with_the_real_names():
    assert "read_file, write_file" in said('<tool_call>{"name": "grep", "arguments": {}}</tool_call>').fault.message


def test_a_write_beside_a_continue_is_made_and_leaves_nothing_to_imitate():
    reply = said(f"{GOING}\nSaving it.\n```json\n{WRITE}\n```")
    assert (reply.text, calls(reply)) == ("Saving it.", [("write_file", {"path": "b.txt", "content": "ebb"})])


def test_gemmas_arguments_keep_their_types_and_what_is_in_their_strings():
    reply = said('<|tool_call>call:write_file{content:<|"|>a: "}"\n<|"|>,more:{n:[1,true],s:<|"|><|"|>}}<tool_call|>')
    assert calls(reply) == [("write_file", {"content": 'a: "}"\n', "more": {"n": [1, True], "s": ""}})]


def test_under_a_schema_a_call_is_made_and_any_other_move_is_the_answer():
    assert calls(said(WRITE, schema_bound=True))
    other = said(move := '{"name": "finish", "arguments": {}}', schema_bound=True)
    assert (other.text, other.fault) == (move, None)


def test_an_answer_under_a_schema_is_found_in_the_reasoning_field():
    chunk = delta("stop", reasoning_content='{"verdict": "pass"}')
    assert read(chunk, schema_bound=True).text == '{"verdict": "pass"}' and read(chunk).fault


@pytest.mark.parametrize(
    "written", ["pwd<|channel|>commentary", "functions.pwd:0", "<|tool_call|>pwd", "pwd\n</tool_call", "pwd[ARGS]"]
)
def test_a_templates_tokens_are_no_part_of_a_name(written):
    assert tool_name(written, ["pwd"]) == "pwd"
