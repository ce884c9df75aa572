import pytest
from PIL import Image, ImageFilter, ImageOps

from activities.converters import ocr
from activities.converters.conversion import convert
from activities.converters.line import Unreadable
from tests.pages import paper, saved

PRINTED = ["Harbour Bakery", "Date 14/03/2031", "Rye bread\t3.20", "Total\t18.45"]
WORDS = [line.split() for line in PRINTED]


@pytest.mark.parametrize(("angle", "kind"), [(0, "PNG"), (90, "JPEG"), (180, "TIFF"), (270, "PDF"), (4, "PNG")])
def test_a_page_is_read_any_way_up_and_its_boxes_fit_the_picture(angle, kind):
    picture, last = (
        paper(*lines).rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
        for lines in (PRINTED, ["", "", "", PRINTED[-1]])
    )
    found = [line for line in convert(saved(picture, kind)) if line.place.confidence]
    ink = [edge / side for edge, side in zip(ImageOps.invert(last).getbbox(), last.size * 2, strict=True)]
    assert [line.text.split() for line in found] == WORDS and not found[-1].place.is_unsure
    assert found[-1].place.box == pytest.approx(ink, abs=0.05)


def test_a_smudged_line_is_unsure():
    picture = paper("Total\t18.45", width=300)
    picture.paste(picture.crop(smudge := (220, 35, 280, 75)).filter(ImageFilter.GaussianBlur(4)), smudge)
    (line,) = convert(saved(picture, "PNG"))
    assert line.place.is_unsure


def test_pages_that_were_read_are_kept_for_the_next_try(read, monkeypatch):
    first = paper("Page one")
    read(saved(first, "PNG"))
    monkeypatch.setattr(ocr, "_engine", None)
    both = saved(first, "TIFF", save_all=True, append_images=[first])
    assert read(both) == ["[page 1, scanned]", "Page one", "[page 2, scanned]", "Page one"]


def test_a_picture_without_text_or_past_a_limit_is_refused(read):
    dot = Image.new("1", (1, 1))
    for data, cause in (
        (saved(paper(), "PNG"), "OCR finds none"),
        (saved(Image.new("1", (10_001, 10_000)), "PNG"), "100,010,000 pixels"),
        (saved(dot, "TIFF", save_all=True, append_images=[dot] * 200), "201 scanned pages"),
        (saved(dot, "PDF", save_all=True, append_images=[dot] * 200), "201 scanned pages"),
    ):
        with pytest.raises(Unreadable, match=cause):
            read(data)
