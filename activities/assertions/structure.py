"""A JSON artifact parses strictly and meets its contract."""

from collections.abc import Iterator

from activities.assertions.subject import Finding, Subject
from sklo import jsontext


def parses(subject: Subject) -> Iterator[Finding]:
    try:
        jsontext.parse(subject.text)
    except ValueError as error:
        hint = " Remove the code fence around it." if subject.text.lstrip().startswith("```") else ""
        yield Finding(f"The file is not valid JSON: {error}.{hint}")


def meets_contract(subject: Subject) -> Iterator[Finding]:
    try:
        value = jsontext.parse(subject.text)
    except ValueError:
        return  # Already reported.
    for pointer, message in subject.contract.violations(value) if subject.contract else ():
        yield Finding(message, pointer)
