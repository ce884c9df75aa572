"""Values on real files: each is sure and has its source, or is in doubt."""

import json
import re

import pytest

from activities.inquiries.inquiry import Answer
from activities.inquiries.settling import Reading, settle
from sklo.history.grounding import Violation
from sklo.history.review import Candidate
from sklo.history.rounds import Odds
from tests.small_model import letter_of, reading

TEXT, NUMBER, INTEGER, DATE = (
    {"type": "string"},
    {"type": "number"},
    {"type": "integer"},
    {"type": "string", "format": "date"},
)
BILL = "Alder Mill\nInvoice KX-4471 of 24/09/2031 at 10:15\nNet 100.00\nTax 20.00\nTotal 120.00 EUR\n"
SALES = "shop;state;amount\nAvon;closed;1 200,50\nBrae;open;950\nCray;open;10 400\n"


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


def model(whole, **replies):
    answer = reading(whole, **replies)
    return lambda prompt: answer(prompt.kind, prompt.text)


def said(*answers):
    return [Reading(Candidate(value=value, reader=reader, probability=p)) for value, reader, p in answers]


@pytest.mark.parametrize(
    ("answers", "is_sure"),
    [
        ([(1, "pick", 1)], False),
        ([(1, "whole", None), (1.0, "pick", None)], True),
        ([(1, "whole", None), (2, "pick", None), (2, "words", None)], False),
        ([(1, "whole", 1), (1, "pick", 0.95)], True),
        ([(1, "whole", 1), (1, "pick", 0.55), (2, "pick", 0.45)], False),
        ([(1, "whole", 0.1), (2, "pick", 0.99), (2, "words", None)], True),
        ([(1, "whole", 0.6), (1, "pick", 0.8), (1, "words", 0.6)], False),
    ],
)
def test_a_value_needs_two_readers_and_little_against_it(answers, is_sure):
    assert (settle(said(*answers)).doubt is None) == is_sure


def test_each_value_has_its_source_and_every_request_begins_alike(draft):
    whole = {"firm": "Alder Mill", "number": "KX-4471", "issued": "2031-09-24", "total": 120}
    pointed = iter(["Alder Mill", "KX-4471", "24/09/2031", "120.00"])
    script = model(whole, pick=lambda prompt: letter_of(prompt, [next(pointed)]))
    content = draft(
        {"a.txt": BILL}, script, record(firm=TEXT, number=TEXT, issued=DATE, total=NUMBER), validator=script
    )

    assert (json.loads(content), draft.doubts) == (whole, {})
    assert [(slot.recorded.source.line, slot.validated) for slot in draft.slots.values()] == [
        (n, True) for n in (1, 2, 2, 5)
    ]
    assert len({(prompt.system, prompt.text.partition("EUR")[0]) for prompt in draft.asked}) == 1
    assert "YYYY-MM-DD" in draft.asked[0].text


@pytest.mark.parametrize(
    ("text", "field", "value", "reason"),
    [
        ("Total 120 EUR", NUMBER, 999, "don't hold"),
        ("Total 120 EUR", NUMBER, -120, "don't hold"),
        ("Gesamt: 4 615,20 EUR", NUMBER, 4, "don't hold"),
        ("Total 38.90", NUMBER, 38, "don't hold"),
        ("Total 38.90", TEXT, "38", "don't hold"),
        ("Order SO-2141.", TEXT, "SO-2114", "don't hold"),
        ("One crate left.", TEXT, "Swift Freight", "don't hold"),
        ("One crate left.", {"type": ["number", "null"]}, 250, "don't hold"),
        ("Ordered 24/09/2031, shipped 03/10/2031", DATE, "2031-03-10", "differ"),
        ("Shipped 03/10/2031", DATE, "2031-10-03", "nothing shows how 03/10/2031"),
        ("FAKTÚRA č. 2026-0088", TEXT, "FAKTÚRA č. 2026-0088", "2026-0088 alone"),
        ("Diesel at 1.234 EUR/l", NUMBER, 1234, "nothing shows how 1.234"),
        ("Weight 1.234 kg", NUMBER, 1234, "nothing shows how 1.234"),
    ],
)
def test_no_agreement_gets_a_value_past_the_hard_rules(draft, text, field, value, reason):
    draft({"a.txt": text}, lambda prompt: {"x": value} if prompt.schema else f"It is {value}.", record(x=field))
    assert reason in draft.doubts["/x"]


