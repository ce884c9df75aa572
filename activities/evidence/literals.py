"""What in a statement can only have been copied: addresses, times, dates, codes, paths and quoted passages.

Plain numbers are `figures`, since they may be derived. Every pattern here takes linear time.
"""

import ipaddress
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal as OneOf

from activities.evidence import moments
from activities.evidence.dates import Order
from activities.evidence.habits import Habits
from activities.evidence.languages import narrow, spaced
from activities.evidence.moments import Stated
from activities.evidence.quotations import Wording, quotations

Kind = OneOf["time", "date", "address", "code", "quote"]

TAKEN = "\x01"
"""Stands where a literal has been taken out of a text."""
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_ADDRESS = re.compile(rf"(?<![\d.])(?:{_OCTET}\.){{3}}{_OCTET}(?!\.?\d)")
_NETWORK = re.compile(rf"(?<![\d.])(?:{_OCTET}\.){{3}}(?:{_OCTET}/\d\d?(?!\d)|[x*](?!\w))")
_TOKEN = re.compile(r"[\w@~./\\#][\w@.:/\\+~#%-]*")
_RUN = re.compile(r"[^\W_]+")
_NO_RUN = re.compile(r"[\W_]+")
_AMOUNT = re.compile(
    r"[~#]?\d+(?:[.:/-]\d+)?%?(?:-?[^\W\d]+\d?(?:[-/][^\W\d]+)*)?|\d{1,3}(?:\.\d{3})+|[a-z]+-(?:19|20)\d\d"
    r"|(?:\d+(?:[dhms]|min)){2,4}|\d+(?:\.\d+)?%?-\d+(?:\.\d+)?[^\W\d]*|\d+(?:\.\d+)?%?/[^\W\d]+"
)
_NUMBERED = re.compile(r"#\d{2,}|0\d{3,}|\d{2,4}-0\d{2,}")
_HASH = re.compile(r"(?=.*[a-f])(?=.*\d)[0-9a-f]{7,}")
_NAME = re.compile(r"[^@]+@.+\.\w+|(?:~|\.{1,2})?[/\\]\.?\w.*|\w+://.+|[\w./\\-]*\w{3}\.[a-z]{2,8}|[^\W_]+_\w+")
_SHORT_CODE = re.compile(r"(?<![\w.-])([A-Za-z]+)\d(?![\w-]|\.\d)")
_IN_BACKTICKS = re.compile(r"`([^\W\d]\w*(?:[-.][^\W\d]\w*)+)`")
_SUFFIX = re.compile(r"(?<=\d)-[^\W\d]{4,}$")
_IN_GROUPS = re.compile(
    r"(?<![\d.,])(?<!\d )(?![1-9]\d{0,2}(?: \d{3})+(?!\d| \d))\d{2,4}(?: \d{2,4}){2,8}(?!\d|[.,]\d)"
)
"""Such as a telephone number, whose digits everyone groups in their own way."""
_SHORT_DATE = re.compile(r"\d\d?([-/.])\d\d?\1\d\d")
_ONE_WORD = re.compile(r"[A-Za-z]{0,100}[0-9]{1,100}")
"""As most values of a large table are. It can be nothing but a code or a number."""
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
    """Some evidence, from one line to a block of a large file, with the habits of the document that it is from."""

    def __init__(self, text: str, habits: Habits | None = None) -> None:
        self.text = narrow(text)
        self.habits = habits or Habits(self.text)

    def holds(self, literal: Literal) -> bool:
        match literal.kind:
            case "time":
                return not literal.keys.isdisjoint(self._times)
            case "date":
                return self._has_date(literal)
            case "address":
                return literal.written in self._addresses or self._has_network(literal.written)
            case "quote":
                return self.wording.has(literal.written)
        if literal.squeezed not in self.wording.squeezed:
            return bool(literal.keys) and self._has_date(literal)
        if literal.written.replace(" ", "").isdecimal():
            return self.wording.has(literal.written) or bool(literal.pattern.search(self._folded))
        if literal.written in self._tokens or (literal.keys and self._has_date(literal)):
            return True
        return bool(literal.pattern.search(self._folded))

    def has_sibling(self, code: str) -> bool:
        """Whether a code here differs from this one only in its digits."""
        form = re.sub(r"\d+", "0", code.casefold())
        return any(re.sub(r"\d+", "0", token) == form for token in _RUN.findall(self._folded))

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.text)

    def _has_date(self, literal: Literal) -> bool:
        """A date that leaves its order open is read in this document's."""
        keys = literal.keys
        if len(keys) > 2 and (order := self.habits.order):
            keys = frozenset(key for found in moments.stated_dates(literal.written, order) for key in found.keys)
        return not keys.isdisjoint(self._dates)

    def _has_network(self, written: str) -> bool:
        if "/" not in written and written[-1].isdigit():
            return False
        with suppress(ValueError):
            network = ipaddress.ip_network(re.sub(r"[x*]$", "0/24", written))
            return written in self.text or any(ipaddress.ip_address(each) in network for each in self._hosts)
        return written in self.text

    @cached_property
    def _times(self) -> moments.Keys:
        return moments.evident_times(self.text)

    @cached_property
    def _dates(self) -> moments.Keys:
        return moments.evident_dates(self.text, self.habits.order if re.search(r"\d[-/]\d", self.text) else None)

    @cached_property
    def _addresses(self) -> frozenset[str]:
        return frozenset(_ADDRESS.findall(self.text))

    @cached_property
    def _hosts(self) -> frozenset[str]:
        """Without the addresses that name a network, which says nothing of a wider or a narrower one."""
        return frozenset(_ADDRESS.findall(_NETWORK.sub("", self.text)))

    @cached_property
    def _tokens(self) -> frozenset[str]:
        return frozenset(_TOKEN.findall(spaced(self.text)))

    @cached_property
    def _folded(self) -> str:
        return _fold(spaced(self.text))


