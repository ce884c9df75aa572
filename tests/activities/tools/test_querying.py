import gzip
import json

import duckdb
import pytest

from activities.tools import tables
from activities.tools.tables import sources
from activities.tools.tables.querying import is_useful, query_files
from activities.tools.workspace import ToolError

SALES = [["Košice", 1250.5, "2031-02-13"], ["Nitra", -80, "2031-03-01"], ["Žilina", 9, "2031-11-30"]]
CLEAN = "town,amount,day\nKošice,1250.5,2031-02-13\nNitra,-80,2031-03-01\nŽilina,9,2031-11-30\n"
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "padded": CLEAN.replace(",", " , "),
    "hint": "sep=|\n" + CLEAN.replace(",", "|"),
    "title and remark": "Sales, by town\n\n" + CLEAN + "\nPrinted by Eva\n",
    "preamble": "Exported,2031-12-01,\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\nN", "\n,,\n\ntown,amount,day\nN"),
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "units": CLEAN.replace("day\n", "day\n-,EUR,-\n"),
    "total": CLEAN + "Spolu,1179.5,\n",
    "european": "town;amount;day\r\nKošice;1.250,50 €;13. 2. 2031\r\nNitra;-80;1. 3. 2031\r\nŽilina;9 €;30.11.2031",
    "american": 'town,amount,day\nKošice,"$1,250.50",2/13/2031\nNitra,($80),3/1/2031\nŽilina,$9,"Nov 30, 2031"\n',
}


@pytest.fixture
def ask(scope):
    return lambda sql, seconds=60: tables.rows(scope().workspace, sql, seconds, 100)


@pytest.fixture
def column(work):
    def read(*cells):
        (work / "a.csv").write_text("name,cell\n" + "".join(f'x,"{cell}"\n' for cell in cells))
        return sources.table_of(work / "a.csv", 60).columns[1]

    return read


@pytest.mark.parametrize("form", SAVED)
def test_a_table_is_the_same_however_it_was_saved(work, ask, form):
    (work / "my sales.CSV").write_bytes(SAVED[form].encode("utf-16" if form == "tabs" else "utf-8-sig"))
    result = ask("select * from 'my sales.CSV'")
    assert (result.columns, result.rows, result.files) == (["town", "amount", "day"], SALES, ["my sales.CSV"])
    assert bool(result.notes) == (form in ("title and remark", "preamble", "units", "total", "european", "american"))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,694", "17", "110,364,099"], [1694, 17, 110364099]),
        (["7,45", "1 000,5"], [7.45, 1000.5]),
        (["+1", "\u22126", "12-"], [1, -6, -12]),
        (["12.5%", "7 %", "0"], [12.5, 7, 0]),
        (["2,250 tonnes", "90 tonnes"], [2250, 90]),
        (["1.", "10."], [1, 10]),
    ],
)
def test_dressed_numbers_are_numbers(column, cells, values):
    found = column(*cells, "\u2014", "n/a")
    assert found.kind == "number" and [float(found.read(cell)) for cell in cells] == values


@pytest.mark.parametrize(
    "cells", [["$5", "£7"], ["007", "012"], ["5 km", "900 m"], ["1", "2", "Ret"], ["01/02/2031", "03/04/2031"]]
)
def test_what_only_looks_like_numbers_or_dates_is_said_to_sort_as_text(column, cells):
    assert (found := column(*cells)).kind == "text" and "sorts as text" in found.note


def test_a_number_that_can_be_read_two_ways_says_which_was_taken(column):
    assert column("1,694", "12").note == 'In "cell", 1,694 is taken as 1694.'


def test_a_last_row_that_is_a_sum_by_chance_stays(work, ask):
    (work / "a.csv").write_text("name,n\na,100\nb,200\nc,300\nd,600\n")
    assert ask("select count(*) from a.csv").rows == [[4]]


