"""A batch's rows with their marks, sorted, filtered and paged."""

import json

from sklo.batches.records import Rows
from sklo.batches.rows import rows_of
from sklo.board.results import table_page
from sklo.history.review import Doubt, Value


def stored(*records, values=()):
    lines = tuple(json.dumps({"item": "", **record}) for record in records)
    addresses = tuple({name: f"out.json#/{n}/{name}" for name in record} for n, record in enumerate(records))
    return Rows(run="run", lines=lines, addresses=addresses, values={"out.json": values})


def doubt(**place):
    return Doubt(artifact="out.json", reason="unsure", **place)


def marks(rows):
    return [{name: cell.mark for name, cell in row.cells.items() if cell.mark} for row in rows]


def test_a_cell_has_the_values_and_doubts_that_lie_in_it_or_around_it():
    values = (Value(pointer="/0/to/name"), Value(pointer="/0/parts/0"), Value(pointer="/0/parts/1", by="person"))
    rows = stored({"to": {"name": "Ana"}, "parts": [1, 2]}, {"parts": [3]}, values=values)
    assert marks(rows_of("a", rows)) == [{"to.name": "sure", "parts": "person"}, {}]
    assert marks(rows_of("a", rows, [doubt(pointer="/1/parts/0")]))[1] == {"parts": "doubt"}
    assert marks(rows_of("a", rows, [doubt(pointer="/0")])) == [{"to.name": "doubt", "parts": "doubt"}, {}]
    assert marks(rows_of("a", rows, [doubt(line=3)]))[0]["item"] == "doubt"
    assert marks(rows_of("a", Rows(run="run"), [doubt(pointer="")])) == [{"item": "doubt"}]


def test_rows_of_format_2_show_with_no_marks():
    (row,) = rows_of("a", Rows(run="run", rows=({"item": "a", "total": 1},)))
    assert (row.cells["total"].value, row.cells["total"].mark) == (1, None)


def test_a_long_table_is_sorted_and_filtered_whole_and_sent_by_the_page():
    records = [{"total": None}, {"total": "n/a"}, *({"total": n} for n in range(250))]
    values = tuple(Value(pointer=f"/{n}/total") for n in range(252))
    rows = rows_of("a", stored(*records, values=values), [doubt(pointer="/11/total")])

    def totals(**query):
        return [row["cells"]["total"]["text"] for row in table_page(rows, query)["rows"]]

    assert totals(sort="total")[:11] == list(map(str, range(11))) and len(totals()) == 100
    assert totals(sort="total", page="9")[-3:] == ["249", "n/a", ""]
    assert totals(sort="total", down="yes", page="nonsense")[:2] == ["n/a", "249"]
    assert (totals(mark="doubt"), totals(text=" N/A ")) == (["9"], ["n/a"])
    assert table_page(rows, {})["totals"] == {"": 252, "sure": 251, "doubt": 1}
