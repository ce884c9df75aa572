import shutil
import zipfile
from email.message import EmailMessage
from pathlib import Path

import docx
import duckdb
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from activities.tools import documents, isolation, tables
from activities.tools.files.reading import read_file
from activities.tools.files.searching import search_files
from activities.tools.files.textfile import count_lines, lines
from activities.tools.workspace import ToolError


@pytest.fixture(autouse=True)
def samples(work):
    shutil.copytree(Path(__file__).with_name("samples"), work, dirs_exist_ok=True)


def text_of(path):
    return [line.text for line in lines(path, 60)]


def test_a_pdf_has_numbered_lines_and_marks_its_pages_under_any_name(work, scope):
    assert text_of(shutil.copy(work / "invoice.pdf", work / "0a1b2c")) == [
        *("[page 1]", "Invoice 2031-17", "Total: £1,250.50"),
        *("[page 2 has no text: it is blank or scanned]", "[page 3]", "Pay by 3 May 2031."),
    ]
    assert search_files(scope(), "pay by", "invoice.pdf").text == "invoice.pdf:6: Pay by 3 May 2031."


def test_a_document_is_converted_once_until_it_changes(work):
    path = work / "invoice.pdf"
    first = documents.text_of(path, 60)
    assert documents.text_of(path, 30) is first
    first.path.unlink()
    assert count_lines(path, 60) == 6
    shutil.copy(work / "book.ods", path)
    assert text_of(path)[0] == "[sheet Sales]"


def test_a_word_file_shows_tables_headers_and_tracked_changes_as_accepted(work):
    letter = docx.Document()
    letter.sections[0].header.paragraphs[0].text = "Lease 7"
    changed = letter.add_paragraph("The rent is ")._p
    changed.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>500</w:delText></w:r></w:del>"))
    changed.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>650</w:t></w:r></w:ins>"))
    for cell, text in zip(letter.add_table(1, 2).rows[0].cells, ["Deposit", "two\nmonths"], strict=True):
        cell.text = text
    letter.save(work / "a.docx")
    assert text_of(work / "a.docx") == ["The rent is 650", "Deposit | two months", "[header]", "Lease 7"]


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


def test_mail_is_decoded_and_names_what_it_leaves_out(work):
    mail = EmailMessage()
    mail["Received"], mail["From"], mail["Subject"] = "from relay", "eva@example.com", "Objednávka č. 7"
    mail.set_content("<style>p {}</style><p>Pošlite <b>3</b> kusy.</p>", "html", "iso-8859-2", cte="base64")
    mail.add_attachment(b"%PDF", "application", "pdf", filename="order.pdf")
    (work / "a.eml").write_bytes(bytes(mail).replace(b"\n", b"\r\n"))
    (work / "box").write_bytes((b"From eva Mon Feb  3 04:05:06 2031\n" + bytes(mail) + b"\n") * 2)
    shown = [
        *("From: eva@example.com", "Subject: Objednávka č. 7", "", "Pošlite 3 kusy."),
        *("[attachment order.pdf, not shown]", "[other headers]", "Received: from relay"),
    ]
    assert text_of(work / "a.eml") == shown
    assert text_of(work / "box") == ["[message 1]", *shown, "[message 2]", *shown]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("scan.pdf", "scanned"),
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
    monkeypatch.setattr(documents, "MAX_UNPACKED_BYTES", 1_000_000)
    with zipfile.ZipFile(work / "book.xlsx", "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/more.xml", " " * 3_000_000)
    with pytest.raises(ToolError, match="3 MB when unpacked"):
        text_of(work / "book.xlsx")
    with (work / "invoice.pdf").open("ab") as file:
        file.truncate(101_000_000)
    with pytest.raises(ToolError, match="limit for a document is 100 MB"):
        text_of(work / "invoice.pdf")
    monkeypatch.setattr(isolation, "MEMORY_BYTES", 1_000_000)
    with pytest.raises(ToolError, match="more than 1 MB of memory"):
        text_of(work / "book.ods")


def test_the_first_read_of_a_large_table_is_its_outline(work, scope):
    (work / "a.csv").write_text("region;amount\n" + "north;1,5\n" * 5000)
    page = read_file(scope(), "a.csv")
    assert page.text.startswith('[A table of 5,000 rows: "region" text, "amount" number.]\n1: region;amount\n2: north')
    assert page.read_on == (9, 1) and read_file(scope(), "a.csv", offset=9).text.startswith("9: north;1,5")
    duckdb.sql("from range(50)").write_parquet(str(work / "a.parquet"))
    assert read_file(scope(), "a.parquet").text.startswith('[A table of 50 rows: "range" number.]\nrange\n0\n1\n')
