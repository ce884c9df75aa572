"""What a page of a PDF shows: runs of characters and the entries of forms, each with its place."""

import ctypes
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any

from PIL.Image import Image
from pypdfium2 import raw  # type: ignore[import-untyped]

from activities.converters import layout, symbols
from activities.converters.layout import Piece
from activities.converters.line import Box, lowered, raised, struck
from sklo.text import well_formed

Page = Any
_FAINT = 12
"""Grey levels."""
_LOOKED_AT_PIXELS = 800
_TICKS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_NOWHERE: Box = (0, 0, 0, 0)
_RULE_POINTS = 3
Style = Callable[[str], str]
"""How a stretch of characters is written: as it is (`str`), raised, lowered or struck."""


class View:
    """A page as it is shown: cropped, turned, and measured from the top left."""

    def __init__(self, page: Page) -> None:
        self.page, self.turn = page, page.get_rotation()
        self.width, self.height = page.get_size()
        self._left, self._bottom, self._right, self._top = page.get_bbox()
        self._picture = self.rendered(_LOOKED_AT_PIXELS)
        self._rules: dict[int, list[tuple[float, float]]] = defaultdict(list)
        for shape in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1):
            left, top, right, bottom = self.edges(raw.FS_RECTF(*itemgetter(0, 3, 2, 1)(shape.get_bounds())))
            if bottom - top < _RULE_POINTS < right - left:
                self._rules[round((top + bottom) / 2)].append((left, right))

    def rendered(self, pixels: int) -> Image:
        scale = pixels / max(self.width, self.height)
        picture: Image = self.page.render(scale, grayscale=True, may_draw_forms=False).to_pil()
        return picture

    @property
    def is_blank(self) -> bool:
        return not self.has_ink((0, 0, self.width, self.height))

    def has_ink(self, edges: Box) -> bool:
        scale, sides = self._picture.width / self.width, self._picture.size * 2
        left, top, right, bottom = (min(max(int(at * scale), 0), end - 1) for at, end in zip(edges, sides, strict=True))
        darkest, lightest = self._picture.crop((left, top, right + 1, bottom + 1)).getextrema()
        return bool(lightest - darkest > _FAINT)  # type: ignore[operator]

    def is_struck(self, edges: Box) -> bool:
        """Whether a thin line is drawn through the middle of a character."""
        if not self._rules:
            return False
        left, top, right, bottom = edges
        heights = range(round(top + 0.4 * (bottom - top)), round(top + 0.65 * (bottom - top)) + 1)
        return any(start < (left + right) / 2 < end for y in heights for start, end in self._rules.get(y, ()))

    def edges(self, rect: Any) -> Box:
        left, right = rect.left - self._left, rect.right - self._left
        top, bottom = self._top - rect.top, self._top - rect.bottom
        match self.turn:
            case 90:
                return self.width - bottom, left, self.width - top, right
            case 180:
                return self.width - right, self.height - bottom, self.width - left, self.height - top
            case 270:
                return top, self.height - right, bottom, self.height - left
        return left, top, right, bottom

    def holds(self, edges: Box) -> bool:
        return bool(edges[2] > 0 and edges[3] > 0 and edges[0] < self.width and edges[1] < self.height)


