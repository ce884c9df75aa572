"""The file is more than a stand-in for itself."""

from collections.abc import Iterator
from contextlib import suppress

from activities.checks.placeholders import LONGEST, holds_only_placeholders, is_placeholder, is_protocol_reply
from activities.checks.subject import Finding, Subject
from sklo.contracts import shapes


def has_substance(subject: Subject) -> Iterator[Finding]:
    if _stands_in(subject) or (not subject.contract and is_protocol_reply(subject.text)):
        yield Finding("The file is only a placeholder, or only announces itself. Write its real content.")


def _stands_in(subject: Subject) -> bool:
    if len(subject.text) <= LONGEST and subject.form:
        with suppress(ValueError):
            value = subject.value
            choices = shapes.all_choices(subject.contract.documents) if subject.contract else ()
            listed = {choice for choice in choices if isinstance(choice, str)}
            if isinstance(value, str) and value in listed:
                return False
            if value and isinstance(value, dict | list):
                return holds_only_placeholders(value, listed)
    return is_placeholder(subject.text)
