"""Markdown as lines of text and headings, in one pass whatever the file holds."""

import re
from typing import NamedTuple

BOLD, RUN_IN = 7, 8
"""The levels of a line that is all bold, and of one that starts with a bold label. Both rank below `######`."""

_FENCE = re.compile(r"\s*+(`{3,}+(?=[^`]*+$)|~{3,}+)")
_HASHES = re.compile(r" {0,3}(?:> ?|[-*+] |\d{1,3}[.)] )?(#{1,6})(?:\s++|$)")
_UNDERLINE = re.compile(r" {0,3}(?:=++|-++)\s*+")
_NOT_A_TITLE = re.compile(r"\s*+(?:[-*+>]\s|\|)")
_BOLD = re.compile(r" {0,3}((?:\d{1,3}[.)] )?)(\*\*|__)(.{1,200}?)\2(:?)\s*+")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


class Line(NamedTuple):
    text: str
    """What it says, if it may be read as text. A true heading says nothing."""
    level: int = 0
    title: str = ""
    after: str = ""
    """The text that follows a bold label on its line."""


def lines_of(markdown: str) -> list[Line]:
    """The lines, without comments, fences and underlines. Nothing in a code block is a heading."""
    lines: list[Line] = []
    fence, in_comment, may_be_title = "", False, False
    for row in markdown.splitlines():
        above, may_be_title = may_be_title, False
        if in_comment:
            _, closed, row = row.partition("-->")
            in_comment = not closed
        if fence:
            if row.strip().startswith(fence) and not row.strip().strip(fence[0]):
                fence = ""
            else:
                lines.append(Line(row))
            continue
        if "<!--" in row:
            in_comment = row.lstrip().startswith("<!--") and "-->" not in row
            row = _COMMENT.sub("", row)
        if opening := _FENCE.match(row):
            fence = opening[1]
        elif above and _UNDERLINE.fullmatch(row):
            lines[-1] = Line("", 1 if "=" in row else 2, lines[-1].text)
        elif hashes := _HASHES.match(row):
            lines.append(Line("", len(hashes[1]), row[hashes.end() :].strip()))
        else:
            # Only a line that stands alone is underlined: under a paragraph, dashes are meant as a rule.
            may_be_title = bool(row.strip()) and not (lines and lines[-1].text.strip()) and not _NOT_A_TITLE.match(row)
            lines.append(_text_or_bold(row))
    return lines


def _text_or_bold(row: str) -> Line:
    if not (bold := _BOLD.match(row)) or bold[3].endswith((".", "!")):
        return Line(row)
    title, after = bold[1] + bold[3], row[bold.end() :]
    if not after:
        return Line(row, BOLD, title)
    return Line(row, RUN_IN, title, after) if bold[4] or title.endswith(":") else Line(row)