def test_a_header_of_two_lines_is_joined(work, ask):
    (work / "a.csv").write_text("team,goals,\n,for,against\nAFC\xa0Nitra,3,1\nKošice,0,\uff12\n")
    result = ask("from 'a.csv'")
    assert result.columns == ["team", "goals for", "goals against"]
    assert result.rows == [["AFC Nitra", 3, 1], ["Košice", 0, 2]]


def test_a_shape_tells_how_to_ask(work, scope, ask):
    rows = "".join(f"{n}th,{n % 2}.50,{n}:05,\n" for n in range(4, 74))
    (work / "a.csv").write_text('Place,"Prize\nmoney",place,\n' + rows)
    shape = tables.shape(scope().workspace, "a.csv")
    place, prize, time = shape.columns
    assert (shape.rows, prize.sql, prize.kind, prize.values) == (70, '"Prize money"', "number", ["0.5", "1.5"])
    assert place.has_more and place.values[:2] == ["4th", "5th"] and len(place.values) == 60
    sql = f"select max({place.measure}), max({time.measure}), arg_max({place.sql}, {shape.position}) from {shape.sql}"
    assert ask(sql).rows == [[73, 73 * 60 + 5, "73th"]]
    (work / "a.png").write_bytes(bytes(range(256)))
    assert tables.shape(scope().workspace, "a.png") is None


def test_a_log_is_a_table_of_its_lines(work, scope, ask):
    (work / "a.log.gz").write_bytes(gzip.compress(b'ok\r\n\r\n"failed", twice\r\n'))
    assert ask("from 'a.log.gz'").rows == [[1, "ok"], [2, ""], [3, '"failed", twice']]
    assert tables.shape(scope().workspace, "a.log.gz").is_lines


def test_json_and_parquet_keep_their_types_and_join(work, ask):
    (work / "a[1].json").write_text(json.dumps([{"id": 1, "size": "9"}, {"id": 2, "size": "10"}]), "utf-8-sig")
    (work / "b.jsonl").write_text('{"id": 2, "tags": ["x"]}\n')
    duckdb.sql("select 2 as id, 0.5 as share").write_parquet(str(work / "c.parquet"))
    result = ask("select size, tags, share from 'a[1].json' join 'b.jsonl' using (id) join 'c.parquet' using (id)")
    assert result.rows == [["10", ["x"], 0.5]] and "sorts as text" in result.notes[0]


@pytest.fixture
def large(work, monkeypatch):
    monkeypatch.setattr(sources, "IN_PLACE_BYTES", 1000)
    monkeypatch.setattr(sources, "SAMPLE_BYTES", 1000)
    return lambda odd: (work / "a.csv").write_text("region,amount\n" + "n,1\n" * 2500 + odd + "\n" + "s,1\n" * 2500)


@pytest.mark.parametrize(
    ("odd", "rows"),
    [("x,0.25", [[0.25]]), ('x,"1,000"', [[1000]]), ("x,007", [["007"]]), ("x ,2", [[2]]), ("region,amount", [])],
)
def test_a_surprise_deep_in_a_large_table_is_not_misread(work, ask, large, odd, rows):
    large(odd)
    assert ask("select amount from 'a.csv' where region = 'x' or region = 'region'").rows == rows
    assert (sources.table_of(work / "a.csv", 60).path == work / "a.csv") == (odd == "x,0.25")


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        ('"x,1\ny,1\nz",1', "stray quote"),
        ('x,"1', "stray quote"),
        ('"x,1\n"a, b",1', "stray quote"),
        ("x,1,2", r"more cells than the header \(3, not 2\)"),
    ],
)
def test_a_table_that_cant_be_read_whole_names_the_line(ask, large, odd, cause):
    large(odd)
    with pytest.raises(ToolError, match=f"line 2,502 has (a )?{cause}"):
        ask("select count(*) from 'a.csv'")


@pytest.mark.parametrize("cell", ["2", "two"])
def test_narrow_first_rows_are_no_titles(work, ask, cell):
    (work / "a.csv").write_text("item,count\n" + f"rope,{cell}\n" * 5 + f"rope,{cell},east\n" * 50)
    with pytest.raises(ToolError, match="line 7 has more cells"):
        ask("select count(*) from 'a.csv'")


