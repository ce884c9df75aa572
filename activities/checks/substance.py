"""The file is more than a stand-in for itself."""

from collections.abc import Iterator
from contextlib import suppress

from pydantic import JsonValue

from activities.checks.placeholders import LONGEST, holds_only_placeholders, is_placeholder, is_protocol_reply
from activities.checks.structure import value_of
from activities.checks.subject import Finding, Subject
from sklo.contracts import formats, shapes


def has_substance(subject: Subject) -> Iterator[Finding]:
    if _stands_in(subject) or (not subject.contract and is_protocol_reply(subject.text)):
        yield Finding("The file is only a placeholder, or only announces itself. Write its real content.")


def _stands_in(subject: Subject) -> bool:
    if len(subject.text) <= LONGEST and formats.format_of(subject.artifact.path, subject.contract is not None):
        with suppress(ValueError):
            value = value_of(subject)
            listed = set(_listed(subject.contract.documents)) if subject.contract else set()
            if isinstance(value, str) and value in listed:
                return False
            if value and isinstance(value, dict | list):
                return holds_only_placeholders(value, listed)
    return is_placeholder(subject.text)


def _listed(node: JsonValue) -> Iterator[str]:
    """The texts that a contract names in an `enum` or a `const`."""
    if isinstance(node, dict):
        yield from (choice for choice in shapes.choices(node) if isinstance(choice, str))
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _listed(child)