@pytest.mark.parametrize(
    ("text", "field", "value", "written"),
    [
        ("Gesamt: 4 615,20 EUR", NUMBER, 4615.2, "4 615,20"),
        ("您的订单KX-4471已经发货。", TEXT, "KX-4471", "KX-4471"),
        ("The deposit is £2,340.", NUMBER, 2340, "2,340"),
        ("Pošlite dve palety.", INTEGER, 2, "dve"),
        ("Card 89421030000123456789.", INTEGER, 89421030000123456789, "89421030000123456789"),
        ("Ordered 24/09/2031, shipped 03/10/2031", DATE, "2031-10-03", "03/10/2031"),
        ("Shipped 03/10/2031", TEXT, "03/10/2031", "03/10/2031"),
        ("Sent by Swift\nFreight today.", TEXT, "Swift Freight", "Swift Freight"),
    ],
)
def test_a_value_is_found_however_the_text_spells_it(draft, text, field, value, written):
    content = draft({"a.txt": text}, model({"x": value}, pick=[written]), record(x=field))
    assert (json.loads(content), draft.doubts, draft.slots["/x"].recorded.source.written) == ({"x": value}, {}, written)


def test_a_doubt_keeps_the_sound_values_and_offers_each_readers_candidate(draft):
    script = model({"firm": "Alder Mill", "total": 100, "note": None}, pick=["Alder Mill", "120.00"])
    draft({"a.txt": BILL}, script, record(firm=TEXT, total=NUMBER, note={"type": ["string", "null"], "pattern": "^N"}))

    assert draft.doubts == {"/total": "the model's answers differ"}
    assert {(one.value, one.source.line) for one in draft.slots["/total"].settled.candidates} == {(100, 3), (120, 5)}


def test_a_pick_keeps_the_first_answers_spelling_of_the_same_time(draft):
    draft({"a.txt": "Out at 7:45\nBack at 9:10\n"}, model({"x": "07:45"}, pick=["7:45"]), record(x=TEXT))
    assert (draft.slots["/x"].value, draft.doubts) == ("07:45", {})


def test_a_pick_that_takes_more_words_than_the_first_answer_is_another_value(draft):
    text = "memory is low\nkilled indexer\n"
    draft({"a.txt": text}, model({"x": "indexer"}, pick=["killed indexer"]), record(x=TEXT))
    assert draft.doubts == {"/x": "the model's answers differ"}


@pytest.mark.parametrize(("unsure", "doubts"), [("4471", ["/x"]), ("KX", ["/x"]), ('"}', []), ("/B", [])])
def test_a_first_answer_that_hesitates_between_rivals_is_in_doubt_however_it_is_borne_out(draft, unsure, doubts):
    whole, rest = '{"x": "KX-4471/B"}', model({"x": "KX-4471/B"}, words="It is KX-4471/B.")
    at = whole.index(unsure)
    first = Answer(whole, odds=Odds(first={"{": 1}, unsure=((at, at + len(unsure), 0.7),)))
    files = {"a.txt": "Order KX-4471/B\nReplaces KX-4470/A\n"}
    draft(files, lambda prompt: first if prompt.kind == "whole" else rest(prompt), record(x=TEXT))
    assert list(draft.doubts) == doubts


@pytest.mark.parametrize(
    ("no", "words", "doubts"), [(0.55, "It is 120.", []), (0.55, "It is 100.", ["/x"]), (0.9, "It is 120.", ["/x"])]
)
def test_a_validator_that_refuses_by_a_hair_is_asked_for_the_value(draft, no, words, doubts):
    refusal, rest = Answer("No", odds=Odds(first={"No": no}, unsure=((0, 2, no),))), model({"x": 120}, words=words)
    script = model({"x": 120}, pick=["120.00"])
    draft({"a.txt": BILL}, script, record(x=NUMBER), validator=lambda p: refusal if p.kind == "confirm" else rest(p))
    assert list(draft.doubts) == doubts


@pytest.mark.parametrize(("validators", "doubts"), [("no", []), ("yes", ["/x"])])
def test_a_validator_answers_a_yes_or_no_field_itself(draft, validators, doubts):
    worker, validator = (model({"x": False}, pick=[word]) for word in ("no", validators))
    draft({"a.txt": "Nobody was hurt."}, worker, record(x={"type": "boolean"}), validator=validator)
    assert list(draft.doubts) == doubts


