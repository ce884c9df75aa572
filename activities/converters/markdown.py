"""A Word file as Markdown, so that the checks see its headings, tables, quotations and footnotes for what they are."""

from collections.abc import Iterator

import anydoc

from activities.converters.mending import mended
from activities.converters.office import Writer, parsed


def blocks(data: bytes) -> Iterator[str]:
    document = parsed(mended(data))
    writer = _MarkdownWriter(document)
    for block in document.blocks:
        yield "\n".join(writer.top(block))
    yield from writer.notes()


class _MarkdownWriter(Writer):
    def notes(self) -> Iterator[str]:
        return (f"[^{self._numbers[note.id]}]: {self._joined(note.blocks)}" for note in self._notes)

    def _block(self, block: anydoc.Block) -> Iterator[str]:
        if block.kind == "code_block":
            yield from ("~~~~~~", *super()._block(block), "~~~~~~")
        elif block.table and block.table.kind == "data" and (rows := self.grid(block.table)):
            for cells in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
                yield f"| {' | '.join(cell.replace('|', '¦') for cell in cells)} |"
        else:
            yield from super()._block(block)

    def _inline(self, inline: anydoc.Inline) -> str:
        if inline.kind == "note_ref":
            return f"[^{self._numbers.get(inline.note_id or '', '?')}]"
        return super()._inline(inline)
