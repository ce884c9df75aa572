"""A structured artifact parses in its own format and meets its contract."""

import re
from collections.abc import Iterator

from activities.checks.subject import Finding, Subject
from sklo import jsontext
from sklo.contracts import formats, shapes


def parses(subject: Subject) -> Iterator[Finding]:
    try:
        _ = subject.value
    except ValueError as error:
        named = re.search(r"\bline (\d+)", str(error))
        yield Finding(str(error), line=int(named[1]) if named else None)


def meets_contract(subject: Subject) -> Iterator[Finding]:
    """Of a workbook with several sheets, a contract for rows means the first."""
    assert subject.contract
    value, above = subject.value, ""
    if (
        subject.form is formats.XLSX
        and isinstance(value, dict)
        and not shapes.admits(subject.contract.inlined(), value)
    ):
        name, value = next(iter(value.items()))
        above = jsontext.pointer([name])
    for pointer, message in subject.contract.violations(value):
        yield Finding(message, above + pointer)
