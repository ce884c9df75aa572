import io

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from activities.converters.conversion import convert
from tests.pages import SAMPLES

LEASE = [
    "1. Goods are packed.",
    "2. Freight is prepaid.",
    "Depot | Item | Count",
    "North | Rope | 40",
    "North |  | 365",
]


def saved(document):
    document.save(data := io.BytesIO())
    return data.getvalue()


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(data):
    parts = (
        f'<w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar>',
        "<w:instrText>FORM</w:instrText>",
    )
    return "".join(f"<w:r>{part}</w:r>" for part in (*parts, '<w:fldChar w:fldCharType="end"/>'))


@pytest.mark.parametrize(
    ("xml", "shown"),
    [
        (run("10") + run("-3", '<w:vertAlign w:val="superscript"/>'), "10^-3"),
        (run("1") + run("st", '<w:vertAlign w:val="superscript"/>'), "1st"),
        (run("80", "<w:strike/>") + run("6", "<w:b/>") + run("5"), "~~80~~65"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/><w:t>4</w:t></w:r>', "≥4"),
        (run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "5 µg"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/><w:sym w:font="Other" w:char="F041"/></w:r>', "☑�"),
        (field('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>') + run(" Post"), "☐ Post"),
        (field('<w:ddList><w:result w:val="1"/><w:listEntry w:val="a"/><w:listEntry w:val="b"/></w:ddList>'), "b"),
        (run("Seen") + run("7", "<w:vanish/>"), "Seen"),
        (f"<w:del><w:r><w:delText>500</w:delText></w:r></w:del><w:ins>{run('650')}</w:ins>", "650"),
    ],
)
def test_a_paragraph_reads_as_it_looks(read, xml, shown):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{xml}</w:p>"))
    assert read(saved(document)) == [shown]


def test_headers_and_comments_follow_the_text(read):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Lease 7"
    document.add_comment(document.add_paragraph().add_run("The rent is due."), "When?")
    assert read(saved(document)) == ["The rent is due.", "[header]", "Lease 7", "[comments]", "When?"]


@pytest.mark.parametrize("name", ["lease.odt", "lease.rtf", "lease.doc"])
def test_other_word_processors_files_keep_numbers_strikes_and_columns(read, name):
    found = read((SAMPLES / name).read_bytes())
    assert found[-5:] == LEASE and found[-6].startswith("The café owes £~~900~~750.")
    assert "Save it as DOCX" in found[0] if name == "lease.doc" else "10^5 cells" in found[1]


def test_each_slide_is_a_page_with_its_notes():
    found = [(line.place.page, line.text) for line in convert((SAMPLES / "deck.pptx").read_bytes())]
    assert found == [
        *((1, text) for text in ("[slide 1]", "## Freight", "- Rose by 10^5", "- ~~900~~", "> Say it slowly.")),
        *((2, text) for text in ("[slide 2]", "## Costs", "Item | Cost", " | 40")),
        *((3, "[hidden slide 3]"), (3, "Old plan")),
    ]


def test_slides_in_open_document(read):
    assert read((SAMPLES / "deck.odp").read_bytes())[:2] == ["## Freight", "- Rose by 10^5"]
