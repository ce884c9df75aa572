import pytest

from tests.workflows.guidance.helpers import drafted, evidence
from workflows.guidance import goal_files
from workflows.guidance.choosing import Poll, choose
from workflows.guidance.evidence import occurs
from workflows.guidance.job import Doubt, Draft


@pytest.mark.parametrize(
    ("answers", "chosen"),
    [
        (["atlas", " Atlas "], "atlas"),
        (["x", "y", "y"], "y"),
        (["x", "borealis", "z"], "borealis"),
        ([["b", "a"], ["a", "b"]], ["b", "a"]),
        (["It was a long night.", "The night was very long."], "It was a long night."),
        (["atlas", "borealis", "z"], None),
        ([1, 2, 4], None),
        (["from atlas to borealis", "atlas", "z"], "atlas"),
        (["atlas", "borealis", "atlas"], "atlas"),
        (["atlas", "borealis", "borealis"], None),
        ([7, 7, 7], 7),
        ([7, 6, 7], None),
        (["08:15", "08:25", "08:25"], None),
        (["2026-05-03", "2026-05-03"], "2026-05-03"),
    ],
)
def test_an_answer_needs_a_second_vote_or_the_inputs_alone(answers, chosen):
    choice = choose(Poll(*answers), evidence("08:15 from atlas to borealis\n08:20 moved on 3 May 2026"), "Task.")
    assert getattr(choice, "value", None) == chosen


@pytest.mark.parametrize(
    ("value", "stands"),
    [
        (1250.5, True),
        (250.5, False),
        (12, False),
        (120, True),
        ("GL-7", True),
        ("GL", True),
        ("L-7", False),
        (True, False),
        (93, True),
        (410, True),
        ("10:15", True),
        ("0:15", False),
    ],
)
def test_a_value_occurs_only_whole(value, stands):
    assert occurs(value, "120 of gl-7 for 1,250.50, true at 2026-01-05T10:15Z\nx,93,410") is stands


async def test_only_the_field_that_is_wrong_is_changed():
    replies = [
        {"host": "atlas", "port": 22},
        "It is borealis.",
        {"answer": "borealis"},
        {"answer": "borealis"},
        "On 22.",
    ]
    draft, asked = await drafted(replies, evidence("borealis:22"), host={"type": "string"}, port={"type": "integer"})
    assert draft.fields == {"host": "borealis", "port": 22} and len(asked) == 5


@pytest.mark.parametrize(
    ("sentence", "host"), [("It is nova.", "nova"), ("It is atlas.", "atlas"), ("Who knows.", None)]
)
async def test_two_values_of_the_inputs_go_to_a_run_off_on_their_own_lines(sentence, host):
    replies = [{"host": "atlas"}, "It is nova.", {"answer": "nova"}, {"answer": "nova"}, sentence]
    draft, asked = await drafted(replies, evidence("was atlas\nrack 7\nnow nova"), host={"type": "string"})
    assert getattr(draft, "fields", {}).get("host") == host and "was atlas\nnow nova" in asked[-1].text


async def test_a_value_is_not_taken_from_a_sentence_that_lacks_it():
    replies = [{"host": "atlas"}, "The text doesn't say.", {"answer": "nova"}, {"answer": "nova"}]
    draft, _ = await drafted(replies, evidence("atlas, nova"), host={"type": "string"})
    assert isinstance(draft, Doubt)


@pytest.mark.parametrize(("town", "fields"), [("Oban", {"parcel": "P2", "town": "Oban"}), ("York", None)])
async def test_the_fields_of_one_row_vote_together(town, fields):
    table = evidence("parcel,town\nP1,Ayr\nP2,Oban\nP3,York", "parcels.csv")
    parcel = ["It is P2.", {"answer": "P2"}, {"answer": "P2"}]
    replies = [{"parcel": "P1", "town": "Ayr"}, *parcel, f"To {town}.", {"answer": town}]
    draft, _ = await drafted(replies, table, parcel={"type": "string"}, town={"type": "string"})
    assert getattr(draft, "fields", None) == fields


@pytest.mark.parametrize("reply", ["I can't.", {"other": 1}, {"port": "many"}])
async def test_a_malformed_draft_is_left_to_the_assertions(reply):
    draft, asked = await drafted([reply], evidence("22"), port={"type": "integer"})
    assert isinstance(draft, Draft) and len(asked) == 1


@pytest.mark.parametrize(("said", "fields"), [("no", {"safe": False}), ("yes", None)])
async def test_a_yes_or_no_must_agree_with_the_sentence(said, fields):
    replies = [{"safe": False}, "It is as it is.", {"answer": said}, {"answer": "no"}]
    draft, _ = await drafted(replies, evidence("root: yes"), safe={"type": "boolean"})
    assert getattr(draft, "fields", None) == fields


