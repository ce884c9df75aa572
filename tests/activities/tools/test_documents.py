import re
import shutil
import zipfile
import zlib

import duckdb
import pytest

from activities.converters import formats, stored
from activities.tools import documents, isolation, tables
from activities.tools.documents import processes
from activities.tools.files.reading import read_file
from activities.tools.files.searching import search_files
from activities.tools.files.textfile import count_lines, lines
from activities.tools.workspace import ToolError
from sklo.home import converted
from sklo.store.objects import digest
from tests.pages import SAMPLES, paper


@pytest.fixture(autouse=True)
def samples(work):
    shutil.copytree(SAMPLES, work, dirs_exist_ok=True)


def text_of(path):
    return [line.text for line in lines(path, 60)]


def test_a_pdf_has_numbered_lines_and_marks_its_pages_under_any_name(work, scope):
    assert text_of(shutil.copy(work / "invoice.pdf", work / "0a1b2c")) == [
        *("[page 1]", "Invoice 2031-17", "Total: £1,250.50"),
        *("[page 2 is blank]", "[page 3]", "Pay by 3 May 2031."),
    ]
    assert search_files(scope(), "pay by", "invoice.pdf").text == "invoice.pdf:6: Pay by 3 May 2031."
    assert documents.place_of(work / "invoice.pdf", 6, 60).page == 3


def test_a_document_is_converted_once_until_it_changes(work):
    path = work / "invoice.pdf"
    first = documents.text_of(path, 60)
    assert documents.text_of(path, 30) is first
    first.path.unlink()
    assert count_lines(path, 60) == 6
    shutil.copy(work / "book.ods", path)
    assert text_of(path)[0] == "[sheet Sales]"


def test_a_document_keeps_its_lines_for_good_and_gives_none_away(work):
    data = (work / "invoice.pdf").read_bytes()
    stored.kept(data, lambda: b'["As an older Sklo read it", 7, null, null, null]\n')
    assert text_of(work / "invoice.pdf") == ["As an older Sklo read it"]
    assert documents.place_of(work / "invoice.pdf", 1, 60) == documents.Place(page=7)
    (kept := converted(digest(data))).write_bytes(kept.read_bytes()[:9])
    assert text_of(shutil.copy(work / "invoice.pdf", work / "again"))[1] == "Invoice 2031-17"
    with pytest.raises(zlib.error):
        zlib.decompress(kept.read_bytes()[12:])
    assert b"Invoice" not in kept.read_bytes()


def test_a_scan_says_how_sure_each_line_is_but_not_in_its_text(work, scope):
    paper("Total due 18.45").save(work / "a.png")
    assert "Not searched: a.png" in search_files(scope(config={"hidden": ["*", "!a.png"]}), "due").text
    assert re.fullmatch(r"1: \[OCR \d+%] Total due 18.45", read_file(scope(), "a.png").text)
    assert text_of(work / "a.png") == ["Total due 18.45"] and not documents.needs_ocr(work / "a.png")


def test_a_web_page_is_text_as_evidence_and_markup_where_it_may_be_edited(work, scope):
    (work / "a.html").write_text("<html>\n<p>Open <b>daily</b></p>")
    assert read_file(scope(["a.html"]), "a.html").text == "1: Open daily"
    assert read_file(scope(), "a.html", offset=2).text == "2: <p>Open <b>daily</b></p>"
    assert search_files(scope(), "<b>", "a.html").text.startswith("a.html:2:")
    citing = scope(config={"artifacts": [{"path": "out.md", "cites_evidence": True}]})
    assert read_file(citing, "a.html").text == "1: Open daily"


@pytest.mark.parametrize("name", ["book.xlsx", "book.xls", "book.ods"])
def test_a_workbook_is_read_and_queried_by_sheet(work, scope, name):
    assert text_of(work / name)[2:4] == ["town | amount | day", "Košice | 1250.5 | 2031-02-13"]
    assert text_of(work / name)[6:] == ["[sheet Costs]", "kind | cost", "rent | 1.234", "heat | 2"]
    first = tables.rows(scope().workspace, f"select sum(amount), max(day) from '{name}'", 60, 9)
    assert first.rows == [[1179.5, "2031-11-30"]] and "#Costs" in first.notes[0]
    costs = tables.rows(scope().workspace, f"select sum(cost) from '{name}#costs'", 60, 9)
    assert (costs.rows, costs.files, costs.notes) == ([[3.234]], [name], [])
    with pytest.raises(ToolError, match="It has 'Sales', 'Costs'"):
        tables.shape(scope().workspace, f"{name}#Cost")


def test_a_merged_label_belongs_to_each_of_its_rows(scope):
    assert tables.rows(scope().workspace, "select sum(n) from 'merged.xlsx' where region = 'east'", 60, 9).rows == [[3]]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("locked.pdf", "encrypted"),
        ("locked.xlsx", "encrypted"),
        ("cut invoice.pdf", "damaged"),
        ("cut book.xlsx", "damaged"),
        ("cut book.xls", "damaged"),
    ],
)
def test_a_document_that_cant_be_shown_fails_with_its_cause(work, scope, name, cause):
    if name.startswith("cut "):
        (work / name).write_bytes((work / name[4:]).read_bytes()[:600])
    with pytest.raises(ToolError, match=f"{name} .*{cause}"):
        read_file(scope(), name)
    assert cause in search_files(scope(), "town", name).text


def test_a_document_past_a_limit_is_refused(work, monkeypatch):
    monkeypatch.setattr(formats, "MAX_UNPACKED_BYTES", 1_000_000)
    with zipfile.ZipFile(work / "book.xlsx", "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/more.xml", " " * 3_000_000)
    with pytest.raises(ToolError, match="3 MB when unpacked"):
        text_of(work / "book.xlsx")
    with (work / "invoice.pdf").open("ab") as file:
        file.truncate(101_000_000)
    with pytest.raises(ToolError, match="limit for a document is 100 MB"):
        text_of(work / "invoice.pdf")
    monkeypatch.setattr(isolation, "MEMORY_BYTES", 1_000_000)
    monkeypatch.setattr(processes, "_idle", {})
    with pytest.raises(ToolError, match="more than 1 MB of memory"):
        text_of(work / "book.ods")


def test_a_converter_serves_the_next_document_unless_it_died_or_ran_out_of_time(work, monkeypatch):
    monkeypatch.setattr(processes, "_idle", idle := {})
    with pytest.raises(ToolError, match="timed out"):
        documents.lines_of(work / "book.ods", 0)
    assert not idle and documents.lines_of(work / "book.ods", 60)
    (first,) = idle
    assert documents.lines_of(work / "book.xls", 60) and list(idle) == [first]
    first.process.kill()
    first.process.wait()
    assert documents.lines_of(work / "book.xlsx", 60)
    (second,) = idle
    second.process.stdin.close()
    assert second.process.wait(30) == 0


def test_the_first_read_of_a_large_table_is_its_outline(work, scope):
    (work / "a.csv").write_text("region;amount\n" + "north;1,5\n" * 5000)
    page = read_file(scope(), "a.csv")
    assert page.text.startswith('[A table of 5,000 rows: "region" text, "amount" number.]\n1: region;amount\n2: north')
    assert page.read_on == (9, 1) and read_file(scope(), "a.csv", offset=9).text.startswith("9: north;1,5")
    duckdb.sql("from range(50)").write_parquet(str(work / "a.parquet"))
    assert read_file(scope(), "a.parquet").text.startswith('[A table of 50 rows: "range" number.]\nrange\n0\n1\n')
