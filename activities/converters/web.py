"""Web pages, and the HTML of mail."""

import re
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter
from w3lib.encoding import html_to_unicode

from activities.converters import symbols
from activities.converters.line import Line, carried_down, lowered, raised, row, struck
from sklo.text import stated_encoding

_UNSEEN = "script, style, template, [hidden], input[type=hidden]"
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_BLOCKS = ["p", "div", "br", "li"]
_MOST_SPANNED = 1000
_MARKDOWN = MarkdownConverter(
    strip=["img", "b", "strong", "i", "em", "s", "del"],
    heading_style="atx",
    bullets="-",
    escape_asterisks=False,
    escape_underscores=False,
)


def decoded(data: bytes, charset: str | None = None) -> str:
    """As a browser does it, which knows that Latin-1 means Windows-1252. Sound UTF-8 is that under any label."""
    label = "utf-8" if not data.isascii() and stated_encoding(data) == "utf-8" else charset
    return html_to_unicode(label and f"text/html; charset={label}", data)[1]


def lines(data: bytes, charset: str | None = None) -> Iterator[Line]:
    page = _seen(data, charset)
    for table in _tables(page):
        rows = [row(cells) for cells in _grid(table)]
        table.clear()
        table.name = "div"
        table.extend([page.new_tag("p", string=text) for text in rows])
    for layout in page.find_all(["table", "tr", "td", "th", "title"]):
        layout.name = "div"
    return (Line(text) for text in _MARKDOWN.convert_soup(page).splitlines() if text.strip(" -"))


def sheets(data: bytes) -> list[tuple[str, list[str], list[list[str]]]]:
    """Many programs export a table as a web page, under the name of a workbook."""
    return [(f"table {number}", [], _grid(table)) for number, table in enumerate(_tables(_seen(data, None)), 1)]


def _seen(data: bytes, charset: str | None) -> BeautifulSoup:
    page = BeautifulSoup(decoded(data, charset), "lxml")
    for unseen in [*page.select(_UNSEEN), *page.find_all(style=_HIDING)]:
        unseen.extract()
    for tag in page.find_all(["sup", "sub"]):
        tag.replace_with((raised if tag.name == "sup" else lowered)(tag.get_text()))
    for tag in [*page.find_all(["s", "del", "strike"]), *page.find_all(style=re.compile("line-through"))]:
        for text in filter(str.strip, tag.find_all(string=True)):
            text.replace_with(struck(text))
    for tag in page.find_all("input"):
        is_box = tag.get("type") in ("checkbox", "radio")
        tag.replace_with(f"{symbols.tick(tag.has_attr('checked')) if is_box else tag.get('value', '')} ")
    return page


def _tables(page: BeautifulSoup) -> list[Tag]:
    """Those that hold data. The others lay out a page, as in most mail."""
    return [
        table
        for table in page.find_all("table")
        if not table.find("table") and table.get("role") != "presentation" and table.select_one("td + td, th + *")
    ]


def _grid(table: Tag) -> list[list[str]]:
    """Each cell in its column, whatever the cells before it span."""
    for block in table.find_all(_BLOCKS):
        block.insert(0, " ")
        block.append(" ")
    found = table.find_all("tr")
    rows: list[dict[int, str]] = [{} for _ in found]
    for number, cells in enumerate(found):
        column = 0
        for cell in cells.find_all(["td", "th"]):
            while column in rows[number]:
                column += 1
            text, width = " ".join(cell.get_text().split()), _span(cell, "colspan")
            for down, spanned in enumerate(rows[number : number + _span(cell, "rowspan")]):
                spanned |= dict.fromkeys(range(column, column + width), "")
                spanned[column] = carried_down(text) if down else text
    captions = [[caption.get_text(" ", strip=True)] for caption in table.find_all("caption")]
    return captions + [[cells.get(n, "") for n in range(max(cells, default=-1) + 1)] for cells in rows]


def _span(cell: Tag, name: str) -> int:
    given = re.match(r"\s*[1-9]\d{0,5}", str(cell.get(name, "")))
    return min(int(given[0]), _MOST_SPANNED) if given else 1
