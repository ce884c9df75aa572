"""What in a statement can only have been copied: addresses, times, dates, codes, paths and quoted passages.

Plain amounts are no literals, since they may be derived. Every pattern here takes linear time.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal as OneOf

from activities.evidence import moments

Kind = OneOf["time", "date", "address", "code", "quote"]

_ADDRESS = re.compile(r"(?<![\d.])(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?=\d)|(?!\.?\d))){4}(?<=\d)")
_QUOTE = re.compile(r'(?<![\w"])["„“«»]([^"„“”«»\n]{3,400})["“”«»](?!\w)')
_ELLIPSIS = re.compile(r"\[?(?:…|\.{3})]?")
_TOKEN = re.compile(r"[\w@~./\\#][\w@.:/\\+~#%-]*")
_RUN = re.compile(r"[^\W_]+")
_NO_RUN = re.compile(r"[\W_]+")
_AMOUNT = re.compile(
    r"[~#]?\d+(?:[.:/-]\d+)?(?:-?[^\W\d]+\d?(?:[-/][^\W\d]+)*)?|\d{1,3}(?:\.\d{3})+|[a-z]+-(?:19|20)\d\d"
)
_NUMBERED = re.compile(r"#\d{2,}|0\d{3,}")
_HASH = re.compile(r"(?=.*[a-f])(?=.*\d)[0-9a-f]{7,}")
_NAME = re.compile(r"[^@]+@.+\.\w+|(?:~|\.{1,2})?[/\\]\.?\w.*|\w+://.+|[\w./\\-]*\w{3}\.[a-z]{2,8}|[^\W_]+_\w+")
_SUFFIX = re.compile(r"(?<=\d)-[^\W\d]{4,}$")
_LONGEST_TOKEN = 300


@dataclass(frozen=True)
class Literal:
    written: str
    kind: Kind
    keys: moments.Keys = frozenset()

    @cached_property
    def squeezed(self) -> str:
        return _NO_RUN.sub("", self._folded)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Its letters and digits with any separators, as a whole. A hash may be the start of a longer one."""
        spelled = ""
        for run in _RUN.findall(self._folded):
            if spelled:
                spelled += r"[\W_]{1,3}" if spelled[-1].isdigit() and run[0].isdigit() else r"[\W_]{0,3}"
            spelled += "[ -]?".join(run)
        before, after = (r"\d" if end.isdigit() else r"[^\W_]" for end in (spelled[0], spelled[-1]))
        return re.compile(rf"(?<!{before}){spelled}" + ("" if _HASH.fullmatch(self._folded) else f"(?!{after})"))

    @property
    def _folded(self) -> str:
        return re.sub(r"^(?:v(?=\d+\.\d)|\w+://)", "", _fold(self.written))


class Passage:
    """Some evidence, from one line to a block of a large file."""

    def __init__(self, text: str) -> None:
        self.text = text

    def holds(self, literal: Literal) -> bool:
        match literal.kind:
            case "time":
                return not literal.keys.isdisjoint(self._times)
            case "date":
                return not literal.keys.isdisjoint(self._dates)
            case "address":
                return literal.written in self._addresses
            case "quote":
                return literal.squeezed in self._squeezed
        if literal.written in self._tokens:
            return True
        return literal.squeezed in self._squeezed and bool(literal.pattern.search(self._folded))

    @cached_property
    def _times(self) -> moments.Keys:
        return moments.evident_times(self.text)

    @cached_property
    def _dates(self) -> moments.Keys:
        return moments.evident_dates(self.text)

    @cached_property
    def _addresses(self) -> frozenset[str]:
        return frozenset(_ADDRESS.findall(self.text))

    @cached_property
    def _tokens(self) -> frozenset[str]:
        return frozenset(_TOKEN.findall(self.text))

    @cached_property
    def _folded(self) -> str:
        return _fold(self.text)

    @cached_property
    def _squeezed(self) -> str:
        return _NO_RUN.sub("", self._folded)


def literals(text: str) -> list[Literal]:
    found = [
        Literal(piece.strip(), "quote")
        for quoted in _QUOTE.findall(text)
        for piece in _ELLIPSIS.split(quoted)
        if len(_RUN.findall(piece)) > 1 and " " in piece.strip()
    ]
    if any(map(str.isdigit, text)):
        text = _take(text, "address", ((match, frozenset()) for match in _ADDRESS.finditer(text)), found)
        text = _take(text, "date", moments.stated_dates(text), found)
        text = _take(text, "time", moments.stated_times(text), found)
    for token in _TOKEN.findall(text):
        if len(token) <= _LONGEST_TOKEN and not token.isalpha():
            found += [Literal(code, "code") for code in _pieces(token) if _is_code(code)]
    return list(dict.fromkeys(found))


def missing(text: str, passages: Iterable[Passage]) -> list[Literal]:
    """The literals of a text that none of the passages holds."""
    wanted = literals(text)
    for passage in passages:
        wanted = [literal for literal in wanted if not passage.holds(literal)]
    return wanted


def _take(text: str, kind: Kind, matches: Iterable[tuple[re.Match[str], moments.Keys]], found: list[Literal]) -> str:
    """Adds the matches to `found`, and gives the text without them. Of two that overlap, the earlier counts."""
    kept, end = [], 0
    for match, keys in sorted(matches, key=lambda pair: pair[0].start()):
        if match.start() >= end:
            found.append(Literal(match[0].removesuffix("T"), kind, keys))
            kept.append(text[end : match.start()])
            end = match.end()
    return " ".join([*kept, text[end:]])


def _pieces(token: str) -> list[str]:
    """A token without the punctuation or the word that a sentence hangs on it, and apart from its label or port."""
    whole = "://" in token or token.count(":") > 1
    return [
        _SUFFIX.sub("", piece.rstrip(".:/\\+~#%-@").strip("_")) for piece in ([token] if whole else token.split(":"))
    ]


def _is_code(token: str) -> bool:
    if not (runs := _RUN.findall(token)):
        return False
    if _NUMBERED.fullmatch(token) or _HASH.fullmatch(token):
        return True
    if _AMOUNT.fullmatch(token) or (token.startswith("/") and token[1:].isdecimal()):
        return False
    digits = sum(map(str.isdigit, token))
    if not any(map(str.isalpha, token)):
        return len(runs) > 2
    return bool(_NAME.fullmatch(token)) or digits > 1 or (digits == 1 and len(runs) > 1)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
