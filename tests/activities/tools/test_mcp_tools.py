import re

import pytest

from activities.model.providers.fields import Fields
from activities.tools.mcp.translation import as_output, translate
from sklo.jsontext import compact


def offered(schema, name="tool", taken=()):
    return translate("lab", Fields({"name": name, "inputSchema": schema}), taken)


def test_names_become_legal_and_stay_distinct():
    names = []
    for name in ("files.read", "files/read", "x" * 80 + "a", "x" * 80 + "b", "čítaj"):
        spec = offered({}, name, names)
        assert re.fullmatch("[A-Za-z0-9_-]{1,64}", spec.name) and spec.remote_name == name
        names.append(spec.name)
    assert names[0] == "lab__files_read" and len(set(names)) == 5


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        ({"$ref": "#/$defs/Page[User]"}, {"type": "integer"}),
        ({"allOf": [{"$ref": "#/$defs/Page[User]"}], "description": "d"}, {"type": "integer", "description": "d"}),
        ({"oneOf": [{"const": 1}, {"const": 2}]}, {"anyOf": [{"enum": [1]}, {"enum": [2]}]}),
        ({"type": ["object", "null"]}, {"type": ["object", "null"], "properties": {}}),
        ({"type": "array"}, {"type": "array", "items": {}}),
        ({"$ref": "#"}, {}),
    ],
)
def test_a_schema_is_rewritten_in_what_every_provider_takes(given, plain):
    schema = {"type": "object", "properties": {"a": given}, "$defs": {"Page[User]": {"type": "integer"}}}
    spec = offered(schema)
    assert spec.parameters == {"type": "object", "properties": {"a": plain}, "required": []}
    assert spec.remote_schema == schema


def test_definitions_that_all_refer_to_each_other_stay_a_sane_size():
    every = {f"p{n}": {"$ref": f"#/$defs/d{n}"} for n in range(12)}
    definitions = {f"d{n}": {"type": "object", "properties": {k: dict(v) for k, v in every.items()}} for n in range(12)}
    assert len(compact(offered({"properties": every, "$defs": definitions}).parameters)) < 300_000


def test_only_a_tool_marked_read_only_changes_nothing():
    marks = [None, {}, {"readOnlyHint": "false"}, {"readOnlyHint": True}]
    specs = [translate("lab", Fields({"name": "t", "annotations": mark}), ()) for mark in marks]
    assert [spec.changes for spec in specs] == [True, True, True, False]


def test_a_long_result_is_cut_with_a_note():
    result = {"content": [{"type": "text", "text": "word " * 1000}], "structuredContent": {"n": 1}}
    text = as_output(Fields(result), 500).text
    assert len(text) < 600 and text.endswith("Ask the tool for a smaller part.]")
    assert as_output(Fields(result | {"content": [{"type": "text", "text": ""}]}), 500).text == '{"n":1}'


@pytest.mark.parametrize(
    ("texts", "structured", "added"),
    [
        (["Found 2 rooms."], {"rooms": ["a", "b"]}, '\n{"rooms":["a","b"]}'),
        (['{\n "n": 1\n}'], {"n": 1}, ""),
        (["42"], {"result": "42"}, ""),
        (["1", "2"], {"result": [1, 2]}, ""),
    ],
)
def test_structured_content_is_passed_on_unless_the_text_holds_it(texts, structured, added):
    result = {"content": [{"type": "text", "text": text} for text in texts], "structuredContent": structured}
    assert as_output(Fields(result), 500).text == "\n".join(texts) + added
