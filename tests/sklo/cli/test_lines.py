import pytest

from sklo.cli.lines import describe_violation
from sklo.history.grounding import Violation


@pytest.mark.parametrize(
    ("artifact", "pointer", "line"),
    [("a.json", "/sku", "a.json /sku: is wrong"), ("a.json", "", "a.json: is wrong"), ("", "", "is wrong")],
)
def test_a_violation_is_led_by_its_place_if_it_has_one(artifact, pointer, line):
    violation = Violation(artifact=artifact, assertion="check", pointer=pointer, message="is\nwrong")
    assert describe_violation(violation, 200) == line
