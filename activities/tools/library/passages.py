"""A file's lines in stretches that are long enough to say something, and short enough to show several."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import wrap

from activities.tools.documents import Place

_LEAST_CHARS, _MOST_CHARS = 400, 1000
_MOST_LINES = 40


@dataclass(frozen=True)
class Passage:
    path: str
    first: int
    lines: tuple[str, ...]
    """Of a very long line, only a part."""
    scanned: Mapping[int, Place] = field(default_factory=dict)
    """The places of its file's lines from OCR, by their numbers."""

    @property
    def numbered(self) -> list[tuple[int, str]]:
        return [(number, text) for number, text in enumerate(self.lines, self.first) if text.strip()]


def cut(path: str, lines: Sequence[str]) -> Iterator[Passage]:
    """A passage ends before a heading or with a sentence, where it can."""
    held: list[str] = []
    size = 0
    for number, text in enumerate([*lines, None], 1):
        is_at_a_break = size >= _LEAST_CHARS and text is not None and (text[:1] == "#" or held[-1][-1:] in ".!?。")
        if held and (text is None or is_at_a_break or size + len(text) > _MOST_CHARS or len(held) == _MOST_LINES):
            yield Passage(path, number - len(held), tuple(held))
            held, size = [], 0
        if text and len(text) > _MOST_CHARS:
            yield from (Passage(path, number, (part,)) for part in wrap(text, _MOST_CHARS))
        elif text is not None and (held or text.strip()):
            held.append(text)
            size += len(text)
