"""Word files, slides, RTF and OpenDocument: a line for each paragraph and for each row of a table."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

import anydoc

from activities.converters import symbols
from activities.converters.conversion import convert
from activities.converters.formats import OLE
from activities.converters.line import ENCRYPTED, Line, Place, Unreadable, carried_down, row, struck
from activities.converters.mending import HIDDEN_SLIDE, SLIDE, mended

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_RAISED_IN_DOC = b"\x48\x2a\x01"
"""The property that makes a superscript in Word 97, whose text can't be mended."""


def lines(data: bytes) -> Iterator[Line]:
    document = parsed(mended(data))
    writer = Writer(document)
    texts = [text for block in document.blocks for text in writer.top(block)] + list(writer.notes())
    pictures = [asset.data for asset in document.assets if asset.media_type.endswith(("png", "jpeg", "tiff"))]
    if pictures and not set(texts) - {SLIDE, HIDDEN_SLIDE}:
        for line in (line for picture in pictures for line in convert(picture)):
            yield replace(line, place=Place(confidence=line.place.confidence))
        return
    if data.startswith(OLE) and _RAISED_IN_DOC in data and anydoc.format_from_bytes(data) == "doc":
        yield Line("[Superscripts in this file read as ordinary characters. Save it as DOCX to keep them.]")
    yield from _by_slide(texts) if {SLIDE, HIDDEN_SLIDE} & set(texts) else map(Line, texts)


def parsed(data: bytes) -> anydoc.Document:
    """Only this function of anydoc is used: the others can send a file to its makers' service."""
    try:
        return anydoc.to_document(data)
    except anydoc.ResourceLimitError as error:
        raise Unreadable(f"is too large or too deeply nested ({error.limit}). Split it.") from None
    except anydoc.ConvertError as error:
        if isinstance(error, anydoc.EncryptedError) or "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable(ENCRYPTED) from None
        if isinstance(error, anydoc.UnsupportedError):
            raise Unreadable("is damaged, or of a kind such as Outlook's .msg. Save it as PDF or .eml.") from None
        raise


def _by_slide(texts: list[str]) -> Iterator[Line]:
    """A slide's notes come after the mark of its end."""
    slides: list[list[str]] = []
    held: list[str] = []
    for text in texts:
        if text in (SLIDE, HIDDEN_SLIDE):
            slides, held = [*slides, [f"[{text[1:]} {len(slides) + 1}]", *held]], []
        else:
            (slides[-1] if slides and not held and text.startswith(">") else held).append(text)
    return (Line(text, Place(page=number)) for number, slide in enumerate(slides, 1) for text in slide)


class Writer:
    """Writes anydoc's model as plain text. Its Markdown would cut into words and numbers with emphasis and escapes."""

    def __init__(self, document: anydoc.Document) -> None:
        self._notes = document.notes
        self._numbers = {note.id: number for number, note in enumerate(self._notes, 1)}

    def top(self, block: anydoc.Block) -> Iterator[str]:
        return filter(str.strip, self._block(block))

    def notes(self) -> Iterator[str]:
        return (f"[note {self._numbers[note.id]}] {self._joined(note.blocks)}" for note in self._notes)

    def grid(self, table: anydoc.Table) -> list[list[str]]:
        rows: list[list[str]] = []
        for slots in table.grid:
            rows.append(cells := [])
            for column, slot in enumerate(slots):
                if cell := slot.cell:
                    cells.append(self._joined(cell.blocks))
                else:
                    cells.append(carried_down(rows[slot.origin_row or 0][column]) if slot.origin_col == column else "")
        return rows

    def _joined(self, blocks: Iterable[anydoc.Block]) -> str:
        return " ".join(self._blocks(blocks))

    def _blocks(self, blocks: Iterable[anydoc.Block]) -> Iterator[str]:
        return (text for block in blocks for text in self.top(block))

    def _block(self, block: anydoc.Block) -> Iterator[str]:
        match block.kind:
            case "heading" | "paragraph":
                mark = "#" * level + " " if (level := block.level) else ""
                texts = self._inlines(block.content or ()).splitlines()
                yield from (mark + text.strip() for text in texts if text.strip())
            case "list" if listed := block.list:
                for number, item in enumerate(listed.items, listed.start):
                    first, *rest = list(self._blocks(item.blocks)) or [""]
                    yield f"{item.marker_label or _label(listed.marker, number)} {first}"
                    yield from (f"  {text}" for text in rest)
            case "table" if (table := block.table) and table.kind == "data":
                yield from map(row, self.grid(table))
            case "table" if table := block.table:
                cells = (slot.cell for slots in table.grid for slot in slots)
                yield from self._blocks(inner for cell in cells if cell for inner in cell.blocks)
            case "block_quote":
                yield from (f"> {text}" for text in self._blocks(block.blocks or ()))
            case _:
                yield from (block.text or "").splitlines()

    def _inlines(self, inlines: Iterable[anydoc.Inline]) -> str:
        runs = groupby(inlines, lambda inline: bool((style := inline.style) and style.strike))
        texts = ((is_struck, "".join(map(self._inline, run))) for is_struck, run in runs)
        return "".join(struck(text) if is_struck else text for is_struck, text in texts)

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link":
                text, target = self._inlines(inline.content or ()), inline.target
                is_news = target and target.kind == "external" and text.strip() not in target.value
                return f"{text} ({target.value})" if target and is_news else text
            case "note_ref":
                return f"[note {self._numbers.get(inline.note_id or '', '?')}]"
            case "line_break":
                return "\n"
            case "checkbox":
                return symbols.tick(bool(inline.checked))
            case "math":
                return f"${inline.text}$"
        return inline.text or ""


def _label(marker: str, number: int) -> str:
    if marker == "bullet":
        return "-"
    label = "" if marker.endswith("roman") else str(number)
    if marker.endswith("alpha"):
        label = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    for sign, value in _ROMAN.items() if marker.endswith("roman") else ():
        times, number = divmod(number, value)
        label += sign * times
    return f"{label.upper() if marker.startswith('upper') else label}."
