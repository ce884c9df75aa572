"""A file's text, made ready to show. Markdown becomes a tree of plain data, so no markup ever reaches the page."""

import csv
import io
from contextlib import suppress
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

MAX_RENDERED_CHARS = 300_000
Element = str | list[Any]
"""A text, or a tag followed by its children."""


def document(path: str, text: str) -> dict[str, object]:
    suffix = path.rpartition(".")[2].lower() if len(text) <= MAX_RENDERED_CHARS else ""
    if suffix in ("md", "markdown"):
        with suppress(RecursionError):
            return {"text": text, "rendered": _children(SyntaxTreeNode(_parser().parse(text)))}
    if suffix in ("csv", "tsv"):
        return {"text": text, "rendered": _table(text, "," if suffix == "csv" else "\t")}
    return {"text": text}


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def _children(node: SyntaxTreeNode) -> list[Element]:
    return [element for child in node.children for element in _elements(child)]


def _elements(node: SyntaxTreeNode) -> list[Element]:
    match node.type:
        case "text":
            return [node.content]
        case "softbreak":
            return [" "]
        case "code_inline":
            return [["code", node.content]]
        case "fence" | "code_block":
            return [["pre", node.content]]
        case "link" | "image":  # Where it points is shown, and never fetched or followed.
            return [*_children(node), " ", ["code", str(node.attrs.get("href") or node.attrs.get("src") or "")]]
    return _children(node) if node.type == "inline" or node.hidden else [[node.tag, *_children(node)]]


def _table(text: str, delimiter: str) -> list[Element] | None:
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    except csv.Error:
        return None
    return [["table", *(["tr", *(["td" if n else "th", cell] for cell in row)] for n, row in enumerate(rows))]]