async def test_the_runtime_counts_and_skips_the_header():
    table = evidence("parcel,late or prompt\n1,late\n2,prompt\n3,late\n4,late", "parcels.csv")
    field = {"type": "integer", "description": "How many parcels are late."}
    draft, _ = await drafted([{"late": 9}], table, "Count the late parcels.", late=field)
    assert draft.fields == {"late": 3}


@pytest.mark.parametrize(
    ("text", "description", "count"),
    [
        ("# Late parcels\n- P1 late\n- P2 prompt\n- P3 late", "How many parcels are late.", 2),
        ("# Late parcels\n- P1 late\n- P2 prompt\n- P3 late", "How many parcels are not late.", 1),
        ("- [x] Tape\n- [ ] Pens\n- [X] Glue", "The number of items that are done.", 2),
        ("- [x] Tape\n- [ ] Pens\n- [X] Glue", "How many items aren't checked.", 1),
    ],
)
async def test_the_runtime_counts_the_items_of_a_list(text, description, count):
    field = {"type": "integer", "description": description}
    draft, _ = await drafted([{"n": 9}], evidence(text), "I need the number of them.", n=field)
    assert draft.fields == {"n": count}


@pytest.mark.parametrize(
    "description", ["How many parcels are late or lost.", "How many distinct towns had a late one."]
)
async def test_a_count_that_words_dont_decide_is_left_to_the_model(description):
    field = {"type": "integer", "description": description}
    draft, _ = await drafted([{"n": 9}], evidence("1 late\n2 prompt\n3 late"), "Count them.", n=field)
    assert draft.fields == {"n": 9}


async def test_a_long_input_is_searched_and_a_hit_brings_its_paragraph():
    hosts = evidence("".join(f"[web-{n}]\nowner = team{n}\nrack = r{n % 7}\n\n" for n in range(900)))
    _, asked = await drafted([{"owner": "team417"}], hosts, "Who owns web-417?", owner={"type": "string"})
    assert all("owner = team417" in question.text and len(question.text) < 1500 for question in asked)


async def test_an_input_past_the_context_is_read_in_parts_and_only_real_quotes_are_kept():
    log = evidence("".join(f"{n} all is well here\n" if n != 150 else "150 zebra escaped\n" for n in range(300)))

    def reply(question):
        is_part = question.about.startswith("part")
        return {"lines": ["150 zebra escaped", "a lion escaped too"]} if is_part else {"animal": "zebra"}

    draft, asked = await drafted(reply, log, "Report trouble.", room=2000, animal={"type": "string"})
    assert draft.fields == {"animal": "zebra"} and all(len(question.text) < 2500 for question in asked)
    assert "zebra escaped" in asked[-1].text and "lion" not in asked[-1].text and "well" not in asked[-1].text


async def test_of_two_texts_the_one_without_a_blank_is_taken():
    replies = [{"text": "Welcome, [name], to Finance!"}, {"text": "Welcome to Finance, Ada!"}]
    draft, _ = await drafted(replies, evidence("Ada joins Finance"), path="out.md")
    assert draft.text == "Welcome to Finance, Ada!"


async def test_two_texts_that_tell_of_different_things_are_in_doubt():
    draft, _ = await drafted([{"text": "Ada"}, {"text": "Bo"}], evidence("Monday Ada\nFriday Bo"), path="out.md")
    assert isinstance(draft, Doubt)


@pytest.mark.parametrize(("sentence", "text"), [("It is Ada.", "Ada"), ("It is Bo.", "Bo"), ("It is Cy.", None)])
async def test_a_short_answer_must_be_borne_out_by_a_sentence(sentence, text):
    draft, _ = await drafted([{"answer": "Ada"}, sentence, {"text": "Bo"}], evidence("Ada, Bo, Cy"), path="out.txt")
    assert getattr(draft, "text", None) == text


@pytest.mark.parametrize(
    ("goal", "existing", "artifacts"),
    [
        ("Read a.txt and write b.json.", ("a.txt",), ("b.json",)),
        ("Create `my notes.md` from a.txt, e.g. for example.com", ("a.txt",), ("my notes.md",)),
        ("From a.txt, write b.md again.", ("a.txt", "b.md"), ("b.md",)),
        ("Read missing.txt and write out/b.md", (), ("out/b.md",)),
        ("Write ../b.md and /etc/c.conf", (), ()),
        ("Say hello.", (), ()),
    ],
)
def test_the_files_that_a_goal_says_to_write(goal, existing, artifacts):
    assert goal_files.to_write(goal, existing) == artifacts
