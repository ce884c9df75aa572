import json

import pytest

from sklo.evals.oracle import Expectation, in_folder, judge


def is_right(text, **expected):
    content = text if isinstance(text, bytes) else text.encode()
    return not judge([Expectation.model_validate({"path": "a", **expected})], lambda _: content)


@pytest.mark.parametrize(
    ("expected", "found", "right"),
    [
        ({"a": "Zeus 7"}, {"a": " zeus  7\n", "more": 1}, True),
        ({"a": "zeus"}, {"a": "zeus7"}, False),
        ({"a": 300}, {"a": 300.0}, True),
        ({"a": 3}, {"a": "3"}, False),
        ({"a": True}, {"a": 1}, False),
        ({"a": {"b": 1}}, {"a": {}}, False),
        ({"a": 1}, [1], False),
        ([1, 2], [2, 1], False),
        ([1], [1, 1], False),
        (False, False, True),
    ],
)
def test_json(expected, found, right):
    assert is_right(json.dumps(found), json=expected) == right


def test_any_order_finds_a_pairing_if_there_is_one():
    found = json.dumps([{"a": 1, "b": 2}, {"a": 1}])

    assert is_right(found, json=[{"a": 1}, {"b": 2}], any_order=True)
    assert not is_right(found, json=[{"b": 2}, {"b": 2}], any_order=True)


@pytest.mark.parametrize(
    ("phrase", "text", "held"),
    [
        ("offline mode", "An **Offline**? Yes: OFFLINE\nmode.", True),
        ("Ann", "The annual plan", False),
        ("2.7.0", "Get v2.7.0.", True),
        ("2.7", "Get 2.7.1", False),
        ("14", "In 2014, or 3.14", False),
        ("(a)", "see(a)here", True),
    ],
)
def test_a_phrase_counts_only_whole(phrase, text, held):
    assert (is_right(text, contains=phrase), is_right(text, lacks=[phrase])) == (held, not held)


def test_encodings_do_not_matter_but_a_fence_does():
    assert is_right('{"a": "Žilina"}'.encode("utf-16"), json={"a": "žilina"})
    assert not is_right('```json\n{"a": 1}\n```', json={"a": 1})


def test_a_missing_file_and_a_link_out_of_the_folder_are_wrong(tmp_path):
    (tmp_path / "task.toml").write_text("answer")
    (work := tmp_path / "work").mkdir()
    (work / "link").symlink_to(tmp_path / "task.toml")
    oracle = [Expectation(path="link", contains=["answer"]), Expectation(path="absent", lacks=["x"])]

    assert judge(oracle, in_folder(work)) == ["link is missing", "absent is missing"]
