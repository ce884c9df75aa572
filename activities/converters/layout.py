"""Sets the pieces of text on a page in lines, in the order in which a person reads them.

What stands side by side stays side by side, each piece under what is above it, so an empty cell of a table leaves a
gap. Only columns of running text are read one after the other.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from activities.converters.line import Box, Line, Place

APART = 0.9
"""A gap of this many line heights is more than a space between words."""
_LEAST_GAP = 3
_MOST_COLUMNS = 250
_PROSE_CHARS = 22
_PROSE_LINES = 3


@dataclass(frozen=True)
class Piece:
    """Its edges are in any unit, on a page that is turned so that the text runs level."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    box: Box
    confidence: float | None = None

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


Row = list[Piece]


def lines(pieces: Iterable[Piece], page: int) -> Iterator[Line]:
    for rows in _columns(_rows(pieces)):
        every = [piece for row in rows for piece in row]
        margin, edge = min(piece.left for piece in every), max(piece.right for piece in every)
        widths = [(piece.right - piece.left) / len(piece.text) for piece in every]
        unit = max(0.9 * median(widths), (edge - margin) / _MOST_COLUMNS) or 1
        for row in rows:
            confidence = min((piece.confidence for piece in row if piece.confidence is not None), default=None)
            yield Line(_spaced(row, margin, unit), Place(page, box=around(p.box for p in row), confidence=confidence))


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    left, top, right, bottom = (
        round(min(max(float(edge), 0), 1), 4) for edge in (min(lefts), min(tops), max(rights), max(bottoms))
    )
    return left, top, right, bottom


def _rows(pieces: Iterable[Piece]) -> list[Row]:
    rows: list[Row] = []
    for piece in sorted(pieces, key=lambda piece: piece.middle):
        if rows and piece.middle - (first := rows[-1][0]).middle < min(piece.height, first.height) / 2:
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return [sorted(row, key=lambda piece: piece.left) for row in rows]


def _spaced(row: Row, margin: float, unit: float) -> str:
    text, last = "", None
    for piece in row:
        column = round((piece.left - margin) / unit)
        if last is None:
            text = " " * column if column > _LEAST_GAP else ""
        elif piece.left - last.right < APART * min(piece.height, last.height):
            text += " "
        else:
            text = text.ljust(max(column, len(text) + _LEAST_GAP))
        text, last = text + piece.text, piece
    return text


def _columns(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """The page in parts, cut wherever running text stands on both sides of a gutter."""
    tried: dict[int, int] = {}
    for index, row in enumerate(rows):
        for piece in row:
            gutter = piece.left - piece.height / 2
            if len(piece.text) < _PROSE_CHARS or tried.get(round(gutter), 0) > index or _crosses(row, gutter):
                continue
            start, end = index, index
            while start and not _crosses(rows[start - 1], gutter):
                start -= 1
            while end < len(rows) and not _crosses(rows[end], gutter):
                end += 1
            tried[round(gutter)] = end
            left = [one for row in rows[start:end] for one in row if one.left < gutter]
            right = [one for row in rows[start:end] for one in row if one.left >= gutter]
            if _is_prose(left) and _is_prose(right):
                for part in (rows[:start], _rows(left), _rows(right), rows[end:]):
                    yield from _columns(part)
                return
    if rows:
        yield rows


def _crosses(row: Row, x: float) -> bool:
    return any(piece.left < x < piece.right for piece in row)


def _is_prose(pieces: Sequence[Piece]) -> bool:
    """Mostly long lines, of which some go on with a sentence. A table's cells are short, or each starts anew."""
    long = [piece.text for piece in pieces if len(piece.text) >= _PROSE_CHARS]
    going_on = sum(text[0].isalpha() and not text[0].isupper() for text in long)
    return len(long) >= max(_PROSE_LINES, 0.6 * len(pieces)) and going_on * 4 >= len(long)
