import io

import pytest
import xlsxwriter

from activities.converters import workbook
from tests.pages import SAMPLES


@pytest.fixture
def book():
    with xlsxwriter.Workbook(data := io.BytesIO()) as made:
        sheet = made.add_worksheet("Costs")
        sheet.write_row("B3", ["item", "margin", "rate", "each"])
        sheet.write_row("B4", ["rope", 3])
        sheet.write("D4", 0.125, made.add_format({"num_format": "0.0%"}))
        sheet.write_formula("E4", "=1/0", value="#DIV/0!")
        sheet.write_row("B5", ["twine", 4])
        sheet.write_formula("C7", "=SUM(C4:C5)")
        sheet.set_row(4, options={"hidden": True})
        sheet.set_column("C:C", options={"hidden": True})
    return data.getvalue()


def test_a_row_shows_formats_errors_and_what_is_hidden_and_knows_its_cell(book):
    assert [(line.place.cell, line.text) for line in workbook.lines(book)] == [
        (None, "[sheet Costs]"),
        ("Costs!B3", "item | [hidden] margin | rate | each"),
        ("Costs!B4", "rope | [hidden] 3 | 12.5% | #DIV/0!"),
        ("Costs!B5", "[hidden row] twine | [hidden] 4"),
        ("Costs!C7", " | [hidden] [formula not calculated]"),
    ]


def test_a_query_gets_values_and_never_a_blank_for_an_error(book):
    (sheet,) = workbook.sheets(book)
    assert sheet.rows[1] == ["rope", 3, 0.125, "#DIV/0!"] and sheet.rows[4][1] == "[formula not calculated]"
    assert "such as row 5" in sheet.notes[0]


@pytest.mark.parametrize(("name", "cell"), [("formats.ods", "One!B8"), ("formats.xls", None)])
def test_older_formats_show_the_same_and_never_a_wrong_cell(name, cell):
    found = {line.text.strip(" |"): line.place.cell for line in workbook.lines((SAMPLES / name).read_bytes())}
    assert found["1,250.46 € | 00731 | TRUE"] == cell and "hid" not in found and "[hidden sheet H]" in found
