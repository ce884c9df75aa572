"""The numbers of a text, each whole and with its sign. The text's own numbers show which mark is the decimal one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

from activities.evidence.languages import LANGUAGES

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

Mark = Literal[".", ","]

_MINUS = "-\u2212\u2013"
_GAPS = " \u00a0\u202f\u2009'\u2019"
_NUMBER = re.compile(
    r"(?P<moment>\d\d?:[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?!\d)|\d{1,4}(?P<by>[-/]|\. ?)\d\d?(?P=by)\d{2,4}(?![\d]|\.\d))"
    rf"|(?P<sign>(?<![^\s(\[=:;,|\"*$€£¥])[{_MINUS}](?:[$€£¥]|[A-Z]{{2,3}} ?)?)?"
    rf"(?P<digits>(?<!\w[-/])[1-9]\d{{0,2}}(?:[{_GAPS}]\d{{3}}(?![\d:/]))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)"
)
_SPELLINGS: dict[Mark, re.Pattern[str]] = {
    ".": re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:(?:,\d\d)*[,{_GAPS}]\d{{3}})+)(?:\.(\d+))?"),
    ",": re.compile(rf"(\d+|[1-9]\d{{0,2}}(?:[.{_GAPS}]\d{{3}})+)(?:,(\d+))?"),
}
_CURRENCY = r"(?:[$€£¥]|\b(?:(?i:eur(?:os?)?)|Kč|zł|USD|GBP|CHF|CZK|PLN|HUF|SEK|NOK|DKK|JPY|CNY|INR|CAD|AUD)\b)"
_MONEY = re.compile(rf"(?:{_CURRENCY} ?\0|\0 ?{_CURRENCY})(?! ?/)")
"""A sum of these has no three decimals, so £2,340 is in thousands. A price by the litre may have them."""
_CELL = re.compile(r'"[^"\n]*"|[^,"\n]+')
_MOST_DIGITS = 100


@dataclass(frozen=True)
class Amount:
    start: int
    end: int
    readings: tuple[Decimal, ...]
    """More than one where nothing shows what is meant, as in 1.234 or an accountant's (12.50)."""


def amounts(text: str, mark: Mark | None = None, *, in_cells: bool = False) -> Iterator[Amount]:
    """`mark` is the document's decimal mark. With `in_cells`, a comma outside quotation marks ends a cell.

    The parts of a time, a date, an address or a version are no amounts.
    """
    for start, end in (cell.span() for cell in _CELL.finditer(text)) if in_cells else [(0, len(text))]:
        for found in _NUMBER.finditer(text[start:end]):
            if not (digits := found["digits"]) or len(digits) > _MOST_DIGITS:
                continue
            at, after = start + found.start(), start + found.end()
            if not (values := _readings(digits)):
                pieces = re.finditer("[^,]+", digits)  # A list with no spaces, such as 1,2,3.
                offset = start + found.start("digits")
                for piece in pieces if "," in digits else ():
                    if (value := _readings(piece[0]).get(".")) is not None:
                        yield Amount(offset + piece.start(), offset + piece.end(), (value,))
                continue
            readings = tuple(dict.fromkeys([values[mark]] if mark in values else values.values()))
            if len(readings) > 1 and _MONEY.search(f"{text[max(at - 5, 0) : at]}\0{text[after : after + 8]}"):
                readings = (max(readings),)
            has_cents = not digits.isdecimal()
            if found["sign"] or (has_cents and re.match(rf"[{_MINUS}](?!\S)", text[after : after + 2])):
                readings = tuple(value.copy_negate() for value in readings)
            elif has_cents and text[at - 1 : at] == "(" and text[after : after + 1] == ")":
                readings += tuple(value.copy_negate() for value in readings)
            yield Amount(at, after, readings)


def decimal_mark(text: str) -> Mark | None:
    """The mark that a text's numbers show, if they all show the same."""
    spelt = (_readings(found["digits"]) for found in _NUMBER.finditer(text) if found["digits"])
    shown = {mark for values in spelt if len(values) == 1 for mark in values}
    return shown.pop() if len(shown) == 1 else None


@lru_cache(maxsize=256)
def in_words(number: int, *, as_ordinal: bool = False) -> frozenset[str]:
    """Its spellings in every language and case. Many a one is another word elsewhere, as "to" and "due" are."""
    from unicode_rbnf import FormatPurpose

    spelt: set[str] = set()
    for engine in _spellers():
        with suppress(ValueError):  # Not every language has its ordinals.
            purpose = FormatPurpose.ORDINAL if as_ordinal else FormatPurpose.CARDINAL
            spelt.update(engine.format_number(number, purpose).text_by_ruleset.values())
    return frozenset(words.replace("\xad", "") for words in spelt)


@cache
def _spellers() -> list["RbnfEngine"]:
    from unicode_rbnf import RbnfEngine

    languages = f"{LANGUAGES} ja zh".replace("nb", "no")  # Its name for Norwegian.
    return [RbnfEngine.for_language(language) for language in languages.split()]


def _readings(digits: str) -> dict[Mark, Decimal]:
    found = {mark: spelling.fullmatch(digits) for mark, spelling in _SPELLINGS.items()}
    return {
        mark: Decimal(re.sub(r"\D", "", parts[1]) + (f".{parts[2]}" if parts[2] else ""))
        for mark, parts in found.items()
        if parts
    }
