"""PDF: the text that each page shows, with its filled forms, and by OCR where a page is a picture."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from activities.converters import layout, ocr
from activities.converters.layout import Piece
from activities.converters.line import ENCRYPTED, Line, Place, Unreadable
from activities.converters.pdf_page import Page, Run, View, entries, text_runs

MAX_PAGES = 2000
_STAMP_CHARS = 200
"""A page with a large picture and less text than this is a scan with a stamp or a page number."""
_LARGE_PICTURE = 0.25


def lines(data: bytes) -> Iterator[Line]:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable(ENCRYPTED) from None
        raise
    if len(document) > MAX_PAGES:
        raise Unreadable(f"has {len(document):,} pages, and the limit is {MAX_PAGES:,}. Split it.")
    document.init_forms()
    if len(document) > ocr.MAX_PAGES:
        ocr.hold_to_pages(sum(not page.get_textpage().count_chars() and bool(_pictured(page)) for page in document))
    is_blank = True
    for number, page in enumerate(document, 1):
        remark, found = _read(page, number)
        is_blank &= not found
        yield from [Line(f"[page {number}{remark}]", Place(number)), *found]
        page.close()
    if is_blank:
        raise Unreadable(ocr.NO_TEXT)


def _read(page: Page, number: int) -> tuple[str, list[Line]]:
    """What is to be said of a page, and its lines."""
    view, pictured = View(page), _pictured(page)
    runs = list(text_runs(page, view))
    written = "".join(run.text for run in runs)
    is_garbled, is_pictured = written.count("�") * 3 > len(written), pictured > _LARGE_PICTURE
    runs = [*(() if is_garbled else runs), *entries(page, view)]
    found = _laid_out(runs, view, number)
    if is_garbled or (is_pictured and len(written) < _STAMP_CHARS) or not (runs or view.is_blank):
        known = [run.piece(view).box for run in runs if not run.is_hidden]
        found = [*ocr.page_lines(view.rendered(ocr.SIDE_PIXELS), number, known), *found]
        return ", scanned" if found else " has no text that OCR can find", found
    if is_pictured:
        return ", scanned, as its own text layer has it" if _has_layer(page) else ", whose pictures are not read", found
    return "" if found else " is blank", found


def _laid_out(runs: list[Run], view: View, number: int) -> list[Line]:
    """The text that runs in the usual direction comes first, and hidden text last."""
    directions: dict[tuple[bool, int], list[Piece]] = defaultdict(list)
    for run in runs:
        directions[run.is_hidden, run.angle].append(run.piece(view))
    return [
        replace(line, text=f"[hidden] {line.text.strip()}") if is_hidden else line
        for (is_hidden, _), pieces in sorted(directions.items(), key=lambda group: (group[0][0], -len(group[1])))
        for line in layout.lines(pieces, number)
    ]


def _has_layer(page: Page) -> bool:
    """Whether a scanner has laid its own reading over the picture, as invisible text."""
    modes = map(raw.FPDFTextObj_GetTextRenderMode, page.get_objects([raw.FPDF_PAGEOBJ_TEXT]))
    return raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes


def _pictured(page: Page) -> float:
    """The share of a page that pictures cover."""
    area = 0.0
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        scale, inner = 1.0, picture
        while inner is not None:
            a, b, c, d, _, _ = inner.get_matrix().get()
            scale, inner = scale * abs(a * d - b * c), inner.container
        area += scale
    return area / max(float(math.prod(page.get_size())), 1)
