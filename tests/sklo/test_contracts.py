import json

import pytest

from sklo.contracts.registry import Contract, ContractRegistry
from sklo.errors import RunError

DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def violations(schema, value):
    (contract := Contract("c", {"": schema})).check()
    return contract.violations(value)


@pytest.fixture
def load(tmp_path):
    def write_and_load(**schemas):
        for name, schema in schemas.items():
            (tmp_path / f"{name}.schema.json").write_text(schema if isinstance(schema, str) else json.dumps(schema))
        return ContractRegistry([tmp_path]).load(next(iter(schemas)))

    return write_and_load


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"multipleOf": 0.01}, 19.99, 19.995),
        ({"pattern": "^[a-z$]+$"}, "a$c", "abc\n"),
        ({"pattern": r"^\d[\d.]\D$"}, "12a", "\u0661\u0662a"),
        ({"pattern": r"^(?<word>\p{L}+)$"}, "Žofia", "R2"),
        ({"pattern": "^(a|aa)+$"}, "aaa", "a" * 100 + "!"),
        ({"format": "email"}, "a.b+c@example.com", "@"),
        ({"format": "email"}, '"a b"@[192.0.2.1]', "a b@example.com"),
        ({"format": "email"}, "a@[IPv6:::1]", "a..b@example.com"),
        ({"format": "idn-email"}, "žofia@príklad.example", "žofia@"),
        ({"uniqueItems": True}, [1, True, [0], [False], "1"], [{"a": 1, "b": [2]}, {"b": [2.0], "a": 1}]),
        ({"patternProperties": {r"^\p{L}+$": {"type": "integer"}}}, {"ž": 1, "2": "x"}, {"ž": "x"}),
        ({"patternProperties": {r"^\p{L}+$": True}, "additionalProperties": False}, {"ž": 1}, {"ž\n": 1}),
        ({"allOf": [{"patternProperties": {r"^\p{L}$": True}}], "unevaluatedProperties": False}, {"ž": 1}, {"2": 1}),
        ({"format": "date-time"}, "2031-02-03T04:05:06Z", "yesterday"),
        ({"format": "date"}, "2032-02-29", "2031-02-29"),
        ({"format": "iri"}, "https://example.com/žofia", "no iri"),
        ({"$schema": DRAFT_7, "format": "uuid"}, "123e4567-e89b-12d3-a456-426614174000", "123"),
        ({"$schema": DRAFT_7, "items": [{"type": "integer"}]}, [1, "a"], ["a"]),
        ({"$schema": "http://json-schema.org/draft-04/schema#", "minimum": 1, "exclusiveMinimum": True}, 2, 1),
    ],
)
def test_keywords_mean_what_the_standard_says(schema, good, bad):
    assert not violations(schema, good) and violations(schema, bad)


def test_every_violation_has_a_pointer_and_a_short_message():
    schema = {"required": ["id"], "properties": {"a/b": {"items": {"maxLength": 1}}}}
    found = dict(violations(schema, {"a/b": ["x", "y" * 5000]}))
    assert found[""] == "'id' is a required property" and found["/a~1b/1"].endswith("… is too long")


@pytest.mark.parametrize(
    ("value", "words"),
    [(["a", 1], "nearest: at /1, 1 is not of type 'string'"), (5, "5 is not of type 'string' or 'array'")],
)
def test_among_alternatives_the_one_that_was_meant_is_explained(value, words):
    ((_, message),) = violations({"oneOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}, value)
    assert words in message


@pytest.mark.parametrize("reference", ["price.schema.json", "price", "https://example.com/money"])
def test_a_reference_finds_another_contract_by_file_id_or_address(load, reference):
    price = {"$schema": DRAFT_7, "$id": "https://example.com/money", "multipleOf": 0.01}
    contract = load(order={"properties": {"total": {"$ref": reference}}}, price=price)
    assert not contract.violations({"total": 19.99}) and contract.violations({"total": 0.001})
    assert contract.inlined() == {"properties": {"total": {"multipleOf": 0.01}}}


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ('{"type": "object",}', "line 1"),
        ({"type": "text"}, "no valid schema at /type"),
        ({"pattern": "("}, "no valid schema at /pattern"),
        ({"$schema": "https://example.com/mine"}, "no known draft"),
        ({"items": {"$ref": "#/$defs/gone"}}, "leads to no usable schema"),
        ({"items": {"$ref": "https://example.invalid/far.json"}}, "never fetched"),
    ],
)
def test_a_damaged_contract_is_unavailable_before_any_file_is_checked(load, schema, words):
    with pytest.raises(RunError, match=words) as raised:
        load(broken=schema)
    assert raised.value.code == "completion_contract_unavailable"


def test_keywords_beside_a_reference_are_shown_together_with_its_target(load):
    base = {"required": ["id"], "properties": {"id": {"type": "number", "minimum": 1}, "tag": {"pattern": "^a"}}}
    own = {"required": ["tag"], "properties": {"id": {"type": "integer", "minimum": 0}, "tag": {"pattern": "z$"}}}
    assert load(order={"$ref": "base", **own}, base=base).inlined() == {
        "required": ["id", "tag"],
        "properties": {"id": {"type": "integer", "minimum": 1}, "tag": {"pattern": "^a", "allOf": [{"pattern": "z$"}]}},
    }


def test_an_unknown_id_suggests_the_nearest():
    with pytest.raises(RunError, match=r"Did you mean 'os\.test\.v1'"):
        ContractRegistry().load("os.test.v2")


def test_a_folder_outranks_the_bundled_contracts_however_its_file_was_saved(tmp_path):
    (tmp_path / "os.test.v1.SCHEMA.JSON").write_bytes('{"const": "môj"}\r\n'.encode("utf-16"))
    assert ContractRegistry([tmp_path]).load("os.test.v1").violations("môj") == []
