"""The lines that statements cite, each with what stands above it and says what it is."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from activities.evidence import moments
from activities.evidence.habits import Habits
from activities.evidence.literals import Passage
from activities.tools.files.textfile import Block

_LINE_CHARS = 1 << 17
_HEADING = re.compile(r"#{1,6} |\[[^]]+]$")
_NUMBERING = re.compile(r"^#+ \d\d?[.)]? ")
_RULER = re.compile(r"\|?[\s|:]*-{2}[\s|:-]*")
_LOOKED_BACK = 200


@dataclass
class CitedFile:
    lines: dict[int, Passage] = field(default_factory=dict)
    frames: dict[int, str] = field(default_factory=dict)
    """By line: the file's title, the heading above the line, and the header of its table."""
    total: int = 0
    habits: Habits = field(default_factory=lambda: Habits(""))
    error: Exception | None = None


def read(name: str, blocks: Iterable[Block], numbers: Collection[int]) -> CitedFile:
    """Those of these lines that the file has. It is read once."""
    file, title = CitedFile(), ""
    for block in blocks:
        rows = block.text.removesuffix("\n").split("\n")
        if not file.total:
            file.habits, first = Habits(block.text, name), rows[0][:2000]
            is_record = moments.leading(first)[0] or first.startswith("{") or name.endswith(".log")
            title = "" if is_record else first
        wanted = [at for at in range(len(rows)) if block.line + at in numbers]
        headings = [(at, row) for at, row in enumerate(rows) if _HEADING.match(row)] if wanted else []
        for at in wanted:
            before = file.lines[number].text if (number := block.line + at) in file.lines else ""
            file.lines[number] = Passage((before + rows[at])[:_LINE_CHARS], file.habits)
            heading = next((text for above, text in reversed(headings) if above < at), "")
            file.frames[number] = "\n".join([title, _NUMBERING.sub("", heading), _header(rows, at)])
        file.total = block.line + len(rows) - 1
    return file


def _header(rows: list[str], at: int) -> str:
    top = at
    while "|" in rows[at] and top > max(at - _LOOKED_BACK, 0) and "|" in rows[top - 1]:
        top -= 1
    is_header = top < at and (_RULER.fullmatch(rows[top + 1]) or (top and _HEADING.match(rows[top - 1])))
    return rows[top] if is_header else ""
