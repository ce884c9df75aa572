"""Drafting on real files, with the model's answers given by a function."""

import json

import pytest

from activities.inquiries.drafting import drafting
from activities.inquiries.drafting.job import Doubt, Job
from activities.inquiries.excerpts import read_sources
from activities.inquiries.inquiry import Answer
from activities.tools.workspace import Workspace
from sklo.config import Artifact, RunConfig
from sklo.history.grounding import Violation
from sklo.history.inquiries import DraftRequest

SALES = "shop;state;amount\nAvon;closed;1 200,50\nBrae;open;950\nCray;open;10 400\n"


def one_field(kind):
    return {"type": "object", "properties": {"x": {"type": kind}}, "required": ["x"]}


@pytest.fixture
def draft(tmp_path):
    def run(files, model, schema=None, path="out.json", rules=None, **request):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        workspace = Workspace(RunConfig(goal="Find it.", work_dir=str(tmp_path)), list(files))
        artifact = Artifact(path=path, contract="c" if schema else None, **(rules or {}))

        def ask(prompt):
            run.asked.append(prompt)
            return Answer(reply if isinstance(reply := model(prompt), str) else json.dumps(reply))

        asked = DraftRequest(setup="", room_chars=8000, sources=tuple(files), artifact=artifact, **request)
        return drafting.draft(Job(asked, "Find it.", schema, workspace, read_sources(workspace, list(files)), ask))

    run.asked = []
    return run


def querying(by_eye, *queries):
    queries = list(queries)
    return lambda prompt: queries.pop(0) if "a query" in prompt.about else {"x": by_eye}


def where(column, test, value):
    return [{"column": column, "test": test, "value": value}]


@pytest.mark.parametrize(
    ("query", "kind", "expected"),
    [
        ({"where": [], "take": "sum", "of": "amount"}, "number", 12550.5),
        ({"where": where("state", "=", "open"), "take": "count", "of": "shop"}, "integer", 2),
        ({"where": where("state", "!=", "closed"), "take": "highest", "by": "amount", "of": "shop"}, "string", "Cray"),
        ({"where": where("shop", "=", "Avon"), "take": "next", "of": "shop"}, "string", "Brae"),
        ({"where": where("shop", "lacks", "' or 1=1 --"), "take": "most frequent", "of": "state"}, "string", "open"),
        (
            {"where": where("shop", "=", "Avon") + where("shop", "=", "Brae"), "take": "count", "of": "shop"},
            "integer",
            2,
        ),
    ],
)
def test_a_table_is_queried_and_not_read_by_eye(draft, query, kind, expected):
    model = querying("Avon" if kind == "string" else 7, query, query)
    assert json.loads(draft({"sales.csv": SALES}, model, one_field(kind))) == {"x": expected}


def test_queries_that_disagree_leave_the_value_in_doubt(draft):
    queries = [{"where": where("amount", ">", bound), "take": "count", "of": "shop"} for bound in (0, 1000, 5000)]
    found = draft({"sales.csv": SALES}, querying(3, *queries), one_field("integer"))

    assert isinstance(found, Doubt) and "(3, 2, 1)" in found.reason
    assert "It keeps 2 rows" in draft.asked[-1].text


def test_a_third_query_that_repeats_the_second_does_not_outvote_the_first(draft):
    first, second = ({"where": where("amount", ">", bound), "take": "count", "of": "shop"} for bound in (0, 1000))
    assert isinstance(draft({"sales.csv": SALES}, querying(2, first, second, second), one_field("integer")), Doubt)


def test_of_two_rows_that_tie_neither_is_the_highest(draft):
    query = {"where": [], "take": "highest", "by": "points", "of": "team"}
    model = querying("C", query, query, {**query, "take": "lowest"})
    found = draft({"t.csv": "team,points\nA,9\nB,9\nC,4\nD,1\n"}, model, one_field("string"))
    assert isinstance(found, Doubt) and '(null, null, "D")' in found.reason


def test_a_query_may_filter_only_by_what_the_task_names_and_give_only_the_wanted_sort(draft):
    query = {"where": where("shop", "=", "Brae"), "take": "value", "of": "state"}
    draft({"sales.csv": SALES}, querying("open", query, query), one_field("string"), said=("Is Brae open?",))

    offered = json.dumps(draft.asked[1].schema)
    assert "Brae" in offered and "Cray" not in offered and "count" not in offered


def test_a_sentence_gives_way_to_the_value_where_the_task_wants_only_that(draft):
    query = {"where": [], "take": "lowest", "by": "amount", "of": "shop"}

    def model(prompt):
        if "only a single" in prompt.text:
            return "yes"
        return query if "a query" in prompt.about else {"text": "The smallest one is Avon.", "answer": "Avon"}

    assert draft({"sales.csv": SALES}, model, path="out.txt") == "Brae"


