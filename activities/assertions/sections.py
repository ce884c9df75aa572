"""Each named heading exists and has real text under it."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from activities.assertions.placeholders import is_placeholder
from activities.assertions.subject import Finding, Subject

_NUMBERING = re.compile(r"^\W*(?:\d+(?:\.\d+)*[.)]?|[ivx]+[.)]|[a-z][.)])\s+")


def has_sections(subject: Subject) -> Iterator[Finding]:
    sections = list(_sections(subject.text))
    for name in subject.artifact.sections:
        wanted = _words(name)
        exact = [text for heading, text in sections if heading == wanted]
        texts = exact or [text for heading, text in sections if heading[: len(wanted)] == wanted]
        if not texts:
            yield Finding(f"The section {name!r} is missing. Add the heading '## {name}' with its text.")
        elif all(not text.strip() or is_placeholder(text) for text in texts):
            yield Finding(f"The section {name!r} has no real text under its heading.")


def _words(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", _NUMBERING.sub("", heading.casefold().replace("&", " and "))) or [heading]


def _sections(markdown: str) -> Iterator[tuple[list[str], str]]:
    """Each heading's words, with the text of its section and subsections."""
    tokens = MarkdownIt("commonmark").disable("inline").parse(markdown)
    starts = [index for index, token in enumerate(tokens) if token.type == "heading_open"]
    for number, start in enumerate(starts):
        following = (later for later in starts[number + 1 :] if tokens[later].tag <= tokens[start].tag)
        inside = range(start + 3, next(following, len(tokens)))
        text = "\n".join(tokens[index].content for index in inside if tokens[index - 1].type != "heading_open")
        yield _words(tokens[start + 1].content), re.sub(r"<!--.*?-->", "", text, flags=re.DOTALL)
