import pypdfium2
import pytest
from PIL import ImageOps

from activities.converters.conversion import convert
from activities.converters.line import Unreadable
from tests.pages import SAMPLES, pdf, write

LEFT = ["Members may borrow up to six books", "at a time, and keep each of them", "for three weeks without a fee."]
RIGHT = ["Maps and journals stay in the hall,", "where anyone may read them during", "the usual opening hours."]


def cells(*rows, step=120):
    """Drawn column by column, from the right."""
    places = ((x, y, text) for y, row in enumerate(rows) for x, text in enumerate(row) if text)
    return "".join(write(50 + step * x, 700 - 15 * y, text) for x, y, text in sorted(places, reverse=True))


def test_what_a_word_processor_printed_keeps_superscripts_and_strikes(read):
    found = read((SAMPLES / "lease.pdf").read_bytes())
    assert found[3:5] == ["The limit is 10^5 cells of CO₂.", "The café owes £~~900~~750."]


def test_a_value_stays_under_its_heading_whatever_order_it_was_drawn_in(read):
    _, head, paid, received = read(pdf(cells(["Day", "Out", "In"], ["Monday", "41", ""], ["Friday", "", "97"])))
    assert (paid.index("41"), received.index("97")) == (head.index("Out"), head.index("In"))


def test_columns_of_prose_are_read_in_turn_but_those_of_a_table_are_not(read):
    assert read(pdf(cells(*zip(LEFT, RIGHT, strict=True), step=260)))[1:] == LEFT + RIGHT
    rows = [(one.capitalize(), other.capitalize()) for one, other in zip(LEFT, RIGHT, strict=True)]
    assert [
        tuple(filter(None, map(str.strip, line.split("   ")))) for line in read(pdf(cells(*rows, step=260)))[1:]
    ] == rows


def test_text_that_the_page_does_not_show_is_left_out_or_marked(read):
    covered = write(50, 600, "covered") + "40 590 90 30 re f\n"
    unseen = write(620, 700, "outside") + write(50, 650, "white", state="1 g") + covered
    assert read(pdf(write(50, 700, "shown") + unseen))[1:] == ["shown", "[hidden] white", "[hidden] covered"]


def test_a_form_shows_what_was_filled_in(read):
    box = "/Subtype/Widget/FT/Btn/T({0})/V/{1}/AS/{1}/AP<</N<</Yes<<>>>>>>/Rect[120 {2} 132 {3}]"
    notes = [
        "/Subtype/Widget/FT/Tx/T(a)/V(Eva)/Rect[120 696 200 712]",
        box.format("b", "Yes", 678, 690),
        box.format("c", "Off", 658, 670),
        "/Subtype/Widget/FT/Ch/Ff 131072/T(d)/V(2)/Opt[[(1)(One)][(2)(Two)]]/Rect[120 636 200 652]",
        "/Subtype/FreeText/Contents(Paid)/Rect[120 616 200 632]",
        "/Subtype/Widget/FT/Tx/F 2/T(e)/V(unseen)/Rect[120 596 200 612]",
    ]
    labels = "".join(write(50, 700 - 20 * n, text) for n, text in enumerate(["Name", "Post", "Fax", "Beds", "State"]))
    found = [" ".join(line.split()) for line in read(pdf(labels, notes=notes))[1:]]
    assert found == ["Name Eva", "Post ☒", "Fax ☐", "Beds Two", "State Paid"]


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_box_fits_the_page_as_it_is_rendered(turn):
    data = pdf(
        write(150, 600, "Total due") + write(300, 600, "120.50"), keys=f"/Rotate {turn}/CropBox[100 200 500 800]"
    )
    _, line = convert(data)
    picture = pypdfium2.PdfDocument(data)[0].render(grayscale=True).to_pil()
    ink = [edge / side for edge, side in zip(ImageOps.invert(picture).getbbox(), picture.size * 2, strict=True)]
    assert line.text.split() == ["Total", "due", "120.50"] and line.place.box == pytest.approx(ink, abs=0.015)
    assert (line.place.page, line.place.confidence) == (1, None)


def test_too_many_pages_are_refused(read):
    with pytest.raises(Unreadable, match="2,001 pages, and the limit is 2,000"):
        read(pdf(*[""] * 2001))
