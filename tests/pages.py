"""Small PDFs and scans, drawn on the spot."""

import io
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

SAMPLES = Path(__file__).parent / "activities" / "tools" / "samples"


def write(x, y, words, size=11, state=""):
    """Drawing commands for a line of Helvetica, from the bottom left in points."""
    return f"q BT {state} /F {size} Tf {x} {y} Td ({words}) Tj ET Q\n"


def pdf(*pages, keys="", notes=()):
    """A4 pages of these drawing commands. `keys` go into each page, and `notes` are its annotations and fields."""
    numbers = " ".join(f"{3 + n} 0 R" for n in range(len(notes)))
    first = 3 + len(notes)
    kids = " ".join(f"{first + 2 * n} 0 R" for n in range(len(pages)))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{f'/AcroForm<</Fields[{numbers}]>>' if notes else ''}>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 595 842]{font}>>",
        *(f"<</Type/Annot{note}>>" for note in notes),
    ]
    for n, drawing in enumerate(pages):
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {first + 2 * n + 1} 0 R/Annots[{numbers}]{keys}>>")
        objects.append(f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream")
    body = "".join(f"{n} 0 obj\n{one}\nendobj\n" for n, one in enumerate(objects, 1))
    return f"%PDF-1.6\n{body}trailer<</Root 1 0 R>>\n".encode("latin-1")


def paper(*lines, size=26, width=560):
    """A picture of printed lines. A tab sets what follows it against the right edge."""
    picture = Image.new("L", (width, round(size * 1.6 * (len(lines) + 2))), "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(size)
    for number, line in enumerate(lines, 1):
        left, _, right = line.partition("\t")
        pen.text((size, size * 1.6 * number), left, "black", font)
        pen.text((width - size, size * 1.6 * number), right, "black", font, anchor="ra")
    return picture


def saved(picture, kind, **options):
    picture.save(data := io.BytesIO(), kind, **options)
    return data.getvalue()
