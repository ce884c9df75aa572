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
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ACCIDENTS = re.compile(
    r"(?=\d)(?:0x[0-9a-f]{6,}|(?<!\d)(?=\d++[-.,: hmµuns]|\d{10})"  # The lookahead passes over most numbers at once.
    r"(?:(?<!\.)(?:\d+[hm] ?){0,2}\d+(?:[.,]\d+)? ?(?:[mµun]?s|secs?|seconds?)\b"
    r"|(?:\d{4}-\d\d-\d\d[Tt ])?\d\d?:\d\d(?::\d\d(?:[.,]\d+)?|\.\d+)"
    r"|(?<!\.)1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?(?!\d)))"
)
_STRAY_BYTES = {0xDC00 + byte: 0xEF00 + byte for byte in range(0x80, 0x100)}
_STAND_INS = {stand_in: stray for stray, stand_in in _STRAY_BYTES.items()}
BOM = "\ufeff"
SAMPLE_BYTES = 65536


def encoding_of(data: bytes) -> str | None:
    """The encoding of a file that starts with `data`, or None if it is binary. A BOM decodes as U+FEFF."""
    return stated_encoding(data) or _guessed_encoding(data)


def stated_encoding(data: bytes) -> str | None:
    """The encoding where it is no guess: the one that a BOM names, or UTF-8, even with a stray byte."""
    for bom, name in _BOMS:
        if data.startswith(bom):
            return name
    # A sample of a longer file may end inside a character.
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(data, final=len(data) < SAMPLE_BYTES)
    is_sound = (text.count("\ufffd") - data.count("\ufffd".encode())) * 4 <= len(text) - len(
        text.encode("ascii", "ignore")
    )
    return "utf-8" if is_sound and "\0" not in text else None


def _guessed_encoding(data: bytes) -> str | None:
    import chardet

    # Lines of plain ASCII say nothing of a code page, and in a log they drown the few that do.
    telling = data if b"\0" in data else b"".join(line for line in data.splitlines(True) if not line.isascii())
    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(telling, encoding_era=era, prefer_superset=True, compat_names=False)["encoding"]


def decode(data: bytes) -> str | None:
    """A file's text without its BOM, or None if it is binary."""
    encoding = encoding_of(data)
    return None if encoding is None else data.decode(encoding, "replace").removeprefix(BOM)


def well_formed(text: str) -> str:
    """`text` with surrogate pairs joined and lone surrogates replaced, so that it can be encoded."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def storable(name: str) -> str:
    """A file's name with a private character for each byte that is not UTF-8. `on_disk` gives the name back."""
    return name if name.isascii() else name.translate(_STRAY_BYTES)


def on_disk(name: str) -> str:
    return name if name.isascii() else name.translate(_STAND_INS)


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


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def without_accidents(text: str) -> str:
    """`text` without the timings, timestamps and memory addresses that differ between two runs of one command."""
    return _ACCIDENTS.sub("", text)
