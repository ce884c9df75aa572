"""Cuts a file into statements: the sentences, list items, table rows and quotations of a text, or the values of a
structure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, pairwise
from pathlib import PurePosixPath
from typing import Any, Literal
from urllib.parse import unquote

from markdown_it.token import Token
from pydantic import JsonValue

from activities.evidence.citations import Cited, Finder
from activities.evidence.quotations import QUOTED
from sklo import jsontext, markdown

Kind = Literal["prose", "value", "title", "quotation", "code"]

_SENTENCE_END = re.compile(
    r"[.!?。\uff01\uff1f][\"”»)」]?"
    r"(?: ?\[\^[^]\s]{1,40}]| ?[(\uff08][^()\uff08\uff09\n]{1,200}\d`?[)\uff09]\.?){0,8}\s*"
)
_NO_END = re.compile(r"(?:^|[\s(]|(?<!\d)\.)(?:\d{1,2}|[^\W\d]|[A-Z][a-z]{1,3})\. $")
"""An ordinal, an initial or a title."""
_WORD = re.compile(r"[^\W_]+")
_MARKUP = re.compile(r"[\[*_\\&<~\n]")
_EMPTY_BRACKETS = re.compile(r" ?[(\[\uff08][\s,;`、]{0,80}[)\]\uff09]|``")
_QUERY = re.compile(r"\(?\s*(?:(?:select|with)\s.*\bfrom\b|from\s+['\"]).*", re.I | re.S)
_CALLOUT = re.compile(r"\[!\w+]|\*\*[^*]{1,40}(?::\*\*|\*\*:)")
_ATTRIBUTION = re.compile(r"(?:\n|(?<=[\"”“»」])\s+)(?:\u2014|\u2013|--|-) ?\S[^\n]*$")
_LINE_NUMBER = re.compile(r"^\s*\d+(?::\s|\t| \| )")
_OWN_WORDS = ("", "text", "txt", "plain", "plaintext", "log", "logs")
"""What a fence that holds no code may be marked as."""
_POINTING_WORDS = 2


@dataclass
class Claim:
    """A statement as it was written."""

    text: str
    words: str
    """What it says, without its citations and its markup."""
    kind: Kind = "prose"
    line: int | None = None
    pointer: str | None = None
    cited: list[Cited] = field(default_factory=list)
    queries: list[str] = field(default_factory=list)
    lost_notes: list[str] = field(default_factory=list)
    """The footnotes that it refers to and that aren't there."""
    block: object = None
    """The same for the statements of one paragraph, or the values of one object."""
    is_exempt: bool = False
    """Whether only its citations are checked, as those of advice are."""
    quoted: str = ""
    """Of a quotation, the part that isn't the writer's own."""

    @property
    def word_count(self) -> int:
        return len(_WORD.findall(self.words[:2000]))

    @property
    def only_points(self) -> bool:
        return bool(self.cited or self.queries) and self.word_count <= _POINTING_WORDS


def of_words(text: str, finder: Finder) -> Claim:
    """A statement with no markup."""
    if not (cited := list(finder.find(text))):
        return Claim(text, text)
    edges = [0, *(edge for each in cited for edge in (each.start, each.end)), len(text)]
    rest = "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return Claim(text, _EMPTY_BRACKETS.sub("", rest).strip(), cited=cited)


def of_value(value: JsonValue, finder: Finder, path: tuple[str | int, ...] = ()) -> Iterator[Claim]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from of_value(item, finder, (*path, key))
    elif value is not None:
        claim = of_words(value if isinstance(value, str) else jsontext.compact(value), finder)
        claim.kind = "prose" if isinstance(value, str) else "value"
        claim.pointer, claim.block = jsontext.pointer(path), path[:-1]
        yield claim


def of_text(document: markdown.Blocks, finder: Finder) -> list[Claim]:
    return _Reader(document, finder).claims


def sentences(paragraph: str) -> list[str]:
    """Each with the citations and footnotes that follow its full stop. None ends inside a quotation."""
    marked = QUOTED.finditer(paragraph) if not paragraph.isascii() or re.search("[\"'`]", paragraph) else ()
    quoted = {at for found in marked for at in range(found.start() + 1, found.end())}
    cuts = [0]
    for end in _SENTENCE_END.finditer(paragraph):
        first, at = paragraph[end.end() : end.end() + 1], end.end()
        is_apart = end[0][-1].isspace() or not end[0][0].isascii()
        is_short = _NO_END.search(paragraph[max(at - 9, 0) : at].replace("\n", " "))
        if is_apart and first.isalnum() and not first.islower() and at not in quoted and not is_short:
            cuts.append(at)
    return [paragraph[start:stop] for start, stop in pairwise([*cuts, len(paragraph)])]