def test_a_run_off_shows_the_line_that_ties_the_tasks_code_to_a_record(draft):
    log = "S-1 card=RF-11\nS-2 card=RF-22\nS-1 ended kwh=47\nS-2 ended kwh=9\n"

    def model(prompt):
        if prompt.schema:
            return {"x": 47, "answer": 9}
        return "It is 9." if "S-2 card=RF-22" in prompt.text else "It is 47."

    assert json.loads(draft({"a.log": log}, model, one_field("integer"), said=("Card RF-22.",))) == {"x": 9}
    assert any("in words" in prompt.about and "RF-11" not in prompt.text for prompt in draft.asked)


@pytest.mark.parametrize(("when", "expected"), [("09:00:0{} ", "J-2"), ("", None)])
def test_of_differing_answers_the_one_in_the_same_event_as_the_other_values_is_taken(draft, when, expected):
    rows = ("J-1 by ana done", "J-2 by eva lost", "J-3 by eva done")
    log = "".join(f"{when.format(at)}{row}\n" for at, row in enumerate(rows))
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in ("job", "user", "state")}}

    def model(prompt):
        if prompt.about == "out.json":
            return {"job": "J-1", "user": "eva", "state": "lost"}
        if not prompt.schema:
            return "It is J-2, which eva lost."
        return {"answer": "J-3" if "J-3" in prompt.text else "J-2"}

    found = draft({"a.log": log}, model, schema)
    assert json.loads(found)["job"] == expected if expected else isinstance(found, Doubt)


def test_a_value_given_alone_is_borne_out_by_the_sentence_that_holds_it(draft):
    def model(prompt):
        if not prompt.schema:
            return "Eva is on duty on Friday."
        return {"x": "nobody", "answer": "Eva" if "Monday" in prompt.text else "Friday"}

    assert json.loads(draft({"a.txt": "Monday: Ana\nFriday: Eva\n"}, model, one_field("string"))) == {"x": "Eva"}


def test_a_time_is_taken_whole_from_a_sentence(draft):
    def model(prompt):
        answer = "09:00" if prompt.text.startswith("It stopped") else "09:00:07"
        return {"x": "09:00:59", "answer": answer} if prompt.schema else "It stopped at 09:00:07."

    assert json.loads(draft({"a.log": "09:00:07 stopped\n"}, model, one_field("string"))) == {"x": "09:00:07"}


def test_a_first_answer_that_only_the_task_holds_gets_a_run_off_too(draft):
    def model(prompt):
        return {"x": "Friday's", "answer": "Eva"} if prompt.schema else "It is Eva."

    found = draft({"a.txt": "Mon: Ana\nFri: Eva\n"}, model, one_field("string"), said=("Friday's duty.",))
    assert json.loads(found) == {"x": "Eva"}


def test_the_model_is_told_the_format_that_a_server_will_force_on_it(draft):
    schema = {"type": "object", "properties": {"x": {"type": "string", "format": "date"}}}
    draft({"a.txt": "Issued 4 March 2026\n"}, lambda _: {"x": "2026-03-04", "answer": "2026-03-04"}, schema)
    assert all("as YYYY-MM-DD" in prompt.text for prompt in draft.asked if prompt.schema)


def counting(by_eye, words, counts, states="no"):
    def model(prompt):
        if "one line" in prompt.about:
            return "yes" if counts in prompt.text.rpartition("Line:")[2] else "no"
        if "Is it found by counting" in prompt.text or "only a single" in prompt.text:
            return "yes"
        if "Does this line itself" in prompt.text:
            return states
        return {"has": [words]} if "To count" in prompt.text else {"x": by_eye, "answer": by_eye}

    return model


def test_the_runtime_counts_the_lines_that_two_ways_of_asking_pick(draft):
    files = {"t.txt": "a ok\nb zlyhal\nc zlyhal\nd ok\ne zlyhal\n"}
    assert json.loads(draft(files, counting(2, "zlyhal", "zlyhal"), one_field("integer"))) == {"x": 3}
    assert isinstance(draft(files, counting(2, "zlyhal", "ok"), one_field("integer")), Doubt)
    assert json.loads(draft(files, counting(3, "zlyhal", "ok"), one_field("integer"))) == {"x": 3}


def test_a_line_that_the_model_misses_one_by_one_is_still_counted(draft):
    files = {"t.md": "- [ ] red tape\n- [x] pens\n- [ ] red ink\n- [x] bags\n- [ ] cups\n"}
    files["t.md"] += "- [ ] red lamp\n"
    picks = ("tape", "ink", "cups")

    def model(prompt):
        if "one line" in prompt.about:
            return "yes" if prompt.text.endswith(picks) else "no"
        return counting(2, "[ ]", "")(prompt)

    assert json.loads(draft(files, model, one_field("integer"))) == {"x": 4}


