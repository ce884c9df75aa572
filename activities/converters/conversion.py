"""Hands a document to the converter of its format, which is only imported then."""

import io
from collections.abc import Iterator
from importlib import import_module

from activities.converters.formats import Format, format_of
from activities.converters.line import Line, Unreadable

_CONVERTERS: dict[Format, str] = {
    "pdf": "pdf",
    "picture": "ocr",
    "office": "office",
    "workbook": "workbook",
    "web": "web",
    "mail": "mail",
}


def convert(data: bytes) -> Iterator[Line]:
    if (found := format_of(io.BytesIO(data))) is None:
        raise Unreadable("is no document that Sklo reads. Save it as PDF or text.")
    yield from import_module(f"activities.converters.{_CONVERTERS[found]}").lines(data)


def cause(error: Exception) -> str:
    """The rest of a sentence that starts with the file's name. Each library has errors of its own."""
    return str(error) if isinstance(error, Unreadable) else f"is damaged ({error}). Get a new copy."
