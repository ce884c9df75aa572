"""What a statement gives as someone's very words, and whether a text has them, word for word and in order."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from activities.evidence.languages import UNSPACED

QUOTED = re.compile(
    r'`([^`]{1,1000})`|(?<![A-Za-z\d"])["„“«»]([^"„“”«»]{3,1000})["“”«»](?![A-Za-z\d])|[「『]([^」』]{2,1000})[」』]'
    r"|(?<![\w'\u2019])['\u2018\u201a](?=\w)((?:[^'\u2018\u2019]|(?<=\w)['\u2019](?=\w)){3,400}+)"
    r"(?<! )['\u2018\u2019](?!\w)"
)
_OMISSION = re.compile(r"[(\[]?(?:…+|\.{3}|\. \. \.)[])]?|(?<!\w)\[[^\W\d_][^\W\d_' ]*+(?:[' ][^\W\d_]++){0,5}](?!\w)")
_CHANGED_CASE = re.compile(r"\[(\w)](?=\w)")
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_LETTER = re.compile(f"[{UNSPACED}]")
_FEWEST_WORDS = 4
"""Fewer words in quotation marks are as often the writer's own, held at arm's length."""


class Quotation(NamedTuple):
    text: str
    is_certain: bool
    """False if the marks may mean something else: irony, a term, or code."""


def quotations(text: str) -> Iterator[Quotation]:
    for found in QUOTED.finditer(text):
        quoted, is_code = found[found.lastindex or 0].strip(), found[1] is not None
        if (length := _length(quoted)) >= 2 and (" " in quoted or _LETTER.search(quoted)):
            is_announced = text[: found.start()].rstrip().endswith(":")
            yield Quotation(quoted, not is_code and (length >= _FEWEST_WORDS or is_announced))


def words(text: str) -> list[str]:
    """In a script that has no spaces, each letter is one."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _length(text: str) -> float:
    """In words, of which one has about two letters in such a script."""
    return len(words(text)) - len(_LETTER.findall(text)) / 2


class Wording:
    """A text's letters and digits, so that its punctuation, line ends and hyphenation don't count."""

    def __init__(self, text: str) -> None:
        self.words = words(text)
        self.squeezed = "".join(self.words)

    def has(self, quoted: str) -> bool:
        """Its parts, around "..." or a word in square brackets, stand whole and in their order."""
        at = 0
        for part in _OMISSION.split(_CHANGED_CASE.sub(r"\1", quoted)):
            wanted = "".join(words(part))
            while (at := self.squeezed.find(wanted, at)) >= 0 and not {at, at + len(wanted)} <= self._edges:
                at += 1
            if at < 0:
                return False
            at += len(wanted)
        return True

    def has_apart(self, quoted: str) -> bool:
        """Each of its parts is here, in whatever order."""
        return all(map(self.has, _OMISSION.split(quoted)))

    def nearly_has(self, quoted: str) -> bool:
        """Most of its words are here, so it is more likely a misquotation than the writer's own."""
        wanted, own = words(quoted), set(self.words)
        return _length(quoted) > 2 and 3 * sum(word in own for word in wanted) >= 2 * len(wanted)

    @cached_property
    def _edges(self) -> set[int]:
        return set(accumulate(map(len, self.words), initial=0))
