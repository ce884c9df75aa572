"""What Unicode's own tables (CLDR) know of how languages write."""

import re
import unicodedata
from functools import cache

LANGUAGES = "bg ca cs da de el en es et fi fr hr hu id it lt lv nb nl pl pt ro ru sk sl sr sr_Latn sv tr uk"
UNSPACED = "\u0e00-\u0eff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
"""The letters of the scripts that put no space between a word and a code or number."""
_MEETING = re.compile(rf"(?<=[{UNSPACED}])(?=[!-~])|(?<=[!-~])(?=[{UNSPACED}])")
_FULL_WIDTH = re.compile("[\uff01-\uff5e]+")
_HYPHENS = str.maketrans("\u2010\u2011", "--")


def narrow(text: str) -> str:
    """With full-width digits and letters, and typographic hyphens, as plain ones. Every character keeps its place."""
    if text.isascii():
        return text
    return _FULL_WIDTH.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text.translate(_HYPHENS))


def spaced(text: str) -> str:
    """With a space wherever such a script meets a code or number."""
    return text if text.isascii() else _MEETING.sub(" ", text)


@cache
def months() -> dict[str, set[int]]:
    from babel import Locale

    names: dict[str, set[int]] = {"sept": {9}}
    for language in LANGUAGES.split():
        for context in Locale.parse(language).months.values():
            for width in ("wide", "abbreviated"):
                for number, name in context[width].items():
                    names.setdefault(name.split()[-1].rstrip(".").casefold(), set()).add(number)
    return names
