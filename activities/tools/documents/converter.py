"""A script that prints a document as text, or a workbook's cells as JSON Lines. See `isolated`."""

import json
import mailbox
import re
import signal
import sys
from collections.abc import Iterable, Iterator
from datetime import timedelta
from email import message_from_binary_file, policy
from email.message import EmailMessage
from pathlib import Path
from typing import Any, cast

MAX_CHARS = 200_000_000
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_ENCRYPTED = "is encrypted. Save a copy without the password."
_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_SHOWN_OR_PLUMBING = re.compile("|".join([*_HEADERS, "Content-.*", "MIME-Version", ".*-Signature", "ARC-.*"]), re.I)


class Unreadable(Exception):
    """The rest of a sentence that starts with the file's name."""


def pdf(path: Path) -> Iterator[str]:
    import pypdfium2  # type: ignore[import-untyped]
    from pypdfium2 import raw

    try:
        document = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable(_ENCRYPTED) from None
        raise
    has_text = False
    for number, page in enumerate(document, 1):
        # PDFium joins a word that was hyphenated at a line's end, and leaves a mark there.
        text = re.sub("[\x02\ufffe]", "-\n", page.get_textpage().get_text_range()).strip()
        has_text |= bool(text)
        yield f"[page {number}]" if text else f"[page {number} has no text: it is blank or scanned]"
        yield from text.splitlines()
        page.close()
    if not has_text:
        raise Unreadable("has no text, so it is probably scanned. Run OCR on it first, such as ocrmypdf.")


def word(path: Path) -> Iterator[str]:
    import docx
    from docx.oxml import parse_xml

    with path.open("rb") as file:
        document = docx.Document(file)
    lines = list(_word_lines(document.element.body))
    for kind in ("header", "footer", "footnotes", "endnotes", "comments"):
        parts = [link.target_part for link in document.part.rels.values() if link.reltype.endswith(f"/{kind}")]
        if found := dict.fromkeys(line for part in parts for line in _word_lines(parse_xml(part.blob))):
            lines += [f"[{kind}]", *found]
    if not lines and any(link.reltype.endswith("/image") for link in document.part.rels.values()):
        raise Unreadable("has pictures and no text, so it is probably scanned. Run OCR on it first.")
    yield from lines


def _word_lines(parent: Any) -> Iterator[str]:
    """A line for each paragraph and table row. python-docx's own text skips tracked insertions, fields and boxes."""
    for element in parent:
        if element.tag == f"{_WORD}p":
            yield from filter(None, map(str.strip, _word_text(element).splitlines()))
        elif element.tag == f"{_WORD}tr":
            cells = (cell for cell in element.iter(f"{_WORD}tc") if next(cell.iterancestors(element.tag)) is element)
            yield " | ".join(" ".join(_word_lines(cell)) for cell in cells)
        else:
            yield from _word_lines(element)


def _word_text(element: Any) -> str:
    name = str(element.tag).removeprefix(_WORD)
    if name in ("pPr", "del", "moveFrom", _FALLBACK):
        return ""
    if name == "t":
        return str(element.text or "")
    mark = {"tab": "\t", "br": "\n", "cr": "\n", "p": "\n", "noBreakHyphen": "-"}.get(name, "")
    return mark + "".join(map(_word_text, element))


def sheets(path: Path) -> Iterator[tuple[str, bool, list[list[str | float]]]]:
    """Each sheet's name, whether it is hidden, and its rows. A formula stands as its last saved result."""
    import python_calamine as calamine

    try:
        with path.open("rb") as file:
            workbook = calamine.CalamineWorkbook.from_filelike(file)
    except calamine.CalamineError as error:
        data = path.read_bytes()
        if isinstance(error, calamine.PasswordError) or "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable(_ENCRYPTED) from None
        if not data.startswith(b"PK"):
            raise Unreadable("is damaged, or an old Office file such as .doc or .msg. Save it as PDF.") from None
        raise
    for sheet in workbook.sheets_metadata:
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet:
            yield sheet.name, sheet.visible != calamine.SheetVisibleEnum.Visible, _rows(workbook, sheet.name)


def _rows(workbook: Any, name: str) -> list[list[str | float]]:
    try:
        sheet = workbook.get_sheet_by_name(name)
    except Exception as error:
        raise Unreadable(f"has a sheet {name!r} that is damaged or too large ({error}). Save it as CSV.") from None
    rows = [list(map(_cell, row)) for row in sheet.to_python()]
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        # A label that is merged over several rows belongs to each. A number would then be summed twice.
        spanned, place = rows[first - top : last - top + 1] if first >= top else [], column - left
        if spanned and 0 <= place < len(spanned[0]) and isinstance(label := spanned[0][place], str):
            for row in filter(any, spanned):
                row[place] = label
    return rows


