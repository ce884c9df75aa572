"""Drafting texts, with the model's answers given by a function."""

import pytest

from activities.inquiries.drafting.documents import UNSUPPORTED
from sklo.history.grounding import Violation
from tests.small_model import reading


def test_every_part_of_a_long_log_is_shown_before_a_document_is_written(draft):
    log = "".join(f"2026-01-05 10:{n // 60:02}:{n % 60:02} visit by user_{n}\n" for n in range(300))

    def model(prompt):
        if prompt.about.startswith("part"):
            return {"lines": [1]}
        return "Someone came."

    text = draft({"a.log": log}, model, path="out.md", rules={"cites_evidence": True})
    shown = "".join(prompt.text for prompt in draft.asked if prompt.about.startswith("part"))
    assert all(f"user_{n}\n" in shown for n in range(300)) and "10:00:00: Someone came (a.log:1)." in text


@pytest.mark.parametrize(
    ("refused", "expected"),
    [("It rained (a.txt:1).", f"- {UNSUPPORTED}\n\n- One"), ("Two (a.txt:1).", "- One (a.txt:1).\n")],
)
def test_a_statement_refused_again_is_left_out_and_never_padded(draft, tmp_path, refused, expected):
    (tmp_path / "out.md").write_text("- It rained (a.txt:1).\n\n- One (a.txt:1).\n- Two (a.txt:1).\n")
    objection = Violation(artifact="out.md", assertion="validator", message="No.", statement=refused)
    again = {"objections": (objection,), "rewrites": 1}
    text = draft({"a.txt": "The roof leaks.\n"}, None, path="out.md", rules={"cites_evidence": True}, **again)
    assert expected in text and refused not in text


def test_a_text_that_lacks_a_value_which_the_model_listed_is_asked_for_again(draft):
    def model(prompt):
        number = " It is OD-44." if "OD-44" in prompt.text.rpartition("\n")[2] else ""
        facts = [{"what": "the notice", "value": value} for value in ("OD-44", "made up")]
        return {"facts": facts, "text": f"The water is off today.{number}"}

    assert draft({"a.txt": "No water today, notice OD-44.\n"}, model, path="out.md").endswith("It is OD-44.")


@pytest.mark.parametrize(
    ("text", "picked", "reason"),
    [
        ("Please come in by gate 12.", "12", None),
        ("Please come in by gate 12.", "14", "for the gate it gives 12, and the model also says 14"),
        ("Please come in by the gate.", "12", "it lacks 12, which the model itself lists as wanted"),
    ],
)
def test_the_values_of_a_short_text_are_settled_as_fields_are(draft, text, picked, reason):
    answer = reading({}, pick=[picked], short_text={"facts": [{"what": "the gate", "value": "12"}], "text": text})
    draft({"a.txt": "Vans: gate 12\nDogs: gate 14\n"}, lambda prompt: answer(prompt.kind, prompt.text), path="out.md")
    assert draft.doubts.get("") == reason


@pytest.mark.parametrize("invented", ["OD-45", "17"])
def test_a_text_that_keeps_a_value_from_nowhere_is_in_doubt(draft, invented):
    model = {"facts": [], "text": f"The water is off, see {invented} for more."}
    draft({"a.txt": "No water today, notice OD-44.\n"}, lambda _: model, path="out.md")
    assert draft.doubts == {"": f"the inputs don't hold {invented}"}
