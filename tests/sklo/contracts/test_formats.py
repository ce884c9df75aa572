import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sklo.contracts.formats import parse, render

FIELDS = {
    "region": {"type": "string"},
    "total": {"type": "number"},
    "paid": {"type": "boolean"},
    "due": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
    "tags": {"type": "array"},
}
ROWS = {"type": "array", "items": {"type": "object", "required": ["region", "total"], "properties": FIELDS}}
TWO = [{"region": "007", "total": 4.5}, {"region": "NO", "total": -2}]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.csv", "region,total\n007,4.5\nNO,-2"),
        ("a.CSV", "\ufeffSales, 2031\r\n\r\nRegion;TOTAL;\r\n007;4,5;\r\n;;\r\nNO;-2;\r\n"),
        ("a.csv", 'sep=,\n"region", "total"\n"007", 4.5\nNO, -2\n'),
        ("a.tsv", "region\ttotal\n007\t4.5\nNO\t-2\n"),
        ("a.yml", "- &a {region: '007', total: 4.5}\n- <<: *a\n  region: NO\n  total: -2\n"),
        ("a.yaml", "region: !Ref 007\ntotal: 4.5\n---\nregion: NO\ntotal: -2\n---\n"),
        ("a.jsonl", '{"region": "007", "total": 4.5}\r\n\r\n{"region": "NO", "total": -2}\r\n'),
        *((f"a.{ending}", render("a.json", TWO)) for ending in ("csv", "jsonl", "toml", "yaml", "txt")),
    ],
)
def test_each_way_of_saving_rows_gives_the_same_value(path, text):
    assert parse(path, text, ROWS) == TWO


def test_one_line_is_a_row_or_the_whole_value_as_the_contract_asks():
    assert parse("a.jsonl", '{"a": 1}\n', ROWS) == parse("a.jsonl", '{"a": 1}\n') == [{"a": 1}]
    assert parse("a.jsonl", '{"a": 1}\n', {"type": "object"}) == {"a": 1}


def test_cells_take_their_fields_type_or_stay_text():
    rows = parse("a.csv", 'region;total;paid;due;tags\n;1,250;TRUE;;"[1]"\ntrue;nan;;3;\n', ROWS)
    assert rows == [
        {"region": "", "total": "1,250", "paid": True, "due": None, "tags": [1]},
        {"region": "true", "total": "nan", "due": 3},
    ]


@pytest.mark.parametrize("cell", ["1250,5", "1,250.50", "1.250,5", "1\xa0250,5", "1'250.5", "1.2505e3"])
def test_a_number_is_read_however_it_is_grouped(cell):
    assert parse("a.csv", f"region;total\nnorth;{cell}\n", ROWS)[0]["total"] == 1250.5


def test_dates_and_times_are_text():
    expected = {"day": "2031-02-03", "at": "12:30:00"}
    assert (
        parse("a.toml", "day = 2031-02-03\nat = 12:30:00")
        == parse("a.yaml", "day: 2031-02-03\nat: 12:30:00")
        == expected
    )


@pytest.mark.parametrize(
    ("path", "text", "words"),
    [
        ("a.yaml", "```yaml\na: 1\n```", "code fence"),
        ("a.yaml", "a: [1, 2\nb: 3", "line 2"),
        ("a.yaml", "a: 1\na: 2", "twice"),
        ("a.yaml", "&a [*a]", "nested"),
        pytest.param("a.yaml", "[" * 900, "nested", id="deep"),
        ("a.toml", "a = \n", "line 1"),
        ("a.jsonl", '{"a": 1}\n{broken\n', "line 2"),
        ("a.csv", 'a,b\n1,"2\n3,4\n', "line 2 has a stray or unclosed quote"),
        ("a.csv", "a,b\n1,2\n3,4,5\n", "line 3 has 3 cells"),
        ("a.tsv", "a\tb\n1\n", "line 2 has 1 cell"),
    ],
)
@pytest.mark.parametrize("schema", [None, ROWS])
def test_a_broken_file_is_refused_with_its_place(path, text, words, schema):
    with pytest.raises(ValueError, match=words):
        parse(path, text, schema)


def test_a_table_without_rows_needs_its_header():
    assert parse("a.csv", render("a.csv", [], ROWS), ROWS) == []
    with pytest.raises(ValueError, match="no header"):
        parse("a.csv", "Nothing was sold.\n", ROWS)


TEXTS = st.text('ab ,;"\t\n\r:#-ž', min_size=1).filter(str.strip) | st.sampled_from(["1e3", "089", "no", "null", "0o7"])
NUMBERS = st.integers(-(2**62), 2**62) | st.floats(allow_nan=False, allow_infinity=False)
ROW = st.fixed_dictionaries(
    {"region": TEXTS, "total": NUMBERS}, optional={"paid": st.booleans(), "tags": st.lists(TEXTS)}
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(ROW, max_size=3))
def test_what_is_rendered_parses_back(rows):
    for ending in ("json", "jsonl", "yaml", "toml", "csv", "tsv"):
        assert parse(f"a.{ending}", render(f"a.{ending}", rows), ROWS) == rows
    assert parse("a.toml", render("a.toml", {"rows": rows, "none": None})) == {"rows": rows}
