import pytest

from activities.evidence.amounts import amounts, decimal_mark
from activities.evidence.dates import Calendar


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Gesamt: 4 615,20 EUR", ["4615.20"]),
        ("RM38.90 and 1,008.00 or 1'200.5", ["38.90", "1008.00", "1200.5"]),
        ("-120, (\u22123) and -$4.50, but KX-4471, - 7 and 10-12", ["-120", "-3", "-4.50", "4471", "7", "10", "12"]),
        ("rounding 0.02- of (12.50) in (3)", ["-0.02", "12.50|-12.50", "3"]),
        ("1.234", ["1.234|1234"]),
        ("1.234 at 7,45", ["1234", "7.45"]),
        ("12:01:43 on 19/05/16 or 2031-03-04 or 17. 3. 2031 from 10.20.4.31:443", ["443"]),
        ("P-1-5 105", ["1", "5", "105"]),
        ("ports 1,22,3", ["1", "22", "3"]),
        ("card 89421030000123456789.", ["89421030000123456789"]),
        ("合計1200円", ["1200"]),
    ],
)
def test_a_number_is_read_whole_and_with_its_sign(text, expected):
    assert ["|".join(map(str, found.readings)) for found in amounts(text, decimal_mark(text))] == expected


def test_a_comma_ends_a_cell_unless_it_is_quoted():
    found = list(amounts('a,12,345,"1,200.50"', in_cells=True))
    assert [(str(one.readings[0]), one.start) for one in found] == [("12", 2), ("345", 5), ("1200.50", 10)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("03/10/2031", ["2031-10-03|2031-03-10"]),
        ("24/09/2031 and 03/10/2031", ["2031-09-24", "2031-10-03"]),
        ("09/24/31 and 03/10/31", ["2031-09-24", "2031-03-10"]),
        ("bis 19.04.27 oder 17. 3. 2026", ["2027-04-19", "2026-03-17"]),
        ("4 March 2026, March 5th, 2026 and 6. marca", ["2026-03-04", "2026-03-05", "2026-03-06"]),
        ("于2031年3月4日 2031-03-05T10:00 28 MAR 18", ["2031-03-04", "2031-03-05", "2018-03-28"]),
        ("12:01:43 from 10.2.4.31, 4 boxes, 31/31/2031", []),
    ],
)
def test_a_date_is_read_in_the_order_that_the_text_shows(text, expected):
    assert ["|".join(map(str, found.readings)) for found in Calendar.of(text).dates(text)] == expected