def _levelled(edges: Box, angle: int) -> Box:
    """The edges on a page that is turned so that text at this angle, clockwise in degrees, runs level."""
    if not angle:
        return edges
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    corners = [(x * cos + y * sin, y * cos - x * sin) for x in edges[::2] for y in edges[1::2]]
    xs, ys = zip(*corners, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _joined(one: Box, other: Box) -> Box:
    return min(one[0], other[0]), min(one[1], other[1]), max(one[2], other[2]), max(one[3], other[3])


@dataclass
class Run:
    """Characters that follow one another on a line."""

    text: str
    edges: Box
    angle: int = 0
    is_hidden: bool = False

    def piece(self, view: View) -> Piece:
        left, top, right, bottom = self.edges
        box = left / view.width, top / view.height, right / view.width, bottom / view.height
        return Piece(self.text, *_levelled(self.edges, self.angle), box)


def _words(page: Page, view: View) -> Iterator[tuple[int, list[tuple[str, Box]]]]:
    """Each word's angle and its characters, in PDFium's order, which knows scripts that run from the right."""
    text, rect = page.get_textpage(), raw.FS_RECTF()
    handle = text.raw
    codes = [raw.FPDFText_GetUnicode(handle, index) for index in range(text.count_chars())]
    for is_space, group in groupby(range(len(codes)), lambda index: codes[index] in (9, 10, 13, 32, 160)):
        word: list[tuple[str, Box]] = []
        for index in () if is_space else group:
            raw.FPDFText_GetLooseCharBox(handle, index, rect)
            if view.holds(edges := view.edges(rect)):
                word.append((_character(handle, index, codes[index]), edges))
        if word:
            angle = math.degrees(raw.FPDFText_GetCharAngle(handle, index)) + view.turn
            square = round(angle / 90) * 90  # Slanted type has an angle too.
            yield (square if abs(angle - square) < 25 else round(angle)) % 360, word


def _character(handle: Any, index: int, code: int) -> str:
    if code in (2, 0xAD, 0xFFFE):  # PDFium's marks for a hyphen at a line's end.
        return "-"
    if code >> 8 == 0xF0:
        raw.FPDFText_GetFontInfo(handle, index, name := ctypes.create_string_buffer(200), 200, None)
        font = name.value.decode(errors="replace").rpartition("+")[2].removesuffix("MT").removesuffix("-Regular")
        return symbols.shown(chr(code), font)
    return "�" if not 32 <= code <= 0x10FFFF or raw.FPDFText_HasUnicodeMapError(handle, index) == 1 else chr(code)


def text_runs(page: Page, view: View) -> Iterator[Run]:
    """`last` has the height of the last character that was neither raised nor lowered."""
    written: list[tuple[Style, str]] = []
    run, last = Run("", _NOWHERE), _NOWHERE
    for angle, word in _words(page, view):
        is_hidden, space = _is_hidden(word, view), " "
        for character, edges in word:
            left, _, right, _ = level = _levelled(edges, angle)
            shift = _shift(level, last) if (run.angle, run.is_hidden) == (angle, is_hidden) else None
            if shift is None:
                yield from _finished(run, written)
                run, written, space, shift = Run("", edges, angle, is_hidden), [], "", str
            elif shift is not str and left - last[2] < (last[3] - last[1]) / 8:
                space = ""  # PDFium makes one up wherever the baseline changes.
            written.append((struck if not angle and view.is_struck(edges) else shift, space + character))
            run.edges, space = _joined(run.edges, edges), ""
            last = (left, last[1], right, last[3]) if shift is not str else level
    yield from _finished(run, written)


def _shift(edges: Box, last: Box) -> Style | None:
    """Whether a character is raised or lowered beside the last one, or None if it doesn't follow it."""
    usual, rise = last[3] - last[1], last[3] - edges[3]
    is_small = edges[3] - edges[1] < 0.85 * usual
    if max(edges[0] - last[2], last[0] - edges[2]) >= layout.APART * usual:
        return None
    if abs(rise) > usual * (0.75 if is_small else 0.4):
        return None
    return str if not is_small else raised if rise > usual / 4 else lowered if rise < 0 else str


def _finished(run: Run, written: list[tuple[Style, str]]) -> Iterator[Run]:
    stretches = groupby(written, itemgetter(0))
    if text := "".join(style("".join(map(itemgetter(1), found))) for style, found in stretches):
        yield replace(run, text=well_formed(text))


def _is_hidden(word: list[tuple[str, Box]], view: View) -> bool:
    """Whether a word leaves no mark: it is invisible, white on white, or covered.

    Only Latin letters and digits are judged, since this machine may lack the font for others.
    """
    boxes = [edges for character, edges in word if character.isascii() and character.isalnum()]
    if not boxes:
        return False
    left, top, right, bottom = _joined(boxes[0], boxes[-1])
    inset = min(right - left, bottom - top) / 4
    return not view.has_ink((left + inset, top + inset, right - inset, bottom - inset))


def entries(page: Page, view: View) -> Iterator[Run]:
    """What was filled into a form, or typed onto the page."""
    form, rect = page.formenv, raw.FS_RECTF()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        kind, text = raw.FPDFAnnot_GetSubtype(note), ""
        if kind == raw.FPDF_ANNOT_FREETEXT:
            text = _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
        elif kind == raw.FPDF_ANNOT_WIDGET and form and raw.FPDFAnnot_GetFormFieldType(form, note) in _TICKS:
            text = symbols.tick(raw.FPDFAnnot_IsChecked(form, note))
        elif kind == raw.FPDF_ANNOT_WIDGET and form:
            options = range(raw.FPDFAnnot_GetOptionCount(form, note))
            chosen = (number for number in options if raw.FPDFAnnot_IsOptionSelected(form, note, number))
            text = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, note, number) for number in chosen)
            text = text or _string(raw.FPDFAnnot_GetFormFieldValue, form, note)
        is_shown = not raw.FPDFAnnot_GetFlags(note) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW)
        if text.strip() and is_shown and raw.FPDFAnnot_GetRect(note, rect) and view.holds(edges := view.edges(rect)):
            yield Run(" ".join(text.split()), edges)
        raw.FPDFPage_CloseAnnot(note)


def _string(get: Callable[..., int], *of: object) -> str:
    buffer = ctypes.create_string_buffer(size := get(*of, None, 0))
    get(*of, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
