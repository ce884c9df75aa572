"""Mail and mailboxes: the headers, the body that a mail program shows, and the attached documents."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from email import message_from_bytes, policy
from typing import Any

from activities.converters import web
from activities.converters.conversion import cause, convert
from activities.converters.formats import format_of
from activities.converters.line import Line, Place, Unreadable
from sklo.text import decode

Part = Any
_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_SHOWN_OR_PLUMBING = re.compile("|".join([*_HEADERS, "Content-.*", "MIME-Version", ".*-Signature", "ARC-.*"]), re.I)
_NEXT_MESSAGE = re.compile(rb"(?m)^From .*\n(?=[!-9;-~]+:)")


def lines(data: bytes) -> Iterator[Line]:
    if not (data := data.removeprefix(b"\xef\xbb\xbf")).startswith(b"From "):
        yield from _message(message_from_bytes(data, policy=policy.default))
        return
    for number, message in enumerate(_NEXT_MESSAGE.split(data)[1:], 1):
        yield Line(f"[message {number}]")
        yield from _message(message_from_bytes(message, policy=policy.default))


def _message(message: Part) -> Iterator[Line]:
    if message.get_content_type() == "multipart/encrypted" or message.get_param("smime-type") == "enveloped-data":
        raise Unreadable("is encrypted. Save a decrypted copy.")
    yield from _headers(message, _HEADERS)
    yield Line("")
    yield from _content(message)
    if others := [name for name in dict.fromkeys(message) if not _SHOWN_OR_PLUMBING.fullmatch(name)]:
        yield Line("[other headers]")
        yield from _headers(message, others)


def _headers(message: Part, names: Iterable[str]) -> Iterator[Line]:
    return (Line(f"{name}: {' '.join(str(value).split())}") for name in names for value in message.get_all(name, ()))


def _content(part: Part) -> Iterator[Line]:
    match part.get_content_type():
        case "message/rfc822":
            yield Line("[attached message]")
            yield from _message(part.get_content())
        case "multipart/alternative":  # The last is the one that is shown.
            versions = (list(_content(one)) for one in sorted(part.iter_parts(), key=_is_body)[::-1])
            yield from next((found for found in versions if any(line.text.strip() for line in found)), [])
        case kind if part.is_multipart():
            for inner in part.get_payload():
                if kind != "multipart/related" or inner.get_content_maintype() != "image":  # Logos and the like.
                    yield from _content(inner)
        case _:
            yield from _leaf(part)


def _is_body(part: Part) -> bool:
    return bool(part.is_multipart() or part.get_content_type() in ("text/plain", "text/html"))


def _leaf(part: Part) -> Iterator[Line]:
    data, name, is_text = part.get_payload(decode=True), part.get_filename(), part.get_content_maintype() == "text"
    label = f"attachment {name or part.get_content_type()}"
    try:
        if part.get_content_type() == "text/html":
            found = list(web.lines(data, part.get_content_charset()))
        elif (name or not is_text) and format_of(io.BytesIO(data)):
            found = [replace(line, place=Place(confidence=line.place.confidence)) for line in convert(data)]
        elif (text := web.decoded(data, part.get_content_charset()) if is_text else decode(data)) is not None:
            found = list(map(Line, text.rstrip().splitlines()))
        else:
            raise Unreadable("is a binary file.")
    except Exception as error:
        yield Line(f"[{label} is not shown: it {cause(error)}]")
        return
    yield from [Line(f"[{label}]"), *found] if name or not is_text else found
