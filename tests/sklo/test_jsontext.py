import pytest

from sklo import jsontext


@pytest.mark.parametrize("text", ['{"a": 1, "a": 2}', "NaN", "1e999", '"a\nb"', "{} {}", "[" * 200 + "]" * 200])
def test_what_other_parsers_would_read_differently_is_refused(text):
    with pytest.raises(ValueError):
        jsontext.parse(text)


def test_objects_are_found_amid_prose_but_not_inside_a_broken_one():
    assert jsontext.objects_in('Use {braces}: ```json\n{"a": {"b": "}"}}\n``` or {}') == [{"a": {"b": "}"}}, {}]
    assert jsontext.objects_in('{"outer": {"action": "complete"}, "cut') == []


def test_comments_and_trailing_commas_go_but_strings_stay():
    text = '{"url": "http://a/*b*/,]", // why\n "list": [1, /* "2" */], }'
    assert jsontext.parse(jsontext.without_comments(text)) == {"url": "http://a/*b*/,]", "list": [1]}
