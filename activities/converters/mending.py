"""Spells out as plain text, in a copy of a document, what anydoc would drop or run together."""

import re
from collections.abc import Callable

from activities.converters import symbols
from activities.converters.formats import RTF, ZIP
from activities.converters.line import lowered, raised
from activities.converters.package import Element, Package, attribute, local, parse

SLIDE, HIDDEN_SLIDE = "\ue000slide", "\ue000hidden slide"
"""Each stands as a paragraph at the end of a slide, since anydoc runs the slides together."""
_SHIFTED: dict[str, Callable[[str], str]] = {"sup": raised, "sub": lowered}
_OFF = ("0", "false", "off")
_RTF_RAISED = re.compile(rb"(?<!\\)(\\super(?![a-z0])(?:\\[a-z]+-?\d*|\s)*+)(?=[^{}\\]*\d)")
_RTF_HIDDEN = re.compile(rb"(?<!\\)(\\v(?![a-z0])(?:\\[a-z]+-?\d*|\s)*+)(?=[^{}])")


def mended(data: bytes) -> bytes:
    if data.startswith(RTF):
        return _RTF_HIDDEN.sub(rb"\1[hidden] ", _RTF_RAISED.sub(rb"\1^", data))
    if not data.startswith(ZIP):
        return data
    package = Package(data)
    if main := package.main("word/document"):
        _word(package, main)
    elif main := package.main("ppt/presentation"):
        _slides(package, main)
    elif "content.xml" in package.parts:
        _open_document(package)
    return package.packed()


def _word(package: Package, main: str) -> None:
    document = package.xml(main)
    body = document.find("{*}body")
    for kind in ("header", "footer", "comments"):
        parts = [package.xml(name) for name in package.related(main, kind).values()]
        for part in {text: part for part in parts if (text := "".join(part.itertext()).strip())}.values():
            _add(_add(_add(body, "p"), "r"), "t").text = f"[{kind}]"
            body.extend([block for comment in part for block in comment] if kind == "comments" else part)
    notes = [name for kind in ("footnotes", "endnotes") for name in package.related(main, kind).values()]
    styles = {
        attribute(style, "styleId"): style.find("{*}rPr")
        for name in package.related(main, "styles").values()
        for style in package.xml(name).iter("{*}style")
    }
    for name, root in {main: document, **{name: package.xml(name) for name in notes}}.items():
        for run in list(root.iter(f"{body.tag.removesuffix('body')}r")):
            _run(run, styles)
        package.put(name, root)


def _run(run: Element, styles: dict[str | None, Element]) -> None:
    own = run.find("{*}rPr")
    inherited = styles.get(attribute(run.find("{*}rPr/{*}rStyle"), "val")) if own is not None else None
    style = {local(one): one for given in (inherited, own) if given is not None for one in given}
    font, shift = attribute(style.get("rFonts"), "ascii") or "", attribute(style.get("vertAlign"), "val") or ""
    for child in list(run):
        match local(child):
            case "t" if "vanish" in style and attribute(style["vanish"], "val") not in _OFF:
                child.text = ""
            case "t" if symbols.is_symbolic(font):
                child.text = symbols.shown(child.text or "", font)
            case "sym":
                sign = chr(int(attribute(child, "char") or "0", 16))
                child.tag = child.tag.removesuffix("sym") + "t"
                child.text = symbols.shown(sign, attribute(child, "font") or "")
            case "fldChar" if (entry := _form_entry(child)) is not None:
                run.addprevious(before := run.makeelement(run.tag))
                _add(before, "t").text = entry
    if shift[:3] in _SHIFTED:
        for text in run.iterfind("{*}t"):
            text.text = _SHIFTED[shift[:3]](text.text or "")


def _form_entry(field: Element) -> str | None:
    """What a tick box or a drop-down of a form shows."""
    if (box := field.find(".//{*}checkBox")) is not None:
        states = [*box.iterfind("{*}checked"), *box.iterfind("{*}default")]
        return symbols.tick(bool(states) and attribute(states[0], "val") not in _OFF)
    entries = field.findall(".//{*}ddList/{*}listEntry")
    chosen = int(attribute(field.find(".//{*}ddList/{*}result"), "val") or 0)
    return attribute(entries[chosen], "val") if chosen < len(entries) else None


def _slides(package: Package, main: str) -> None:
    for name in package.related(main, "slide").values():
        slide = package.xml(name)
        for style in slide.iterfind(".//{*}rPr[@baseline]"):
            height, text = float(style.get("baseline").removesuffix("%")), style.getparent().find("{*}t")
            if height and text is not None:
                text.text = (raised if height > 0 else lowered)(text.text or "")
        mark = HIDDEN_SLIDE if slide.get("show") in _OFF else SLIDE
        body = _add(_add(slide.find(".//{*}spTree"), "sp"), "txBody")
        drawing = "http://schemas.openxmlformats.org/drawingml/2006/main"
        body.append(parse(f'<p xmlns="{drawing}"><r><t>{mark}</t></r></p>'))
        package.put(name, slide)


def _open_document(package: Package) -> None:
    content = package.xml("content.xml")
    sheets = [content, *([package.xml("styles.xml")] if "styles.xml" in package.parts else [])]
    styles = {attribute(one.getparent(), "name"): one for sheet in sheets for one in sheet.iter("{*}text-properties")}
    for span in content.iter("{*}span"):
        style = styles.get(attribute(span, "style-name"))
        position = (attribute(style, "text-position") or "0%").split()[0]
        if attribute(style, "display") == "none":
            span.clear(keep_tail=True)
        elif span.text and position != "0%":
            span.text = (lowered if position.startswith(("sub", "-")) else raised)(span.text)
    for comment in list(content.iterfind(".//{*}p//{*}annotation")):
        said = " ".join("".join(paragraph.itertext()) for paragraph in comment.iter("{*}p"))
        _add(paragraph := next(comment.iterancestors("{*}p")), "span").text = f" [comment: {said}]"
        comment.clear(keep_tail=True)
        comment.tag = paragraph[-1].tag
    package.put("content.xml", content)


def _add(parent: Element, name: str) -> Element:
    """A new last child, in its parent's namespace."""
    parent.append(child := parent.makeelement(parent.tag.removesuffix(local(parent)) + name))
    return child