def test_a_name_whose_parts_stand_apart_is_never_cut_to_one_of_them(draft):
    def script(prompt):
        reply = model({"x": "Ada Quill"}, pick=["Ada"], words="It is Ada.")(prompt)
        return Answer(reply, odds=Odds(first={reply: 1}))

    draft({"a.txt": "First name: Ada\nSurname: Quill\n"}, script, record(x=TEXT))
    assert "only a part" in draft.doubts["/x"]


def test_a_time_is_never_offered_for_a_date(draft):
    draft({"a.txt": BILL}, model({"x": "24/09/2031 at 10:15"}, pick=["24/09/2031"]), record(x=TEXT))
    assert "10:15" not in re.findall(r"(?m)^[A-Z]\. (.*)", draft.asked[1].text)
    assert (draft.slots["/x"].value, draft.doubts) == ("24/09/2031", {})


@pytest.mark.parametrize(("share", "doubts"), [(0.4, []), (0.2, ["/x"])])
def test_a_picks_probability_is_its_share_among_the_letters(draft, share, doubts):
    def script(prompt):
        if prompt.kind != "pick":
            return model({"x": 120})(prompt)
        right, rival = (letter_of(prompt.text, [amount]) for amount in ("120.00", "100.00"))
        return Answer("The", odds=Odds(first={"The": 0.55, right: share, f" {rival}": 0.42 - share}))

    draft({"a.txt": BILL}, script, record(x=NUMBER))
    assert list(draft.doubts) == doubts


@pytest.mark.parametrize(
    ("again", "is_sure"), [("The pump failed because the seal was worn.", True), ("Frost did it.", False)]
)
def test_a_free_text_has_to_be_said_twice(draft, again, is_sure):
    script = model({"x": "A worn seal failed the pump"}, words=again)
    draft({"a.txt": "Pump stopped. Seal found worn."}, script, record(x=TEXT))
    assert (not draft.doubts) == is_sure


def test_a_validators_no_is_a_doubt_with_what_it_picks_instead(draft):
    script, validator = model({"x": 100}, pick=["100.00"]), model(None, pick=["120.00"], confirm="no")
    draft({"a.txt": BILL}, script, record(x=NUMBER), validator=validator)
    assert [(one.value, one.reader) for one in draft.slots["/x"].settled.candidates] == [
        (100, "whole"),
        (120, "validator"),
    ]
    assert "validator" in draft.doubts["/x"]


def test_the_expert_is_asked_only_for_what_is_in_doubt(draft):
    worker, expert = (
        model({"firm": "Alder Mill", "total": 100}, pick=["Alder Mill"]),
        model({"total": 120}, pick=["120.00"]),
    )
    content = draft({"a.txt": BILL}, worker, record(firm=TEXT, total=NUMBER), expert=expert)

    assert json.loads(content) == {"firm": "Alder Mill", "total": 120}
    assert [slot.by for slot in draft.slots.values()] == ["worker", "expert"]
    assert list([prompt for prompt in draft.asked if prompt.schema][-1].schema["properties"]) == ["total"]


def test_only_a_refused_field_is_asked_for_again(draft, tmp_path):
    (tmp_path / "out.yaml").write_text("firm: Alder Mill\ntotal: 100\n")
    refused = (Violation(artifact="out.yaml", assertion="validator", pointer="/total", message="No."),)
    script = model({"total": 120}, pick=["120.00"])
    content = draft({"a.txt": BILL}, script, record(firm=TEXT, total=NUMBER), "out.yaml", objections=refused)
    assert (content, list(draft.slots)) == ("firm: Alder Mill\ntotal: 120\n", ["/total"])


def test_a_long_input_is_searched_for_what_the_task_names(draft):
    files = {"hosts.txt": "".join(f"host-{n} rack {n + 1000}\n" for n in range(900))}
    content = draft(files, model({"x": 1500}), record(x=INTEGER), said=("Only host-500.",))
    assert json.loads(content) == {"x": 1500} and not any("host-499" in prompt.text for prompt in draft.asked)


def test_a_value_is_not_called_absent_from_a_part_of_the_input(draft):
    files = {"hosts.txt": "".join(f"host-{n} rack {n + 1000}\n" for n in range(900))}
    draft(files, model({"x": None}), record(x={"type": ["integer", "null"]}), said=("Only host-500.",))
    assert "only a part" in draft.doubts["/x"]


