"""A file's text, made ready to show. Markdown becomes a tree of plain data, so no markup ever reaches the page."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

MAX_RENDERED_CHARS = 300_000
Element = str | list[Any]
"""A text, or a tag followed by its children."""


def document(path: str, text: str, statement_lines: Sequence[int | None] = ()) -> dict[str, object]:
    """In Markdown, the block that holds statements ends in ["statements", INDEX, …]."""
    suffix = path.rpartition(".")[2].lower() if len(text) <= MAX_RENDERED_CHARS else ""
    if suffix in ("md", "markdown"):
        with suppress(RecursionError):
            tokens = _parser().parse(text)
            _mark(tokens, statement_lines)
            return {"text": text, "rendered": _children(SyntaxTreeNode(tokens))}
    if suffix in ("csv", "tsv"):
        return {"text": text, "rendered": _table(text, "," if suffix == "csv" else "\t")}
    return {"text": text}


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def _mark(tokens: list[Token], statement_lines: Sequence[int | None]) -> None:
    blocks = {line + 1: token for token in tokens if token.type == "inline" and token.map for line in range(*token.map)}
    for index, line in enumerate(statement_lines):
        if line in blocks:
            blocks[line].meta.setdefault("statements", []).append(index)


def _children(node: SyntaxTreeNode) -> list[Element]:
    return [element for child in node.children for element in _elements(child)]


def _elements(node: SyntaxTreeNode) -> list[Element]:
    match node.type:
        case "text":
            return [node.content]
        case "inline" if "statements" in node.meta:
            return [*_children(node), ["statements", *node.meta["statements"]]]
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
