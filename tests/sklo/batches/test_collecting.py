import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from sklo import jsontext, settings
from sklo.batches.collecting import write_table
from sklo.batches.ledger import Ledger
from sklo.batches.plan import find_items, freeze
from sklo.batches.records import BatchPlan, ItemResult, Rows
from sklo.config.inputs import find_inputs
from sklo.contracts import formats
from sklo.errors import SkloError
from sklo.store import Store


class Recorded:
    """A batch's ledger, filled by hand."""

    def __init__(self, folder, batch_id="first", items=("a.txt", "b.txt"), collect="all.csv", **config):
        config = {"goal": "Extract {item}.", "work_dir": str(folder), "artifacts": ["out/{stem}.json"], **config}
        resolved = settings.resolve({**config, "roles": {"worker": {"model": "none"}}})
        self.plan = BatchPlan(id=batch_id, each="*", items=items, config=resolved, collect=str(folder / collect))
        self.store = Store()
        self.ledger = Ledger(self.store, batch_id)
        self.ledger.follow(self.store.save(self.plan))

    def ends(self, item, total=None, run=None):
        run = run or self.plan.run_id(item)
        line = f'{{"item":"{self.plan.items[item]}","total":{total}}}'
        rows = self.store.save(Rows(run=run, lines=(line,))) if total else None
        self.ledger.record(ItemResult(item=item, run=run, status="completed" if total else "failed", rows=rows))
        return write_table(self.store, self.plan.id)


def test_the_table_follows_each_items_latest_record_and_keeps_its_mode(tmp_path):
    batch, table = Recorded(tmp_path), tmp_path / "all.csv"
    batch.ends(1, 2)
    table.chmod(0o640)
    batch.ends(0, 1)
    batch.ends(1, 20)
    batch.ends(0, 99, run="of-another-attempt")
    assert table.read_text() == "item,total\na.txt,1\nb.txt,20\n" and table.stat().st_mode & 0o777 == 0o640
    batch.ends(0)
    assert batch.ends(1).rows == 0 and table.read_text() == "item\n"


def test_callers_that_overlap_leave_every_row_in_one_table(tmp_path):
    batch = Recorded(tmp_path, items=tuple(f"{n}.txt" for n in range(12)))
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda item: batch.ends(item, item + 1), range(12)))
    assert [path.name for path in tmp_path.iterdir()] == ["all.csv"]
    assert (tmp_path / "all.csv").read_text().split()[1:] == [f"{n}.txt,{n + 1}" for n in range(12)]


def test_an_edited_table_stays_and_the_rows_go_beside_it(tmp_path):
    batch = Recorded(tmp_path)
    batch.ends(0, 1)
    (tmp_path / "all.csv").write_text("typed by hand\n")
    assert "edited all.csv" in batch.ends(1, 2).warning
    (tmp_path / "all.new.csv").write_text("and this too\n")
    assert Recorded(tmp_path, "second").ends(0, 3).path == str(tmp_path / "all.new2.csv")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "all.csv": "typed by hand\n",
        "all.new.csv": "and this too\n",
        "all.new2.csv": "item,total\na.txt,3\n",
    }


def test_a_file_that_sklo_never_wrote_is_kept_and_no_rows_empty_nothing(tmp_path):
    (table := tmp_path / "all.csv").write_text("last year's\n")
    batch = Recorded(tmp_path)
    assert "stays as it was" in batch.ends(0).warning and table.read_text() == "last year's\n"
    batch.ends(0, 1)
    assert "kept as all.old.csv" in batch.ends(1, 2).warning
    assert (tmp_path / "all.old.csv").read_text() == "last year's\n"
    later = Recorded(tmp_path, "second")
    later.ends(0)
    assert "b.txt,2" in table.read_text()
    assert later.ends(0, 5).warning is None and table.read_text() == "item,total\na.txt,5\n"
    (tmp_path / "a.csv").touch()
    assert find_items(later.plan.config, "*.csv", str(table))[0] == ("a.csv",)


@pytest.mark.parametrize("entry", ["tables/all.csv", "tables", "*.CSV"])
def test_a_read_only_table_is_refused(tmp_path, entry):
    (tmp_path / "tables").mkdir()
    (table := tmp_path / "tables/all.csv").write_text("signed off\n")
    batch = Recorded(tmp_path, collect="tables/all.csv", read_only=[entry])
    for attempt in (lambda: freeze(batch.plan), lambda: batch.ends(0, 1)):
        with pytest.raises(SkloError, match="protected by `read_only`"):
            attempt()
    assert table.read_text() == "signed off\n"


def test_numbers_keep_their_digits_and_excel_gets_its_mark(tmp_path):
    numbers = "[12.345678901234567891,89421030000123456789,38.90]"
    Recorded(tmp_path, collect="all.jsonl").ends(0, numbers)
    assert (tmp_path / "all.jsonl").read_text() == f'{{"item":"a.txt","total":{numbers}}}\n'
    Recorded(tmp_path, "second", items=("Žilina",)).ends(0, "-0.000000100000000000000001")
    assert (tmp_path / "all.csv").read_bytes() == "item,total\nŽilina,-0.000000100000000000000001\n".encode("utf-8-sig")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.json", '{"n": 0.12345678901234567890}'),
        ("a.yaml", "n: +.12345678901234567890"),
        ("a.toml", "n = 0.123_45678901234567890"),
        ("a.csv", "n;note\n0,12345678901234567890;\n"),
    ],
)
def test_every_format_gives_a_decimals_own_digits(path, text):
    schema = {"type": "array", "items": {"type": "object", "properties": {"n": {"type": "number"}}}}
    with jsontext.digits_kept():
        exact = jsontext.exact(formats.parse(path, text, schema if path == "a.csv" else None))
    assert '"n":0.12345678901234567890' in exact and json.loads(exact)


def test_two_spellings_are_one_file_where_the_file_system_says_so(tmp_path, monkeypatch):
    for name in ("north/A.txt", "south/a.txt"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    plan = Recorded(tmp_path, items=("north/A.txt", "south/a.txt")).plan
    both = Recorded(tmp_path, inputs=["north/A.txt"], artifacts=["north/a.txt"]).plan.config
    if not (tmp_path / "NORTH").exists():
        assert freeze(plan) and find_inputs(both) == ["north/A.txt"]
        lstat = type(tmp_path).lstat
        monkeypatch.setattr(type(tmp_path), "lstat", lambda path: lstat(path.with_name(path.name.lower())))
    with pytest.raises(SkloError, match="would both write"):
        freeze(plan)
    with pytest.raises(SkloError, match="both an input and an artifact"):
        find_inputs(both)