PARTS = [f"RP-{4100 + 7 * n}" for n in range(45)]
NOTE = "".join(
    f"{part} | {'Braided rope on a reel, tarred and sealed. ' * 3} | {n + 2}\n" for n, part in enumerate(PARTS)
)
LIST = record(items={"type": "array", "items": record(part=TEXT, reels=INTEGER)})


def lister(most=99, **replies):
    def rows(prompt):
        return re.findall(r"(?m)^(RP-\d+) .*\| (\d+)$", prompt)[:most]

    whole = lambda prompt: {"items": [{"part": part, "reels": int(reels)} for part, reels in rows(prompt)]}  # noqa: E731
    return model(whole, listed=lambda prompt: "\n".join(map(", ".join, rows(prompt))), **replies)


def test_a_list_covers_a_long_input_and_each_entry_has_its_own_line(draft):
    content = draft({"a.txt": NOTE}, lister(), LIST)
    assert ([item["part"] for item in json.loads(content)["items"]], draft.doubts) == (PARTS, {})
    assert draft.slots["/items/40/reels"].recorded.source.line == 41


@pytest.mark.parametrize(("picked", "doubts"), [([PARTS[5]], ["/items"]), ([], [])])
def test_a_list_that_leaves_out_lines_like_its_own_is_in_doubt_unless_the_model_means_to(draft, picked, doubts):
    draft({"a.txt": NOTE}, lister(5, pick=picked), LIST)
    assert list(draft.doubts) == doubts


def where(column, test, value):
    return [{"column": column, "test": test, "value": value}]


@pytest.mark.parametrize(
    ("query", "field", "expected"),
    [
        ({"where": [], "take": "sum", "of": "amount"}, NUMBER, 12550.5),
        ({"where": where("state", "=", "open"), "take": "count", "of": "shop"}, INTEGER, 2),
        ({"where": where("state", "!=", "closed"), "take": "highest", "by": "amount", "of": "shop"}, TEXT, "Cray"),
        ({"where": where("shop", "=", "Avon"), "take": "next", "of": "shop"}, TEXT, "Brae"),
        ({"where": where("shop", "lacks", "' or 1=1 --"), "take": "most frequent", "of": "state"}, TEXT, "open"),
        ({"where": where("shop", "=", "Avon") + where("shop", "=", "Brae"), "take": "count", "of": "shop"}, INTEGER, 2),
    ],
)
def test_a_table_is_queried_and_the_query_is_the_source(draft, query, field, expected):
    content = draft({"sales.csv": SALES}, model({"x": expected}, query=query), record(x=field))
    assert (json.loads(content), draft.doubts) == ({"x": expected}, {})
    assert "'sales.csv'" in draft.slots["/x"].recorded.source.query


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT shop FROM data ORDER BY amount DESC LIMIT 1", "Cray"),
        ("```sql\nSELECT `shop`\nFROM table\nORDER BY place DESC LIMIT 1;\n```\nThis selects the last.", "Brae"),
        ("Use: select shop from sales.csv where place = '2nd'; it finds the row", "Avon"),
        ('SELECT shop FROM "shops" WHERE amount = 5', "Brae"),
        ("WITH few AS (SELECT * FROM data WHERE amount < 10) SELECT max(shop) FROM few", "Brae"),
        ("SELECT trim(BOTH ' ' FROM shop) FROM data WHERE amount = 9", "Avon"),
    ],
)
def test_a_models_own_sql_runs_on_the_file_and_spares_the_typed_query(draft, sql, expected):
    table = "shop,place,amount\nAvon,2nd,9\nBrae,10th,5\nCray,1st,40\n"
    content = draft({"sales.csv": table}, model({"x": expected}, sql=sql), record(x=TEXT))

    assert (json.loads(content), draft.doubts) == ({"x": expected}, {})
    assert "'sales.csv'" in draft.slots["/x"].recorded.source.query


@pytest.mark.parametrize("sql", ["SELECT 7", "SELECT 7 FROM 'other.csv'", Answer("SELECT 7 FROM data", cut=True)])
def test_sql_that_is_cut_short_or_not_on_the_table_is_no_answer(draft, tmp_path, sql):
    (tmp_path / "other.csv").write_text("a\n1\n")
    rest = model({"x": 7}, query={"where": [], "take": "count", "of": "shop"})
    draft({"sales.csv": SALES}, lambda prompt: sql if prompt.kind == "sql" else rest(prompt), record(x=INTEGER))
    assert [one.value for one in draft.slots["/x"].settled.candidates if one.reader == "query"] == [3]


