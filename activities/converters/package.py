"""The zip of XML parts that an Office or OpenDocument file is."""

import io
import posixpath
import zipfile
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

Element = Any
_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)


def local(element: Element) -> str:
    """A tag without its namespace, of which Office has two sets."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str | None:
    found = element.items() if element is not None else ()
    return next((value for key, value in reversed(found) if key.rpartition("}")[2] == name), None)


def parse(xml: bytes | str) -> Element:
    return etree.fromstring(xml, _PARSER)


class Package:
    def __init__(self, data: bytes) -> None:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            self.parts = {name: archive.read(name) for name in archive.namelist()}

    def main(self, start: str) -> str | None:
        return next((name for name in self.parts if name.lower().startswith(start) and name.endswith(".xml")), None)

    def xml(self, name: str) -> Element:
        return parse(self.parts[name])

    def put(self, name: str, root: Element) -> None:
        self.parts[name] = etree.tostring(root, encoding="UTF-8", xml_declaration=True)

    def related(self, name: str, kind: str) -> dict[str, str]:
        """The parts of one kind that a part refers to, by their ids."""
        folder, file = posixpath.split(name)
        links = self.xml(listed) if (listed := f"{folder}/_rels/{file}.rels") in self.parts else ()
        found = {
            link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/")
            for link in links
            if link.get("Type", "").endswith(f"/{kind}")
        }
        return {key: part for key, part in found.items() if part in self.parts}

    def packed(self) -> bytes:
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            for name, content in self.parts.items():
                archive.writestr(name, content)
        return data.getvalue()
