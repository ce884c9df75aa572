"""Markdown as a Word file, in Word's own styles and with real footnotes."""

import io
import re
import zipfile
from typing import Any

from markdown_it.tree import SyntaxTreeNode

from sklo import markdown

CODE_BLOCK, CODE = "HTML Preformatted", "HTML Code"
"""The names of Word's built-in styles for code."""
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MARKS = {"strong": "bold", "em": "italic", "s": "strike"}
_DEEPEST_LIST = 3


def from_markdown(content: str) -> bytes:
    tree = SyntaxTreeNode(markdown.parser().parse(_NOT_IN_XML.sub("", content)))
    return _undated(_Writer(tree).finish())


class _Writer:
    def __init__(self, tree: SyntaxTreeNode) -> None:
        import docx
        from docx.enum.style import WD_STYLE_TYPE

        self.document: Any = docx.Document()
        self.document.core_properties.author = self.document.core_properties.comments = ""
        for name, kind in ((CODE_BLOCK, WD_STYLE_TYPE.PARAGRAPH), (CODE, WD_STYLE_TYPE.CHARACTER)):
            self.document.styles.add_style(name, kind, builtin=True).font.name = "Consolas"
        self.defined = {node.meta["label"]: node for node in tree.walk() if node.type == "footnote_reference"}
        self.referred = {node.meta["label"] for node in tree.walk() if node.type == "footnote_ref"}
        self.footnotes: list[SyntaxTreeNode] = []
        self._blocks(tree)

    def _blocks(self, parent: SyntaxTreeNode, style: str | None = None, depth: int = 0) -> None:
        for node in parent.children:
            match node.type:
                case "heading":
                    self._spans(self.document.add_heading(level=int(node.tag[1])), node)
                case "paragraph":
                    self._spans(self.document.add_paragraph(style=style), node)
                case "fence" | "code_block":
                    self.document.add_paragraph(node.content.rstrip("\n"), CODE_BLOCK)
                case "blockquote":
                    self._blocks(node, "Quote", depth)
                case "bullet_list" | "ordered_list":
                    self._list(node, min(depth + 1, _DEEPEST_LIST))
                case "table":
                    self._table([row for part in node.children for row in part.children])
                case "footnote_reference" if node.meta["label"] not in self.referred:
                    self._blocks(node)

    def _list(self, node: SyntaxTreeNode, depth: int) -> None:
        level = f" {depth}" if depth > 1 else ""
        style = f"List {'Number' if node.type == 'ordered_list' else 'Bullet'}{level}"
        numbering = self.document.part.numbering_part.element
        shared = numbering.num_having_numId(self.document.styles[style].element.pPr.numPr.numId.val)
        own = numbering.add_num(shared.abstractNumId.val)  # Or each list would count on from the one before.
        own.add_lvlOverride(0).add_startOverride(int(node.attrs.get("start", 1)))
        for item in node.children:
            has_text = bool(item.children) and item.children[0].type == "paragraph"
            paragraph = self.document.add_paragraph(style=style)
            numbered = paragraph._p.get_or_add_pPr().get_or_add_numPr()
            numbered.get_or_add_ilvl().val, numbered.get_or_add_numId().val = 0, own.numId
            if has_text:
                self._spans(paragraph, item.children.pop(0))
            self._blocks(item, f"List Continue{level}", depth)

    def _table(self, rows: list[SyntaxTreeNode]) -> None:
        table = self.document.add_table(0, len(rows[0].children), "Table Grid")
        for number, row in enumerate(rows):
            for cell, node in zip(table.add_row().cells, row.children, strict=True):
                self._spans(cell.paragraphs[0], node, () if number else ("bold",))
        table.rows[0]._tr.get_or_add_trPr().append(_element("tblHeader"))

    def _spans(self, paragraph: Any, parent: SyntaxTreeNode, marks: tuple[str, ...] = ()) -> None:
        def add(text: str, style: str | None = None) -> Any:
            run = paragraph.add_run(text, style)
            for mark in marks:
                setattr(run.font, mark, True)
            return run

        for node in parent.children:
            match node.type:
                case "text" | "code_inline" if node.content:
                    add(node.content, CODE if node.type == "code_inline" else None)
                case "softbreak" | "hardbreak":
                    add(" " if node.type == "softbreak" else "\n")
                case "footnote_ref" if note := self.defined.get(node.meta["label"]):
                    self.footnotes.append(note)
                    (run := add("")).font.superscript = True
                    run._r.append(_element("footnoteReference", id=len(self.footnotes)))
                case "footnote_ref":
                    add(f"[^{node.meta['label']}]")
                case "link" | "image":
                    self._link(paragraph, node, marks)
                case _:
                    self._spans(paragraph, node, (*marks, _MARKS[node.type]) if node.type in _MARKS else marks)

    def _link(self, paragraph: Any, node: SyntaxTreeNode, marks: tuple[str, ...]) -> None:
        """Where it points is written out, so that it shows on paper and nothing is fetched or hidden."""
        self._spans(paragraph, node, marks)
        target = markdown.parser().normalizeLinkText(str(node.attrs.get("href") or node.attrs.get("src") or ""))
        if target and not paragraph.text.endswith(target):
            paragraph.add_run(f" ({target})")

    def finish(self) -> bytes:
        from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
        from docx.opc.packuri import PackURI
        from docx.opc.part import XmlPart

        notes, self.defined = _element("footnotes"), {}  # Word has no footnotes to footnotes.
        for number, node in enumerate(self.footnotes, 1):
            paragraph = self.document.add_paragraph()
            (mark := paragraph.add_run()).font.superscript = True
            mark._r.append(_element("footnoteRef"))
            for text in (inner for inner in node.walk() if inner.type in ("inline", "fence", "code_block")):
                paragraph.add_run(" ")
                if text.type == "inline":
                    self._spans(paragraph, text)
                else:
                    paragraph.add_run(" ".join(text.content.split("\n")).strip(), CODE)
            notes.append(note := _element("footnote", id=number))
            note.append(paragraph._p)
        if self.footnotes:
            owner = self.document.part
            part = XmlPart(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes, owner.package)
            owner.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
        self.document.save(saved := io.BytesIO())
        return saved.getvalue()


def _element(tag: str, **attributes: int) -> Any:
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn

    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})


def _undated(packed: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(packed)) as old, zipfile.ZipFile(again := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), old.read(name), zipfile.ZIP_DEFLATED)
    return again.getvalue()
