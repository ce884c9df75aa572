"""The file is more than a stand-in for itself."""

from collections.abc import Iterator

from activities.assertions.placeholders import is_placeholder, is_protocol_reply
from activities.assertions.subject import Finding, Subject


def has_substance(subject: Subject) -> Iterator[Finding]:
    if is_placeholder(subject.text) or (not subject.contract and is_protocol_reply(subject.text)):
        yield Finding("The file is only a placeholder, or only announces itself. Write its real content.")