class _Reader:
    def __init__(self, document: markdown.Blocks, finder: Finder) -> None:
        self.rows, self.finder = document.rows, finder
        self.env: dict[str, Any] = {"references": document.references}
        self.claims: list[Claim] = []
        self.notes: dict[str, Claim] = {}
        self.referred: set[str] = set()
        self.blocks = count()
        body = self._read_notes(document.tokens)
        self._read(body)
        for label, note in self.notes.items():
            if label not in self.referred or note.word_count > 2 * _POINTING_WORDS or QUOTED.search(note.words):
                self.claims.append(note if note.word_count > _POINTING_WORDS else replace(note, kind="title"))
        self.claims.sort(key=lambda claim: claim.line or 0)

    def _read_notes(self, tokens: Sequence[Token]) -> list[Token]:
        """Gives the tokens that are outside of footnotes."""
        body, note = [], None
        for token in tokens:
            if token.type == "footnote_reference_open":
                note = self.notes.setdefault(token.meta["label"], Claim("", "", line=_line(token)))
            elif token.type == "footnote_reference_close":
                note = None
            elif note is None:
                body.append(token)
            elif text := token.content.strip():
                spans = re.findall(r"`+([^`]+)`+", text) or [re.sub(r"\\(?=[*_<>[])", "", text)]
                queries = [span.strip() for span in spans if _QUERY.fullmatch(span.strip())]
                own = Claim(text, "") if queries else self._claim(text, None)
                note.text, note.words = f"{note.text} {text}".strip(), f"{note.words} {own.words}".strip()
                note.cited += own.cited
                note.queries += queries
        return body

    def _read(self, tokens: Sequence[Token]) -> None:
        around: list[Token] = []
        row_number = 0
        for token in tokens:
            kinds = [each.type.removesuffix("_open") for each in around]
            if token.type == "tr_open":
                row_number = 0 if "thead" in kinds else row_number + 1
                self._row(token, row_number)
            if token.nesting:
                around = [*around, token] if token.nesting > 0 else around[:-1]
            elif token.type == "fence":
                self._fence(token)
            elif token.type in ("code_block", "html_block"):
                self._paragraph(token.content, _line(token), whole=False)
            elif token.type == "inline" and "heading" in kinds:
                self._add([self._claim(token.content, _line(token), "title")])
            elif token.type == "inline" and "blockquote" in kinds and "table" not in kinds:
                quote = around[kinds.index("blockquote")]
                quote.meta.setdefault("is_callout", bool(_CALLOUT.match(token.content)))
                if quote.meta["is_callout"]:
                    self._paragraph(token.content, _line(token), whole=False)
                else:
                    self._block_quote(token)
            elif token.type == "inline" and "table" not in kinds:
                is_nested = kinds.count("list_item") > 1
                self._paragraph(token.content, _line(token), whole="list_item" in kinds, is_nested=is_nested)

    def _paragraph(self, text: str, line: int, *, whole: bool, is_nested: bool = False) -> None:
        """A nested item that only gives citations belongs to the item above it."""
        claims: list[Claim] = []
        before = ""
        for sentence in [text] if whole else sentences(text):
            claim = self._claim(sentence.strip(), line)
            if claims and claim.only_points:
                claims[-1] = self._claim(f"{before}{sentence}".strip(), claims[-1].line)
                before += sentence
            elif _WORD.search(sentence):
                claims.append(claim)
                before = sentence
            line += sentence.count("\n")
        follows = is_nested or (not whole and self.claims and self.claims[-1].kind in ("quotation", "code"))
        if follows and self.claims and len(claims) == 1 and claims[0].only_points:
            self._attribute(claims[0])
        else:
            self._add(claims)

    def _row(self, token: Token, number: int) -> None:
        text = self.rows[_line(token) - 1].strip()
        claim = self._claim(text, _line(token), "prose" if number else "title")
        claim.words = re.sub(rf"^\|? *{number}\.? *(?=\|.*[^\s|])", "", claim.words)  # It only numbers the rows.
        if _WORD.search(text):
            self._add([claim])

    def _block_quote(self, token: Token) -> None:
        text, claim = token.content, self._claim(token.content, _line(token), "quotation")
        if self.claims and self.claims[-1].kind == "quotation" and re.match("[\u2014\u2013]|--", text):
            self._attribute(claim)
            return
        said = self._claim(_ATTRIBUTION.sub("", text), None).words
        # Where it has quotation marks of its own, the rest is the writer's.
        is_marked = any(len(found[0]) > len(said) / 2 for found in QUOTED.finditer(said))
        claim.quoted = max((found[0] for found in QUOTED.finditer(said)), key=len)[1:-1] if is_marked else said
        self._add([self._led_in(claim, 0)])

    def _fence(self, token: Token) -> None:
        rows, claims = token.content.split("\n"), []
        for number, row in enumerate(rows, _line(token) + 1):
            if _WORD.search(row):
                claim = self._led_in(Claim(row.strip(), row.strip(), "code", number), len(rows) - 2)
                edges = [c for c in self.finder.find(row) if not c.start or not _WORD.search(row, c.end)]
                for cited in (cited for cited in edges if self.finder.is_file(cited.path)):
                    claim.words = claim.words.replace(cited.written, "", 1)
                claim.words = _LINE_NUMBER.sub("", claim.words)
                is_typed = row.lstrip().startswith("$ ") or _QUERY.fullmatch(token.content)
                if token.info.strip().lower() in _OWN_WORDS and not is_typed:
                    claim.kind, claim.quoted = "quotation", claim.words
                elif claim.cited and not is_typed:
                    claim.quoted = claim.words
                claims.append(claim)
        self._add(claims)

    def _led_in(self, claim: Claim, more_lines: int) -> Claim:
        """A quotation rests on the citations of the sentence that announces it, which may name only its first line."""
        lead = self.claims[-1] if self.claims else None
        if lead and not claim.cited and lead.words.endswith((":", "\uff1a")):
            claim.queries = list(lead.queries)
            claim.cited = [replace(cited, more_lines=more_lines) for cited in lead.cited]
        return claim

    def _attribute(self, source: Claim) -> None:
        block = self.claims[-1].block
        quoted = [claim for claim in self.claims[-1000:] if claim.block == block]
        for claim in quoted:
            claim.cited += [replace(cited, more_lines=len(quoted) - 1) for cited in source.cited]
            claim.queries += source.queries

    def _add(self, claims: Sequence[Claim]) -> None:
        block = next(self.blocks)
        for claim in claims:
            claim.block = block
        self.claims += claims

    def _claim(self, text: str, line: int | None, kind: Kind = "prose") -> Claim:
        plain, linked, labels = self._plain(text) if _MARKUP.search(text) else (text, [], [])
        claim = of_words(plain, self.finder)
        claim.text, claim.line, claim.kind = text, line, kind
        claim.cited += linked
        claim.words = _EMPTY_BRACKETS.sub("", claim.words).strip() if linked else claim.words
        for label in labels if line else ():
            self.referred.add(label)
            if note := self.notes.get(label):
                claim.cited += note.cited
                claim.queries += note.queries
            else:
                claim.lost_notes.append(label)
        return claim

    def _plain(self, text: str) -> tuple[str, list[Cited], list[str]]:
        """Its text without markup, the citations that it links to, and the labels of its footnotes."""
        pieces: list[str] = []
        linked, labels, target, start = [], [], "", 0
        for token in markdown.parser().parseInline(text, self.env)[0].children or ():
            match token.type:
                case "footnote_ref":
                    labels.append(token.meta["label"])
                case "link_open":
                    target, start = unquote(str(token.attrs["href"])), len(pieces)
                case "link_close" if cited := self.finder.linked(target):
                    linked.append(cited)
                    pieces[start:] = [_without_place("".join(pieces[start:]), cited)]
                case "link_close" if "://" in target:
                    pieces.append(f" {target}")
                case "softbreak" | "hardbreak":
                    pieces.append(" ")
                case _:
                    pieces.append(f"`{token.content}`" if token.type == "code_inline" else token.content)
        return "".join(pieces), linked, labels


def _without_place(text: str, cited: Cited) -> str:
    """A link's text, without the file and the lines that it only repeats."""
    ends = "|".join(str(end) for ends in cited.ranges for end in ends)
    names = "|".join(map(re.escape, (cited.path, PurePosixPath(cited.path).name)))
    return re.sub(rf"(?:{names})(?:[:#][L\d,\u2013-]+)?|\bL?(?:{ends})(?:[\u2013-]L?(?:{ends}))?$|^\d\d?$", "", text)


def _line(token: Token) -> int:
    return token.map[0] + 1 if token.map else 1
