"""Markdown as lines of text and headings. People also make a heading of a line in bold."""

import re
from typing import NamedTuple

from sklo.markdown import Blocks

BOLD, RUN_IN = 7, 8
"""The levels of a line that is all bold, and of one that starts with a bold label. Both rank below `######`."""

_BOLD = re.compile(r" {0,3}((?:\d{1,3}[.)] )?)(\*\*|__)(.{1,200}?)\2(:?)\s*+")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


class Line(NamedTuple):
    text: str
    """What it says, if it may be read as text. A true heading says nothing."""
    level: int = 0
    title: str = ""
    after: str = ""
    """The text that follows a bold label on its line."""


def lines_of(document: Blocks) -> list[Line]:
    """One for each line of the text, without comments, fences and underlines. Nothing in a code block is a heading."""
    rows = document.rows
    lines = [_text_or_bold(_COMMENT.sub("", row)) for row in rows]
    for at, token in enumerate(document.tokens):
        first, end = token.map or (0, 0)
        texts: list[str] | None = None
        if token.type == "fence":
            texts = ["", *token.content.split("\n")]
        elif token.type == "html_block":
            texts = [_COMMENT.sub("", token.content).strip()]
        if texts is not None:
            lines[first:end] = map(Line, [*texts, *[""] * (end - first)][: end - first])
        elif token.type == "heading_open":
            lines[end - 1] = Line("")
            if end - first <= 2:  # Under a whole paragraph, dashes are meant as a rule.
                lines[first] = Line("", int(token.tag[1]), _COMMENT.sub("", document.tokens[at + 1].content).strip())
    return lines


def _text_or_bold(row: str) -> Line:
    if not (bold := _BOLD.match(row)) or bold[3].endswith((".", "!")):
        return Line(row)
    title, after = bold[1] + bold[3], row[bold.end() :]
    if not after:
        return Line(row, BOLD, title)
    return Line(row, RUN_IN, title, after) if bold[4] or title.endswith(":") else Line(row)