def test_a_cell_may_have_lines_and_inches_and_a_short_row_is_noted(work, ask):
    (work / "a.csv").write_text('ask,answer,size\nwhere,here,6" wide\nhow,"Slowly, then\nfast, then, stop",big\nwhy,so')
    result = ask("select count(*) from 'a.csv'")
    assert result.rows == [[3]] and result.notes[0].startswith("Row 3 has fewer cells")


def test_a_web_page_under_a_workbooks_name_is_its_table(work, ask):
    (work / "a.xls").write_text("<html><table><tr><th>town<th>n<tr><td rowspan=2>Nitra<td>3<tr><td>4</table>")
    assert ask("select sum(n) from 'a.xls' where town = 'Nitra'").rows == [[7]]


def test_json_keeps_its_strings_and_its_rare_keys(work, ask):
    row = {"part": "10-11-12", "day": "2031-02-13", "at": {"utc": ["2031-02-13T01:00:00+02:00"]}}
    rows = [{**row, f"key{n}": n} for n in range(250)]
    (work / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    found = ask("""select part, day + 1, "at", key249 from 'a.jsonl' where rowid = 250""")
    assert found.rows == [["10-11-12", "2031-02-14", row["at"], 249]]
    (work / "a.json").write_text('["10-11-12"]')
    assert ask("from 'a.json'").rows == [["10-11-12"]]
    (work / "a.jsonl").write_text('{"n": 1}\n\n{"n": 2}\n{"n')
    with pytest.raises(ToolError, match="line 4 is not valid JSON"):
        ask("select sum(n) from 'a.jsonl'")


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("from '../outside.csv'", "outside the working folder"),
        ("from read_text('../outside.csv')", "not available"),
        ("copy (select 1) to 'made.csv'", "only reads"),
        ("select 1; select 2", "one SELECT"),
        ("select max(1 / (amount - 9)) from 'a.csv'", "divides by zero"),
        ("selec 1", "not valid SQL"),
        ("from 'A.csv'", "Did you mean 'a.csv'"),
        ("select price from 'a.csv'", 'has "town" text, "amount" number'),
    ],
)
def test_a_query_that_cant_run_says_why(work, ask, sql, words):
    (work.parent / "outside.csv").write_text(CLEAN)
    (work / "a.csv").write_text(CLEAN)
    with pytest.raises(ToolError, match=words):
        ask(sql)


def test_a_file_that_was_not_granted_is_out_of_the_engines_reach(work, ask):
    (outside := work.parent / "outside.csv").write_text(CLEAN)
    with pytest.raises(ToolError, match="Permission"):
        ask(f"from (with \"{outside}\" as (select 1) select 1), '{outside}'")


def test_time_and_rows_are_limited(scope, ask):
    with pytest.raises(ToolError, match="timed out"):
        ask("select sum(range) from range(1000000000000)", seconds=0.5)
    assert "more rows than these 200" in query_files(scope(), "from range(1000000000000)").text


def test_a_changed_file_is_read_anew_and_cells_stay_apart(work, scope):
    for cell, shown in (("a|b", '"a|b"'), ("", "NULL")):
        (work / "a.csv").write_text(f"x,y\n{cell},0.1\n{cell},0.2\n")
        output = query_files(scope(), "select x, sum(y) as y from 'a.csv' group by x")
        assert (output.text, output.shown) == (f"x | y\n{shown} | 0.3", ["a.csv"])


@pytest.mark.parametrize(("name", "size", "offered"), [("a.csv", 9, True), ("a.log", 9, False), ("a.log", 10**5, True)])
def test_queries_are_offered_for_tables_and_large_inputs(work, scope, name, size, offered):
    (work / name).write_text("x" * size)
    assert is_useful(scope().workspace.config.model_copy(update={"inputs": (name,)})) == offered
