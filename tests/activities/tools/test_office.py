import io
import zipfile
from datetime import date
from decimal import Decimal

import docx
import pytest
from python_calamine import CalamineWorkbook

from activities.tools import office
from activities.tools.workspace import ToolError
from sklo.workbook import workbook


def sheets_of(data):
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    return {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}


@pytest.mark.parametrize("text", ["=1+1", "{=A1}", "@SUM(A1)", "-2", "https://example.org", "<r><t>x</t></r>", "007"])
def test_a_text_stays_text_in_a_workbook(text):
    data = workbook({"Values": [["name"], [text]]})
    assert sheets_of(data) == {"Values": [["name"], [text]]}
    assert b"<f" not in zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")


def test_no_digit_is_lost_and_any_name_makes_a_sheet():
    row = [12345678901234567890, Decimal("0.12345678901234567"), 1.5, True]
    assert sheets_of(workbook({"a/b": [list("wxyz"), row], "A:B": []})) == {
        "a b": [list("wxyz"), ["12345678901234567890", "0.12345678901234567", 1.5, True]],
        "2 A B": [],
    }


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("\ufeffcode;net;due\r\n007;12.50;2026-03-04\r\n", [["code", "net", "due"], ["007", 12.5, date(2026, 3, 4)]]),
        ('[{"a": "1"}, {"b": 2}]', [["a", "b"], ["1", ""], ["", 2]]),
        ('{"Sheet1": [["a"], [1]]}', [["a"], [1]]),
    ],
)
def test_rows_become_a_workbook(content, rows):
    assert sheets_of(office.made("Out.XLSX", content)) == {"Sheet1": rows}


@pytest.mark.parametrize(
    ("content", "why"), [("| a |\n|---|", "Markdown"), ('{"a": 1}', "no rows"), ("a\n" + "x" * 40_000, "at most")]
)
def test_what_is_no_table_is_refused_with_the_reason(content, why):
    with pytest.raises(ToolError, match=why):
        office.made("out.xlsx", content)


def test_markdown_becomes_a_word_file_in_its_own_styles():
    text = "# Title\n\nA **b**.[^n]\n\n> said\n\n1. one\n   - two\n\n| a |\n|---|\n| b |\n\n[^n]: a.log:3\n"
    data = office.made("out.docx", text)
    document = docx.Document(io.BytesIO(data))

    styles = [paragraph.style.name for paragraph in document.paragraphs]
    assert styles == ["Heading 1", "Normal", "Quote", "List Number", "List Bullet 2"]
    assert document.tables[0].cell(1, 0).text == "b"
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        assert b"a.log:3" in archive.read("word/footnotes.xml")
        assert {entry.date_time[0] for entry in archive.infolist()} == {1980}
