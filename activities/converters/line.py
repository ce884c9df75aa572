"""A line of a document, and where it stands for someone who looks at it."""

import re
from dataclasses import dataclass

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the page or picture as it is shown."""

SURE = 0.9
"""Measured by `benchmarks.scans`."""
ENCRYPTED = "is encrypted. Save a copy without the password."
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Unreadable(Exception):
    """The rest of a sentence that starts with the file's name."""


@dataclass(frozen=True)
class Place:
    page: int | None = None
    cell: str | None = None
    """The first filled cell of a sheet's row, such as Costs!A7."""
    box: Box | None = None
    confidence: float | None = None
    """From 0 to 1, and only for a line from OCR: that of its least certain letter or digit."""

    @property
    def is_unsure(self) -> bool:
        return self.confidence is not None and self.confidence < SURE


@dataclass(frozen=True)
class Line:
    text: str
    place: Place = Place()


def raised(text: str) -> str:
    """A superscript, as in 10^5. Unicode's raised digits would be folded to 105 when texts are compared."""
    return re.sub(r"^(\s*)(?=\S*\d)", r"\1^", text)


def lowered(text: str) -> str:
    return text.translate(_LOWERED)


def struck(text: str) -> str:
    return re.sub(r"\S(.*\S)?", r"~~\g<0>~~", text)


def row(cells: list[str]) -> str:
    """A table's row. An empty cell keeps its place, unless nothing follows it."""
    return " | ".join(" ".join(cell.split()).replace("|", "¦") for cell in cells).rstrip(" |")


def carried_down(text: str) -> str:
    """What a cell that is merged over several rows shows in the later ones. A number would be summed twice."""
    return text if re.search(r"[^\W\d]{4}", text) or not re.search(r"\d", text) else ""
