"""The one ranker: SQLite's BM25 over pieces of words.

A word is found by each run of four characters in it. That meets its inflections and compounds in any language, with
no stemmer or word list, and so with no need to know which language a text is in.
"""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

TELLING = 0.01
"""A lower score comes only of terms that half of the texts have."""
_PIECE = 4
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
"""Chinese and Japanese, whose words are mostly of two characters."""
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0eff])"
_TOKEN = re.compile(rf"[{_UNSPACED}]+|{_LETTER}+(?:[-_./:@]{_LETTER}+)*")
_MOST_TERMS = 400
_MOST_POSTINGS = 40_000
"""A search takes time for each text that holds a term, so the commonest terms, which say least, are left out."""


class Index:
    """It lies in a private temporary file that has no name. One thread at a time may use it."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript("""
            create virtual table texts using fts5(terms, text unindexed, tokenize = "ascii tokenchars '_'");
            create virtual table spread using fts5vocab(texts, row);
        """)
        self._next = 0

    def add(self, texts: Iterable[str], about: str = "") -> range:
        """Their numbers. `about` are words by which each of them is found too, such as their file's name."""
        first, shared = self._next, _terms(about)
        rows = [(number, f"{_terms(text)} {shared}", text) for number, text in enumerate(texts, first)]
        self._database.executemany("insert into texts (rowid, terms, text) values (?, ?, ?)", rows)
        self._next += len(rows)
        return range(first, self._next)

    def remove(self, numbers: range) -> None:
        self._database.execute("delete from texts where rowid >= ? and rowid < ?", (numbers.start, numbers.stop))

    def text(self, number: int) -> str:
        return str(self._database.execute("select text from texts where rowid = ?", (number,)).fetchone()[0])

    def search(self, query: str, most: int) -> dict[int, float]:
        """The numbers of the texts that fit best, in that order, and their scores."""
        wanted = list(dict.fromkeys(_terms(query).split()))[:_MOST_TERMS]
        spread = f"select doc, term from spread where term in ({', '.join('?' * len(wanted))}) order by doc, term"
        terms: list[str] = []
        room = _MOST_POSTINGS
        for texts, term in self._database.execute(spread, wanted):
            if (room := room - texts) < 0 and terms:
                break
            terms += [f'"{term}"'] * (_PIECE if _is_whole(term) else 1)
        ranked = "select rowid, -bm25(texts) as score from texts where texts match ? order by score desc, rowid limit ?"
        return dict(self._database.execute(ranked, (" OR ".join(terms), most))) if terms else {}


def scores(texts: Sequence[str], query: str) -> list[float]:
    """How well each text fits the query. It is 0 for one that shares nothing with it."""
    (index := Index()).add(texts)
    found = index.search(query, len(texts))
    return [found.get(number, 0.0) for number in range(len(texts))]


def _terms(text: str) -> str:
    plain = text.lower() if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return " ".join(map(_pieces, _TOKEN.findall(plain)))


@lru_cache(1 << 16)
def _pieces(token: str) -> str:
    """A number or a code such as web-07 is only found whole."""
    if len(parts := re.split("[-_./:@]", token)) > 1:
        return " ".join(["_".join(parts), *map(_pieces, parts)])
    if _is_whole(token):
        return token
    size, marked = (2, token) if re.match(f"[{_UNSPACED}]", token) else (_PIECE, f"_{token}_")
    return " ".join(marked[start : start + size] for start in range(max(len(marked) - size + 1, 1)))


def _is_whole(term: str) -> bool:
    """Such a term stands for a word alone, so it weighs as much as a word's pieces."""
    return any(map(str.isdigit, term))