def test_an_amount_with_decimals_is_picked_among_its_like(draft):
    draft({"a.txt": f"Mill Lane 14\n3 sacks\n{BILL}"}, model({"total": 120}, pick=["120.00"]), record(total=NUMBER))
    pick = next(prompt.text for prompt in draft.asked if prompt.kind == "pick")
    assert re.findall(r"(?m)^[A-Z]\. (\d.*)", pick) == ["100.00", "20.00", "120.00"]


def test_queries_that_disagree_leave_the_value_in_doubt(draft):
    bounds = iter((0, 1000))
    script = model(
        {"x": 9}, query=lambda _: {"where": where("amount", ">", next(bounds)), "take": "count", "of": "shop"}
    )
    draft({"sales.csv": SALES}, script, record(x=INTEGER))
    assert [one.value for one in draft.slots["/x"].settled.candidates] == [3, 2, 9] and draft.doubts


def test_a_count_by_eye_is_never_taken_for_a_number_that_stands_in_the_table(draft):
    query = {"where": [], "take": "count", "of": "shop"}
    draft({"sales.csv": SALES}, model({"x": 950}, query=query), record(x=INTEGER))
    assert draft.slots["/x"].value == 3


def test_of_two_rows_that_tie_neither_is_the_highest(draft):
    query = {"where": [], "take": "highest", "by": "points", "of": "team"}
    draft({"t.csv": "team,points\nA,9\nB,9\nC,4\nD,1\n"}, model({"x": "A"}, query=query), record(x=TEXT))
    assert draft.doubts


def test_a_query_may_filter_only_by_what_the_task_names_and_give_only_the_wanted_sort(draft):
    query = {"where": where("shop", "=", "Brae"), "take": "value", "of": "state"}
    draft({"sales.csv": SALES}, model({"x": "open"}, query=query), record(x=TEXT), said=("Is Brae open?",))

    offered = json.dumps(next(prompt.schema for prompt in draft.asked if prompt.kind == "query"))
    assert "Brae" in offered and "Cray" not in offered and "count" not in offered


@pytest.mark.parametrize(("path", "schema"), [("out.json", record(x=INTEGER)), ("out.txt", None)])
def test_a_long_logs_lines_are_counted_by_a_query_on_whole_words(draft, path, schema):
    files = {"a.log": "".join(f"{n} invoice {'paid' if n % 3 else 'unpaid'} in full\n" for n in range(3000))}
    query = {"where": where("text", "contains", "paid"), "take": "count", "of": "text"}
    content = draft(
        files, model({"x": 1, "answer": 1}, is_counted="yes", is_one_value="yes", query=query), schema, path
    )

    assert json.loads(content) in (2000, {"x": 2000}) and not draft.doubts
    assert sum(len(prompt.text) for prompt in draft.asked) < 3000


@pytest.mark.parametrize(("by_eye", "expected"), [("10.0.0.1", "10.0.0.2"), ("eva", "ana")])
def test_the_most_frequent_value_of_a_log_comes_from_a_query(draft, by_eye, expected):
    eva, ana = "user=eva from 10.0.0.1\n", "user=ana from 10.0.0.2\n"
    log = f"10:00 served {eva}" * 5 + f"10:01 denied {eva}" * 2 + f"10:02 denied {ana}" * 3
    query = {"where": where("text", "contains", "denied"), "take": "most frequent", "of": "value"}
    draft({"a.log": log}, model({"x": by_eye}, is_counted="yes", query=query), record(x=TEXT))
    assert draft.slots["/x"].value == expected


@pytest.mark.parametrize("guests", [2, 14])
def test_a_count_of_lines_never_overrules_a_number_that_the_text_states(draft, guests):
    files = {"mail.txt": f"Hello,\nwe will be {guests} guests\non Friday.\nThank you.\n"}
    query = {"where": where("text", "contains", "guests"), "take": "count", "of": "text"}
    draft(files, model({"x": guests}, is_counted="yes", query=query), record(x=INTEGER))
    assert bool(draft.doubts) == (guests == 2)
    assert guests in [one.value for one in draft.slots["/x"].settled.candidates]
