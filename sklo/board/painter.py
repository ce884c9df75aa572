"""A script that prints one page of a PDF or a picture as WebP, in the way that the boxes of its lines fit.

Only these pixels reach the browser, and never the document's own bytes. See `isolated`.
"""

import json
import signal
import sys

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from PIL import Image, ImageOps

SIDE_PIXELS = 1600


def of_pdf(path: str, number: int) -> Image.Image:
    document = pdfium.PdfDocument(path)
    document.init_forms()
    page = document[number - 1]
    picture: Image.Image = page.render(SIDE_PIXELS / max(page.get_size())).to_pil()
    return picture


def of_picture(path: str, number: int) -> Image.Image:
    frames = Image.open(path)
    frames.seek(number - 1)
    picture = ImageOps.exif_transpose(frames)
    if picture.mode.startswith("I"):
        picture = picture.convert("I").point(lambda level: level / 256)
    picture = picture.convert("RGBA")
    picture.thumbnail((SIDE_PIXELS, 4 * SIDE_PIXELS))  # A receipt is long, and has to stay legible.
    return picture


if __name__ == "__main__":
    request = json.load(sys.stdin)
    signal.alarm(request["alarm"])
    painted = (of_pdf if request["is_pdf"] else of_picture)(request["path"], request["page"])
    painted.save(sys.stdout.buffer, "WEBP", method=0)
