import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklo.history.protocol import AgentTurn, InvalidReply, Verdict, file_content, read_reply

DONE = '{"action": "complete", "summary": "ok"}'


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{DONE}\n```",
        f'I wrote {{"a": 1}} to the file.\n{DONE} Bye.',
        '{"action": " Complete", "summary": "ok", "signal": null, "artifacts": []}',
    ],
)
def test_a_reply_is_found_amid_what_models_put_around_it(text):
    assert read_reply(AgentTurn, text) == AgentTurn(action="complete", summary="ok")


@pytest.mark.parametrize(
    ("kind", "text", "says"),
    [
        (AgentTurn, DONE[:-1], "no complete"),
        (AgentTurn, DONE + '{"action": "fail", "summary": "no"}', "2 different"),
        (AgentTurn, '{"action": "wait", "summary": ""}', 'needs "signal"'),
        (AgentTurn, '{"action": "complete", "summary": "", "signal": "GO"}', '"wait" only'),
        (AgentTurn, '{"action": "continue", "summary": "", "artifacts": ["a"]}', '"complete" only'),
        (AgentTurn, '{"action": "complete", "summary": "", "artifacts": ["/etc/passwd"]}', "inside work_dir"),
        (Verdict, '{"verdict": "fail", "issues": []}', "at least one issue"),
    ],
)
def test_an_invalid_reply_is_explained(kind, text, says):
    with pytest.raises(InvalidReply, match=says):
        read_reply(kind, text)


@given(
    st.lists(st.sampled_from(["{", "}", '"action"', ":", '"wait"', ",", "[", "]", '"memory"', "1", DONE]) | st.text())
)
def test_any_text_is_a_reply_or_an_invalid_one(pieces):
    try:
        assert read_reply(AgentTurn, "".join(pieces)).action
    except InvalidReply as problem:
        assert str(problem)


@pytest.mark.parametrize(
    ("reply", "is_json", "content"),
    [
        ('Here it is:\n```json\n{"a":1}\n```', True, '{\n  "a": 1\n}'),
        ('[{"a": 1}]', True, '[{"a": 1}]'),
        ("```markdown\n# Title\n```", False, "# Title"),
        ("```sh\nls\n```\nand\n```sh\npwd\n```", False, "```sh\nls\n```\nand\n```sh\npwd\n```"),
        ('{"text": "Devin"}', False, "Devin"),
        ('Send {"text": "hi"} to it.', False, 'Send {"text": "hi"} to it.'),
    ],
)
def test_a_files_content_loses_only_its_wrapping(reply, is_json, content):
    assert file_content(reply, is_json=is_json) == content
