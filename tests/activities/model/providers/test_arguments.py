import json

import pytest

from activities.model.providers.arguments import read_arguments
from sklo.history.messages import ToolSpec

KINDS = {"path": "string", "content": "string", "limit": "integer", "ratio": "number", "force": "boolean"}
TOOL = ToolSpec(
    name="tool",
    description="",
    parameters={
        "type": "object",
        "properties": {name: {"type": kind} for name, kind in KINDS.items()}
        | {"lines": {"anyOf": [{"type": "array", "items": {"type": "integer"}}, {"type": "null"}]}},
    },
)


@pytest.mark.parametrize(
    ("raw", "value"),
    [
        (" ", {}),
        ("null", {}),
        (json.dumps('{"path": "a"}'), {"path": "a"}),
        (
            '{"path": "17", "limit": "17", "ratio": "0.5", "force": "False"}',
            {"path": "17", "limit": 17, "ratio": 0.5, "force": False},
        ),
        ('{"lines": "[1, \\"2\\"]"}', {"lines": [1, 2]}),
        ('{"path": 2031}', {"path": "2031"}),
        ('{"content": {"ok": true}}', {"content": '{\n  "ok": true\n}\n'}),
        ('{"limit": null, "lines": null}', {"lines": None}),
    ],
)
def test_arguments_are_fitted_to_the_schema_with_a_note(raw, value):
    arguments = read_arguments(raw, TOOL)
    assert (arguments.value, arguments.problem) == (value, None) and arguments.notes


def test_arguments_that_fit_are_left_alone():
    arguments = read_arguments('{"content": "{\\"a\\": 1}", "limit": 3}', TOOL)
    assert (arguments.value, arguments.notes) == ({"content": '{"a": 1}', "limit": 3}, [])


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        ('{"path": "a", "content": "half', "cut off"),
        ('{"path": "a"}{"path": "b"}', "more than one"),
        ('["a"]', "must be a JSON object"),
        ('{"limit": "many"}', "/limit"),
        ('{"limit": "1.5"}', "/limit"),
        ('{"file": "a"}', "'file' was unexpected"),
        ('{"ratio": NaN}', "NaN"),
        pytest.param("[" * 5000, "nested", id="deep"),
    ],
)
def test_nothing_is_guessed(raw, words):
    assert words in read_arguments(raw, TOOL).problem
