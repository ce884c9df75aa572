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
_CODE_PAGES = [
    *(f"cp{number}" for number in (*range(1250, 1258), 866, 874, 932, 949)),
    *("iso8859-2", "koi8-r", "euc_jis_2004", "gb18030", "big5hkscs"),
]
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_TWO_ALPHABETS = re.compile("[A-Za-z][\u0370-\u06ff\u0e00-\u0e7f]|[\u0370-\u06ff\u0e00-\u0e7f][A-Za-z]")
_BINARY_BYTES = bytes(range(7)) + bytes(range(14, 27)) + bytes(range(28, 32))
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
BOM = "\ufeff"
SAMPLE_BYTES = 65536


def encoding_of(data: bytes) -> str | None:
    """The encoding of a file that starts with `data`, or None if it is binary. A BOM decodes as U+FEFF."""
    sample = data[:SAMPLE_BYTES]
    for bom, name in _BOMS:
        if sample.startswith(bom):
            return name
    if b"\0" in sample:
        even, odd = sample[0::2].count(0), sample[1::2].count(0)
        if max(even, odd) > len(sample) * 0.3 and min(even, odd) < len(sample) * 0.02:
            return "utf-16-le" if odd > even else "utf-16-be"
    if len(sample) - len(sample.translate(None, _BINARY_BYTES)) > len(sample) * 0.02:
        return None
    return beyond_ascii(data)


def beyond_ascii(data: bytes) -> str:
    """UTF-8 or a code page, judged from where `data` first stops being ASCII, which may be far into a log."""
    if data.isascii() or not (first := _HIGH_BYTE.search(data)):
        return "utf-8"
    start = max(data.rfind(b"\n", 0, first.start()), first.start() - 200, 0)
    sample = data[start : start + SAMPLE_BYTES]
    # A sample may end inside a character; a text whose only high byte is its last is no UTF-8.
    ends_here = len(data) < SAMPLE_BYTES
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(sample, final=ends_here)
    damaged = text.count("\ufffd") - sample.count("\ufffd".encode())
    if damaged * 4 <= len(text) - len(text.encode("ascii", "ignore")):
        return "utf-8"
    return _code_page(b"\n".join(dict.fromkeys(line for line in sample.splitlines() if not line.isascii())))


def _code_page(sample: bytes) -> str:
    """The likeliest code page that doesn't make words of two alphabets, as short texts tempt the detector to."""
    import chardet

    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_CODE_PAGES, compat_names=False)
    for name in filter(None, (guess["encoding"] for guess in guesses)):
        text = sample.decode(name, "replace")
        if len(_TWO_ALPHABETS.findall(text)) * 10 <= len(text) - len(text.encode("ascii", "ignore")):
            return name
    return "cp1252"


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
