"""Which format a file has. Content alone decides, so that a file has the same lines under any name."""

import re
import zipfile
import zlib
from typing import BinaryIO, Literal

from activities.converters.line import Unreadable

Format = Literal["pdf", "picture", "office", "workbook", "web", "mail"]

MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 500_000_000
ZIP, OLE, RTF = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf"
_BOM = rb"(?:\xef\xbb\xbf)?"
_SIGNATURES: dict[Format, re.Pattern[bytes]] = {
    "pdf": re.compile(_BOM + rb"\s*%PDF-\d"),
    "picture": re.compile(rb"(?s)\x89PNG\r\n\x1a\n....IHDR|\xff\xd8\xff|II\*\0|MM\0\*|RIFF....WEBP"),
    "office": re.compile(re.escape(RTF)),
    "web": re.compile(_BOM + rb"(?is:(?>\s+|<\?xml.*?>|<!--.*?-->)*+<(?:!doctype\s+)?html[\s>])"),
}
_MAIL_HEADERS = re.compile(_BOM + rb"(?:From .*\n)?((?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+)")
_MAIN_PARTS: dict[str, Format] = {"word/document": "office", "ppt/presentation": "office", "xl/workbook": "workbook"}
_DECLARED: dict[bytes, Format] = {
    b"opendocument.text": "office",
    b"opendocument.presentation": "office",
    b"opendocument.spreadsheet": "workbook",
}
_START_BYTES = 65536


def format_of(file: BinaryIO) -> Format | None:
    """None if it is no document. Raises Unreadable if it is one that is past a limit."""
    start = file.read(_START_BYTES)
    found = next((name for name, signature in _SIGNATURES.items() if signature.match(start)), None) or _mail(start)
    if found or start.startswith((ZIP, OLE)):
        _hold_to_size(file.seek(0, 2), MAX_BYTES, "")
    if start.startswith(OLE):
        import anydoc

        file.seek(0)
        return "workbook" if anydoc.format_from_bytes(file.read()) == "xlsx" else "office"
    return _packed(file) if start.startswith(ZIP) else found


def _mail(start: bytes) -> Format | None:
    """Without MIME nothing in a mail is encoded, so it is read as the text that it is."""
    headers = _MAIL_HEADERS.match(start)
    names = set(re.findall(rb"(?m)^[^:\s]+", headers[1].lower())) if headers else set()
    return "mail" if b"from" in names and names & {b"mime-version", b"content-type"} else None


def _packed(file: BinaryIO) -> Format | None:
    try:
        with zipfile.ZipFile(file) as archive:
            sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
            declared = archive.open("mimetype").read(100) if "mimetype" in sizes else b""
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise Unreadable("is damaged or cut short. Get a new copy.") from None
    found = [kind for part, kind in _MAIN_PARTS.items() if any(name.lower().startswith(part) for name in sizes)]
    if found := found or [kind for words, kind in _DECLARED.items() if words in declared]:
        _hold_to_size(sum(sizes.values()), MAX_UNPACKED_BYTES, " when unpacked")
    return found[0] if found else None


def _hold_to_size(size: int, limit: int, when: str) -> None:
    if size > limit:
        raise Unreadable(
            f"is {size / 1e6:,.0f} MB{when}, and the limit for a document is {limit // 10**6} MB. "
            "Split it, or save it as text or CSV."
        )
