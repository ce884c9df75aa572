"""Markdown as Sklo reads it: CommonMark with tables, struck text and footnotes."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin


@cache
def parser() -> MarkdownIt:
    """HTML other than a comment is text like any other, and a footnote's definition stays where it was written."""
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("html_inline")
    markdown.block.ruler.at("html_block", _comment, {"alt": ["paragraph", "reference", "blockquote"]})
    return markdown.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)


@dataclass(frozen=True)
class Blocks:
    """A text's paragraphs, lists, tables and so on. What is inside a paragraph, which takes longest, is left unread."""

    rows: list[str]
    tokens: list[Token]
    references: dict[str, Any]

    @classmethod
    def of(cls, text: str) -> "Blocks":
        text, tokens, env = re.sub(r"\r\n?", "\n", text), list[Token](), dict[str, Any]()
        parser().block.parse(text, parser(), env, tokens)
        return cls(text.split("\n"), tokens, env.get("references", {}))


def _comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    is_comment = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
    return is_comment and html_block(state, start, end, silent)
