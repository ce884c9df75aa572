"""Each named heading exists and has real text under it."""

from collections.abc import Iterator

from activities.checks.outline import Outline
from activities.checks.placeholders import is_placeholder
from activities.checks.subject import Finding, Subject


def has_sections(subject: Subject) -> Iterator[Finding]:
    outline = Outline(subject.lines, subject.artifact.sections)
    for name in subject.artifact.sections:
        if not (found := outline.sections(name)):
            yield Finding(f"The section {name!r} is missing. Add the heading '## {name}' with its text.")
        elif all(is_placeholder(outline.text_of(section)) for section in found):
            yield Finding(f"The section {name!r} has no real text under its heading.", line=found[0].start + 1)