def literals(text: str) -> list[Literal]:
    return take_literals(text)[0]


def take_literals(text: str, order: Order | None = None) -> tuple[list[Literal], str]:
    """A text's literals, and the text with TAKEN in place of each but its quotations."""
    if _ONE_WORD.fullmatch(text):
        return ([Literal(text, "code")], TAKEN) if _is_code(text) else ([], text)
    text = narrow(text)
    found = [Literal(quoted.text, "quote") for quoted in quotations(text) if quoted.is_certain]
    found += [Literal(name, "code") for name in _IN_BACKTICKS.findall(text)]
    if re.search(r"\d", text):
        for pattern in (_NETWORK, _ADDRESS):
            text = _take(text, "address", (Stated(*m.span(), frozenset()) for m in pattern.finditer(text)), found)
        text = _take(text, "date", moments.stated_dates(text, order), found)
        text = _take(text, "time", moments.stated_times(text), found)
        text = _take(text, "code", (Stated(*m.span(), frozenset()) for m in _IN_GROUPS.finditer(text)), found)

    def take_codes(token: re.Match[str]) -> str:
        left = token[0]
        if len(left) > _LONGEST_TOKEN:
            return TAKEN
        for code in () if left.isalpha() else filter(_is_code, _pieces(left)):
            found.append(Literal(code, "code"))
            left = left.replace(code, TAKEN, 1)
        return left

    rest = _TOKEN.sub(take_codes, spaced(text))
    return list(dict.fromkeys(found)), rest


def short_codes(text: str) -> list[Literal]:
    """Such as Q3 or web2. They may as well be ordinary words, such as IPv4."""
    return [Literal(found[0], "code") for found in _SHORT_CODE.finditer(text)]


def missing(text: str, passages: Iterable[Passage]) -> list[Literal]:
    """The literals of a text that none of the passages holds."""
    wanted = literals(text)
    for passage in passages:
        wanted = [literal for literal in wanted if not passage.holds(literal)]
    return wanted


def _take(text: str, kind: Kind, matches: Iterable[Stated], found: list[Literal]) -> str:
    """Adds the matches to `found`, and gives the text without them. Of two that overlap, the earlier counts."""
    kept, end = [], 0
    for match in sorted(matches):
        if match.start >= end:
            written = text[match.start : match.end].removesuffix("T")
            found.append(Literal(written, "code" if _SHORT_DATE.fullmatch(written) else kind, match.keys))
            kept.append(text[end : match.start])
            end = match.end
    return TAKEN.join([*kept, text[end:]])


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
    digits = sum(map(str.isdecimal, token))
    if not any(map(str.isalpha, token)):
        return len(runs) > 2
    return bool(_NAME.fullmatch(token)) or digits > 1 or (digits == 1 and len(runs) > 1)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
