"""Text as people really save it, and text made safe to store and to show."""

import codecs
import re
from collections.abc import Iterable
from difflib import get_close_matches

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gb18030", "cp949", "big5"]
_BINARY_BYTES = bytes(range(7)) + bytes(range(14, 27)) + bytes(range(28, 32))
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
BOM = "\ufeff"
SAMPLE_BYTES = 65536


def encoding_of(sample: bytes) -> str | None:
    """The encoding of a file that starts with `sample`, or None if it is binary. A BOM decodes as U+FEFF."""
    sample = sample[:SAMPLE_BYTES]
    for bom, name in _BOMS:
        if sample.startswith(bom):
            return name
    if b"\0" in sample:
        even, odd = sample[0::2].count(0), sample[1::2].count(0)
        if max(even, odd) > len(sample) * 0.3 and min(even, odd) < len(sample) * 0.02:
            return "utf-16-le" if odd > even else "utf-16-be"
    if len(sample) - len(sample.translate(None, _BINARY_BYTES)) > len(sample) * 0.02:
        return None
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(sample, final=len(sample) < SAMPLE_BYTES)
    damaged = text.count("\ufffd") - sample.count("\ufffd".encode())
    if damaged * 4 <= len(text) - len(text.encode("ascii", "ignore")):
        return "utf-8"
    return _code_page(sample)


def _code_page(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    matches = list(from_bytes(sample, cp_isolation=_CODE_PAGES))
    if not matches:
        return "cp1252"
    # Short texts fit several code pages equally well: take the commonest of those.
    fitting = [match for match in matches if match.chaos <= matches[0].chaos + 0.01]
    if len(sample) > 400:
        fitting = [match for match in fitting if match.coherence >= matches[0].coherence - 0.02]
    names = {name for match in fitting for name in match.could_be_from_charset}
    return next((name for name in _CODE_PAGES if name in names), matches[0].encoding)


def decode(data: bytes) -> str | None:
    """A file's text without its BOM, or None if it is binary."""
    encoding = encoding_of(data)
    return None if encoding is None else data.decode(encoding, "replace").removeprefix(BOM)


def well_formed(text: str) -> str:
    """`text` with surrogate pairs joined and lone surrogates replaced, so that it can be encoded."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str) -> str:
    """`text` with everything that could drive a terminal spelled out as an escape."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int = 160) -> str:
    return clip(" ".join(text[: limit * 4].split()), limit)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the choice nearest to a mistyped word, or nothing."""
    by_case = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_case, n=1)
    return f" Did you mean {by_case[nearest[0]]!r}?" if nearest else ""
