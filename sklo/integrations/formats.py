"""Findings as an editor or a CI system reads them. Paths start at the current folder."""

import os
import re
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree as ET

from sklo import __version__
from sklo.history.grounding import Violation
from sklo.integrations.checking import Findings
from sklo.text import one_line, printable

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def lines(findings: Findings, root: Path) -> list[str]:
    """`FILE:LINE: message` for each. A failed command names no file, and keeps the lines of its output."""
    return [_line(found, root) for found in findings.violations]


def junit(findings: Findings, root: Path) -> str:
    """A test for each file, and one for what is wrong with the work as a whole."""
    by_file: dict[str, list[Violation]] = {file.path: [] for file in findings.artifacts} or {"": []}
    for found in findings.violations:
        by_file.setdefault(found.artifact, []).append(found)
    failures = sum(map(bool, by_file.values()))
    counts = {"name": "sklo check", "tests": str(len(by_file)), "failures": str(failures), "errors": "0"}
    suite = ET.SubElement(suites := ET.Element("testsuites", counts), "testsuite", counts)
    for path, violations in by_file.items():
        name = _for_xml(_shown(path, root)) if path else "the work as a whole"
        case = ET.SubElement(suite, "testcase", classname="sklo", name=name)
        if violations:
            text = _for_xml("\n".join(_line(found, root) for found in violations))
            ET.SubElement(
                case, "failure", type=_for_xml(violations[0].assertion), message=one_line(text, 300)
            ).text = text
    ET.indent(suites)
    return str(ET.tostring(suites), "ascii")


def sarif(findings: Findings, root: Path, run_file: Path | None) -> dict[str, object]:
    """Each result needs a place, so one that names no file stands at the run file, or else at the first file."""
    files = [file.path for file in findings.artifacts]
    nowhere = os.path.relpath(run_file) if run_file else _shown(files[0] if files else ".", root)

    def result(found: Violation) -> dict[str, object]:
        is_known = found.artifact in files or (root / found.artifact).is_file()
        file = {"uri": quote(os.fsencode(_shown(found.artifact, root) if is_known else nowhere))}
        place = {"artifactLocation": file, "region": {"startLine": found.line or 1}}
        text = _message(found).replace("{", "{{").replace("}", "}}").replace("[", "\\[").replace("]", "\\]")
        return {
            "ruleId": found.assertion,
            "level": "error",
            "message": {"text": text},
            "locations": [{"physicalLocation": place}],
        }

    rules = [{"id": name} for name in dict.fromkeys(found.assertion for found in findings.violations)]
    tool = {"driver": {"name": "Sklo", "version": __version__, "rules": rules}}
    run = {"tool": tool, "results": list(map(result, findings.violations))}
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _line(found: Violation, root: Path) -> str:
    if not found.artifact:
        return found.message.replace("\n", "\n    ")
    return " ".join(f"{_shown(found.artifact, root)}:{found.line or 1}: {_message(found)}".splitlines())


def _message(found: Violation) -> str:
    return f"{found.pointer}: {found.message}" if found.pointer else found.message


def _shown(path: str, root: Path) -> str:
    return os.path.relpath(root / path)


def _for_xml(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
