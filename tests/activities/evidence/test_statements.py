import pytest

from activities.evidence.citations import FILE_ENDINGS, Finder
from activities.evidence.statements import of_text, of_value
from sklo.markdown import Blocks

FINDER = Finder({"a.log", "my notes.txt", "etc/hosts"}.__contains__, {"etc"}.__contains__, FILE_ENDINGS)


def cited(text):
    return [(found.path, *found.ranges) for found in FINDER.find(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(a.log:1-3,7)", [("a.log", (1, 3), (7, 7))]),
        ("see my notes.txt:L2, 46 times", [("my notes.txt", (2, 2))]),
        (
            "etc/hosts:4 and etc/gone:1 and a.log.1:9",
            [("etc/hosts", (4, 4)), ("etc/gone", (1, 1)), ("a.log.1", (9, 9))],
        ),
        ("at 02:14:03 to 10.0.0.4:22, db.example.com:5432 and https://example.org/a.log:8", []),
    ],
)
def test_citations_are_told_from_times_and_ports(text, expected):
    assert cited(text) == expected


def test_a_text_is_cut_into_sentences_items_and_rows():
    text = (
        "# Title\n\nDr. Voss came on 3. April. He left.\nSee a.log:1.\n\n- One. Two\n  - Source: a.log:2\n"
        "- a.log:3\n\n| a | `a.log:4` |\n|---|---|\n\n```\nat Main.java:4\n```\n"
    )
    claims = [(one.line, one.text.split()[0], len(one.cited), one.kind) for one in of_text(Blocks.of(text), FINDER)]
    assert claims == [
        (1, "Title", 0, "title"),
        (3, "Dr.", 0, "prose"),
        (3, "He", 1, "prose"),
        (6, "One.", 1, "prose"),
        (8, "a.log:3", 1, "prose"),
        (10, "|", 1, "title"),
        (14, "at", 0, "quotation"),
    ]


def test_each_value_of_a_structure_is_a_statement():
    claims = of_value({"a/b": [1, None, "late (a.log:2)"]}, FINDER)
    assert [(claim.pointer, claim.words) for claim in claims] == [("/a~1b/0", "1"), ("/a~1b/2", "late")]
