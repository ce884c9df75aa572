"""A structured artifact parses in its own format and meets its contract."""

from collections.abc import Iterator

from pydantic import JsonValue

from activities.checks.subject import Finding, Subject
from sklo.contracts import formats


def value_of(subject: Subject) -> JsonValue:
    """What a structured artifact holds, or ValueError."""
    return formats.parse(subject.artifact.path, subject.text, subject.contract.inlined() if subject.contract else None)


def parses(subject: Subject) -> Iterator[Finding]:
    try:
        value_of(subject)
    except ValueError as error:
        yield Finding(str(error))


def meets_contract(subject: Subject) -> Iterator[Finding]:
    try:
        value = value_of(subject)
    except ValueError as error:
        yield Finding(str(error))
        return
    for pointer, message in subject.contract.violations(value) if subject.contract else ():
        yield Finding(message, pointer)
