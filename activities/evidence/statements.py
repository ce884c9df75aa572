"""Cuts a file into statements: the sentences, list items and table rows of a text, or the values of a structure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from pydantic import JsonValue

from activities.evidence.citations import Cited, Finder
from sklo import jsontext

_FENCE = re.compile(r"\s*(?:```|~~~)")
_ITEM = re.compile(r"(\s*)(?:[-*+•]|\d{1,3}[.)])\s+")
_HEADING = re.compile(r"\s{0,3}#{1,6}\s")
_SENTENCE_END = re.compile(r"(?<=[.!?。])[ \n]+")
_NO_END = re.compile(r"(?:^|[\s(.])(?:\d{1,2}|[^\W\d]|[A-Z][a-z]{1,3})\.$")
"""An ordinal, an initial or a title."""
_WORD = re.compile(r"[^\W_]+")
_EMPTY_BRACKETS = re.compile(r" ?[(\[][\s,;`]{0,80}[)\]]|``")
_POINTING_WORDS = 2


@dataclass
class Claim:
    """A statement as it was written."""

    text: str
    line: int | None = None
    pointer: str | None = None
    cited: list[Cited] = field(default_factory=list)
    is_prose: bool = True
    """False for a heading or a line of a fenced block, which nobody asserts."""

    @property
    def words(self) -> str:
        """What it says besides its citations."""
        edges = [0, *(edge for cited in self.cited for edge in (cited.start, cited.end)), len(self.text)]
        rest = "".join(self.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        return _EMPTY_BRACKETS.sub("", rest).strip() if self.cited else rest

    @property
    def word_count(self) -> int:
        return len(_WORD.findall(self.words[:2000]))


def of_value(value: JsonValue, finder: Finder, path: tuple[str | int, ...] = ()) -> Iterator[Claim]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from of_value(item, finder, (*path, key))
    elif value is not None:
        text = value if isinstance(value, str) else jsontext.compact(value)
        yield Claim(text, pointer=jsontext.pointer(path), cited=list(finder.find(text)))


def of_text(text: str, finder: Finder) -> Iterator[Claim]:
    for number, kind, block in _blocks(text, finder):
        if kind == "plain":
            yield Claim(block, number, is_prose=False)
        elif kind == "heading":
            yield Claim(block, number, cited=list(finder.find(block)), is_prose=False)
        else:
            for sentence in _with_citations(block, finder) if kind == "paragraph" else [block]:
                if _WORD.search(sentence):
                    yield Claim(sentence.strip(), number, cited=list(finder.find(sentence.strip())))
                number += sentence.count("\n")


def _blocks(text: str, finder: Finder) -> Iterator[tuple[int, str, str]]:
    """Each block's first line, kind and text. An item takes in a nested item that only gives its citations."""
    start, kind, indent, fenced = 0, "", 0, False
    rows: list[str] = []
    for number, row in enumerate([*text.replace("\r\n", "\n").split("\n"), ""], 1):
        item, is_fence = _ITEM.match(row), bool(_FENCE.match(row))
        alone = "plain" if fenced else "heading" if _HEADING.match(row) else "row" if row.lstrip()[:1] == "|" else ""
        is_nested_pointer = (
            item and kind == "item" and len(item[1]) > indent and _only_points(row[item.end() :], finder)
        )
        if rows and row.strip() and not alone and not is_fence and (not item or is_nested_pointer):
            rows.append(row)
            continue
        if rows:
            yield start, kind, "\n".join(rows)
        rows, fenced = [], fenced != is_fence
        if row.strip() and not is_fence:
            if alone:
                yield number, alone, row.strip()
            elif item:
                start, kind, indent, rows = number, "item", len(item[1]), [row[item.end() :]]
            else:
                start, kind, rows = number, "paragraph", [row]


def sentences(paragraph: str) -> list[str]:
    cuts = [0]
    for end in _SENTENCE_END.finditer(paragraph):
        first = paragraph[end.end() : end.end() + 1]
        if (
            first.isalnum()
            and not first.islower()
            and not _NO_END.search(paragraph[max(end.start() - 8, 0) : end.start()])
        ):
            cuts.append(end.end())
    return [paragraph[start:stop] for start, stop in pairwise([*cuts, len(paragraph)])]


def _with_citations(paragraph: str, finder: Finder) -> list[str]:
    """Its sentences. Citations that follow a full stop belong to the sentence before it."""
    joined: list[list[str]] = []
    for sentence in sentences(paragraph):
        if not joined or not _only_points(sentence, finder):
            joined.append([])
        joined[-1].append(sentence)
    return ["".join(pieces) for pieces in joined]


def _only_points(text: str, finder: Finder) -> bool:
    claim = Claim(text, cited=list(finder.find(text)))
    return bool(claim.cited) and claim.word_count <= _POINTING_WORDS
