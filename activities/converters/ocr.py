"""Scans and photos, read on this machine by the models that come with RapidOCR."""

import io
import json
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

from PIL import Image, ImageOps, ImageSequence

from activities.converters import layout
from activities.converters.layout import Piece
from activities.converters.line import Box, Line, Place, Unreadable
from activities.converters.stored import kept

MAX_PAGES = 200
MAX_PIXELS = 100_000_000
SIDE_PIXELS = 2200
"""The longer side of a page, which makes about 200 dpi of A4."""
NO_TEXT = "has no text, and OCR finds none in it. If it is a scanned page, scan it again, larger and sharper."
_SEARCHED_PIXELS = 800_000
"""The size at which the lines are looked for, which takes most of the time. They are read at full size."""
_VOTERS = 12
_NOISE = 0.5
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
"""The models often give the full-width form of a bracket or a colon."""

Quad = Any
"""A line's four corners, clockwise from the top left."""

Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS holds instead, with a message of its own.


def lines(data: bytes) -> Iterator[Line]:
    picture = Image.open(io.BytesIO(data))
    pages = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
    hold_to_pages(pages)
    is_blank = True
    for number, frame in zip(range(1, pages + 1), ImageSequence.Iterator(picture), strict=False):
        if (pixels := math.prod(frame.size)) > MAX_PIXELS:
            raise Unreadable(f"has {pixels:,} pixels, and the limit is {MAX_PIXELS:,}. Make it smaller.")
        found = list(page_lines(_as_shown(frame), number))
        is_blank &= not found
        yield from [Line(f"[page {number}, scanned]", Place(number)), *found] if pages > 1 else found
    if is_blank:
        raise Unreadable(NO_TEXT)


def hold_to_pages(pages: int) -> None:
    if pages > MAX_PAGES:
        raise Unreadable(f"has {pages:,} scanned pages, and the limit for OCR is {MAX_PAGES}. Split it.")


def _as_shown(frame: Image.Image) -> Image.Image:
    """In grey, on white, and the way up that the camera noted."""
    picture = ImageOps.exif_transpose(frame)
    if picture.mode.startswith("I"):
        picture = picture.convert("I").point(lambda level: level / 256)
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return _shrunk(picture.convert("L"), SIDE_PIXELS**2)


def _shrunk(picture: Image.Image, pixels: int) -> Image.Image:
    scale = math.sqrt(pixels / math.prod(picture.size))
    size = math.ceil(picture.width * scale), math.ceil(picture.height * scale)
    return picture.resize(size) if scale < 1 else picture


def page_lines(picture: Image.Image, number: int, known: Sequence[Box] = ()) -> Iterator[Line]:
    """The lines of a page, but for the text in the `known` places.

    Each page is kept as soon as it is read, so that a long scan that ran out of time goes on where it stopped.
    """
    source = str(picture.size).encode() + picture.tobytes()
    found = json.loads(kept(source, lambda: json.dumps(list(map(astuple, _pieces(picture)))).encode()))
    pieces = (Piece(*piece) for piece in found)
    return layout.lines((piece for piece in pieces if not any(_covers(box, piece.box) for box in known)), number)


def _covers(box: Box, other: Box) -> bool:
    """Whether a box has the middle of another in it."""
    return box[0] < (other[0] + other[2]) / 2 < box[2] and box[1] < (other[1] + other[3]) / 2 < box[3]


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Without it, ONNX Runtime reports to its makers.
    import rapidocr

    models = Path(rapidocr.__file__).with_name("models")
    settings = {
        # With a path, a model is never downloaded.
        **{f"{part}.model_path": str(next(models.glob(f"*_{part.lower()}_*.onnx"))) for part in ("Det", "Cls", "Rec")},
        "Global.log_level": "critical",
        "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        "Det.limit_side_len": 32,
        "Rec.rec_img_shape": [3, 48, 48],  # Padding each word to a whole line's width would double the time.
        "Rec.rec_batch_num": 1,
    }
    return rapidocr.RapidOCR(params=settings)


def _pieces(picture: Image.Image) -> Iterator[Piece]:
    quads, crops = _found(picture)
    if turns := _turns(quads, crops):
        quads, crops = _found(picture.rotate(90 * turns, expand=True))
    if not quads:
        return
    engine = _engine()
    engine.return_word_box = True
    read = engine.recognize_txt(crops)
    slope = median(math.atan2(*(quad[1] - quad[0])[::-1]) for quad in sorted(quads, key=_width)[-_VOTERS:])
    cos, sin = math.cos(slope), math.sin(slope)
    for quad, text, score, letters in zip(quads, read.txts, read.scores, read.word_results, strict=True):
        # A word that is hard to read is kept, with its low confidence. Specks and ornaments are not.
        if text.strip() and (score > _NOISE or sum(map(str.isalnum, text)) > 2):
            xs, ys = zip(*((x * cos + y * sin, y * cos - x * sin) for x, y in quad.tolist()), strict=True)
            top, bottom = (ys[0] + ys[1]) / 2, (ys[2] + ys[3]) / 2
            telling = [sure for letter, sure in zip(text, letters.confs, strict=False) if letter.isalnum()]
            box = layout.around(_turned_back(x, y, turns, picture.size) * 2 for x, y in quad.tolist())
            yield Piece(
                text.strip().translate(_NARROW),
                min(xs),
                top,
                max(xs),
                bottom,
                box,
                round(min(telling, default=score), 3),
            )


def _found(picture: Image.Image) -> tuple[list[Quad], list[Any]]:
    """Where the lines are, and the picture of each."""
    import numpy

    engine, small = _engine(), _shrunk(picture, _SEARCHED_PIXELS)
    boxes = engine._load_det_model()(numpy.asarray(small.convert("RGB"))).boxes
    quads = [] if boxes is None else list((boxes * (picture.width / small.width)).astype("float32"))
    return quads, engine.crop_text_regions(numpy.asarray(picture.convert("RGB")), quads)


def _width(quad: Quad) -> float:
    return math.dist(quad[0], quad[1])


def _turns(quads: list[Quad], crops: list[Any]) -> int:
    """How many quarter turns to the left make the text upright. A tall line's picture has had one already."""
    if not quads:
        return 0
    is_tall = sum(math.dist(quad[0], quad[3]) - _width(quad) for quad in quads) > 0
    longest = sorted(crops, key=lambda crop: crop.shape[1] / crop.shape[0])[-_VOTERS:]
    votes = _engine().cls_and_rotate(longest)[1].cls_res
    return int(is_tall) + 2 * int(sum(score if label == "180" else -score for label, score in votes) > 0)


def _turned_back(x: float, y: float, turns: int, size: tuple[int, int]) -> tuple[float, float]:
    """A point of the upright picture, as fractions of the picture that was given."""
    width, height = size[::-1] if turns % 2 else size
    x, y = x / width, y / height
    for _ in range(turns):
        x, y = 1 - y, x
    return x, y