@pytest.mark.parametrize(("path", "schema"), [("out.json", one_field("integer")), ("out.txt", None)])
def test_a_long_log_is_counted_from_a_sample_and_never_by_eye(draft, path, schema):
    files = {"a.log": "".join(f"{n} invoice {'paid' if n % 3 else 'unpaid'} in full\n" for n in range(3000))}
    found = draft(files, counting(1, "paid", " paid"), schema, path)

    assert json.loads(found) in (2000, {"x": 2000})
    assert sum(len(prompt.text) for prompt in draft.asked) < 3000
    assert isinstance(draft(files, counting(1, "", " paid"), schema, path), Doubt)


@pytest.mark.parametrize(
    ("by_eye", "words", "expected"),
    [("10.0.0.1", "denied", "10.0.0.2"), ("eva", "denied", "ana"), ("eva", "x", None)],
)
def test_the_runtime_finds_the_most_frequent_value_among_the_lines_that_count(draft, by_eye, words, expected):
    eva, ana = "user=eva from 10.0.0.1\n", "user=ana from 10.0.0.2\n"

    def model(prompt):
        if "occurs most often" in prompt.text:
            return "yes"
        return counting(by_eye, words, "denied")(prompt)

    found = draft(
        {"a.log": f"served {eva}" * 5 + f"denied {eva}" * 2 + f"denied {ana}" * 3}, model, one_field("string")
    )
    assert isinstance(found, Doubt) if expected is None else json.loads(found) == {"x": expected}


@pytest.mark.parametrize("guests", [2, 14])
def test_a_count_of_lines_never_overrules_a_number_that_the_text_states(draft, guests):
    files = {"mail.txt": f"Hello,\nwe will be {guests} guests\non Friday.\nThank you.\n"}
    assert json.loads(draft(files, counting(guests, "guests", "guests", "yes"), one_field("integer"))) == {"x": guests}


def test_a_code_that_the_inputs_do_not_hold_is_in_doubt_however_often_it_is_given(draft):
    found = draft({"a.txt": "Order SO-2141.\n"}, lambda _: {"x": "SO-2114", "answer": "SO-2114"}, one_field("string"))
    assert isinstance(found, Doubt)


def test_a_long_input_is_searched_for_what_the_task_names(draft):
    files = {"hosts.txt": "".join(f"host-{n} rack {n % 9}\n" for n in range(900))}
    found = draft(files, lambda _: {"x": 500, "answer": 500}, one_field("integer"), said=("Only host-500.",))
    assert json.loads(found) == {"x": 500} and "host-499" not in draft.asked[0].text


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
    [("It rained (a.txt:1).", "- `The roof leaks.` (a.txt:1).\n\n- One"), ("Two (a.txt:1).", "- One (a.txt:1).\n")],
)
def test_a_statement_refused_again_gives_way_to_its_line_or_to_nothing(draft, tmp_path, refused, expected):
    (tmp_path / "out.md").write_text("- It rained (a.txt:1).\n\n- One (a.txt:1).\n- Two (a.txt:1).\n")
    objection = Violation(artifact="out.md", assertion="validator", message="No.", statement=refused)
    again = {"objections": (objection,), "rewrites": 1}
    text = draft({"a.txt": "The roof leaks.\n"}, None, path="out.md", rules={"cites_evidence": True}, **again)
    assert expected in text and refused not in text


def test_only_the_refused_value_of_a_structure_is_asked_for_again(draft, tmp_path):
    (tmp_path / "out.yaml").write_text("- total: 4\n- total: -1\n")
    rows = {"type": "array", "items": {"type": "object", "properties": {"total": {"type": "integer", "minimum": 0}}}}
    objection = Violation(artifact="out.yaml", assertion="contract", pointer="/1/total", message="Too small.")
    text = draft({"a.txt": "4 and 1\n"}, lambda _: {"value": 1}, rows, "out.yaml", objections=(objection,))

    assert text == "- total: 4\n- total: 1\n"
    assert [prompt.schema["properties"]["value"]["minimum"] for prompt in draft.asked] == [0]


def test_a_text_that_lacks_a_value_which_the_model_listed_is_asked_for_again(draft):
    def model(prompt):
        number = " It is OD-44." if "must have OD-44" in prompt.text else ""
        return {"values": ["OD-44", "made up"], "text": f"The water is off today.{number}"}

    assert draft({"a.txt": "No water today, notice OD-44.\n"}, model, path="out.md").endswith("It is OD-44.")