def _cell(value: object) -> str | float:
    match value:
        case bool():
            return str(value).lower()
        case int() | float():
            return value
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case _:
            return str(value).strip()


def workbook(path: Path) -> Iterator[str]:
    for name, is_hidden, rows in sheets(path):
        yield f"[hidden sheet {name}]" if is_hidden else f"[sheet {name}]"
        for row in rows:
            texts = [" ".join(cell.split()) if isinstance(cell, str) else f"{cell:.15g}" for cell in row]
            while texts and not texts[-1]:
                texts.pop()
            if texts:
                yield " | ".join(texts)


def cells(path: Path) -> Iterator[str]:
    """Hidden sheets come last, and before them those of one column, which are mostly covers and notes."""
    filled = (sheet for sheet in sheets(path) if sheet[2])
    for name, _, rows in sorted(filled, key=lambda sheet: (sheet[1], len(sheet[2][0]) < 2)):
        yield from map(json.dumps, [name, *rows])


def mail(path: Path) -> Iterator[str]:
    def parse(file: Any) -> Any:
        return message_from_binary_file(file, policy=policy.default)

    with path.open("rb") as file:
        start = file.read(5)
        if start != b"From ":
            file.seek(3 if start.startswith(b"\xef\xbb\xbf") else 0)
            yield from _message(parse(file))
            return
    for number, message in enumerate(mailbox.mbox(path, parse, create=False), 1):
        yield f"[message {number}]"
        yield from _message(cast(EmailMessage, message))


def _message(message: EmailMessage) -> Iterator[str]:
    if message.get_content_type() == "multipart/encrypted" or message.get_param("smime-type") == "enveloped-data":
        raise Unreadable("is encrypted. Save a decrypted copy.")
    yield from _headers(message, _HEADERS)
    yield ""
    yield from _content(message)
    if others := [name for name in dict.fromkeys(message) if not _SHOWN_OR_PLUMBING.fullmatch(name)]:
        yield "[other headers]"
        yield from _headers(message, others)


def _headers(message: EmailMessage, names: Iterable[str]) -> Iterator[str]:
    return (f"{name}: {' '.join(str(value).split())}" for name in names for value in message.get_all(name, ()))


def _content(part: Any) -> Iterator[str]:
    if part.get_content_type() == "message/rfc822":
        yield "[attached message]"
        yield from _message(part.get_content())
    elif part.get_content_type() == "multipart/alternative" and (body := part.get_body(("plain", "html"))):
        yield from _content(body)
    elif part.is_multipart():
        for inner in part.iter_parts():
            yield from _content(inner)
    elif part.get_content_maintype() == "text":
        if name := part.get_filename():
            yield f"[attachment {name}]"
        try:
            text = part.get_payload(decode=True).decode(part.get_content_charset("utf-8"), "replace")
        except LookupError:
            yield f"[text in the unknown encoding {part.get_content_charset()}, not shown]"
            return
        yield from _from_html(text) if part.get_content_subtype() == "html" else text.rstrip().splitlines()
    else:
        yield f"[attachment {part.get_filename() or part.get_content_type()}, not shown]"


def _from_html(html: str) -> list[str]:
    from markdownify import markdownify

    text = markdownify(html, strip=["img", "b", "strong", "i", "em"], escape_asterisks=False, escape_underscores=False)
    return [line.strip() for line in text.splitlines() if line.strip(" |-")]


def main() -> None:
    request = json.load(sys.stdin)
    signal.alarm(request["alarm"])
    convert = {"pdf": pdf, "word": word, "workbook": workbook, "cells": cells, "mail": mail}[request["task"]]
    room = MAX_CHARS
    try:
        for line in convert(Path(request["path"])):
            if (room := room - len(line) - 1) < 0:
                raise Unreadable(f"has more than {MAX_CHARS:,} characters of text, the limit. Split it.")
            sys.stdout.buffer.write(line.replace("\0", "").encode(errors="replace") + b"\n")
    except Exception as error:
        print(error if isinstance(error, Unreadable) else f"is damaged ({error}). Get a new copy.", file=sys.stderr)
        sys.exit(3)


if __name__ == "__main__":
    main()
