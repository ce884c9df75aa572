"""Drafting is plain code over a function that answers questions, so most of it needs no Temporal."""

import json

import pytest

from sklo.config import Artifact
from workflows.guidance import drafting, goal_files
from workflows.guidance.choosing import choose
from workflows.guidance.evidence import Evidence, Line, occurs
from workflows.guidance.job import Doubt, Draft, Job


def evidence(text, path="in.txt"):
    return Evidence(tuple(Line(path, number, row) for number, row in enumerate(text.splitlines(), 1)))


async def drafted(replies, given, goal="Write it.", path="out.json", room=9000, **fields):
    """The draft and the questions asked. `replies` is a list, of which the last repeats, or a function."""
    asked = []

    async def ask(question):
        asked.append(question)
        reply = replies(question) if callable(replies) else replies[min(len(asked), len(replies)) - 1]
        return Draft(reply if isinstance(reply, str) else json.dumps(reply))

    schema = {"type": "object", "properties": fields, "required": list(fields)} if fields else None
    artifact = Artifact(path=path, contract="c" if fields else None)
    return await drafting.draft(Job(goal, (), artifact, schema, given, room, ask, lambda *_: None)), asked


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
        (["08:15", "08:20", "08:30"], "08:20"),
        (["08:15", "08:25", "08:25"], None),
        (["2026-05-03", "2026-05-03"], "2026-05-03"),
    ],
)
def test_an_answer_needs_a_second_vote_or_the_inputs_alone(answers, chosen):
    choice = choose(answers, ["moved"], evidence("08:15 from atlas to borealis\n08:20 moved on 3 May 2026"), "Task.")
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
    ],
)
def test_a_value_occurs_only_whole(value, stands):
    assert occurs(value, "120 of gl-7 for 1,250.50, true") is stands


async def test_only_the_field_that_differs_is_changed():
    replies = [{"host": "atlas", "port": 22}, {"host": "borealis"}, {"host": "borealis", "port": 9}, {"port": 22}]
    draft, _ = await drafted(replies, evidence("borealis:22"), host={"type": "string"}, port={"type": "integer"})
    assert draft.fields == {"host": "borealis", "port": 22}


@pytest.mark.parametrize("reply", ["I can't.", {"other": 1}, {"port": "many"}])
async def test_a_malformed_draft_is_left_to_the_assertions(reply):
    draft, asked = await drafted([reply], evidence("22"), port={"type": "integer"})
    assert isinstance(draft, Draft) and len(asked) == 1


async def test_a_model_that_says_yes_to_both_values_is_not_believed():
    field = {"safe": {"type": "boolean"}}
    draft, _ = await drafted([{"safe": True}, {"safe": True}, {"answer": "yes"}], evidence("root: yes"), **field)
    assert isinstance(draft, Doubt)
    replies = [{"safe": False}, {"safe": False}, {"answer": "no"}, {"answer": "yes"}]
    assert (await drafted(replies, evidence("root: yes"), **field))[0].fields == {"safe": False}


async def test_the_runtime_counts_and_skips_the_header():
    table = evidence("parcel,late or prompt\n1,late\n2,prompt\n3,late\n4,late", "parcels.csv")
    field = {"type": "integer", "description": "How many parcels are late."}
    draft, _ = await drafted([{"late": 9}], table, "Count the late parcels.", late=field)
    assert draft.fields == {"late": 3}


@pytest.mark.parametrize("description", ["How many parcels are not late.", "How many distinct towns had a late one."])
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
    draft, _ = await drafted([{"text": "Ada"}, {"text": "Bo"}], evidence("Monday Ada\nFriday Bo"), path="out.txt")
    assert isinstance(draft, Doubt)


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
