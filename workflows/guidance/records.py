"""Inputs that are rows of one kind, as a log or a table is, and the numbers in their columns."""

import csv
import re
from collections import Counter
from collections.abc import Sequence

from workflows.guidance.evidence import Evidence, Line, number, words

Columns = dict[str, list[float]]

_FEWEST = 3
_RECORD = re.compile(r"\s*(?:-\s*)?\{.*\}|\s*(?:\|[^|]*){3}\||.{0,30}?\d\d:\d\d|\W{0,2}\d{4}-\d\d-\d\d")
_STAMP = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d(?::\d\d)?")
NUMBER = re.compile(r"(?<![\w.:/-])-?\d+(?:,\d{3})*(?:\.\d+)?(?![.:/-]?\d)")
"""An amount, as opposed to a piece of a time, an address or an id."""
_UNIT = r"(?i:[kmgt]i?b|[mµn]?s|sec\w*|min(?:ute)?s?|h|hours?|days?|weeks?|months?|years?|k?g|k?m)"
_LABELLED = re.compile(rf"(?:\b([^\W\d]\w*)\W{{1,4}}?)?({NUMBER.pattern}) ?({_UNIT}\b)?")


def rows(evidence: Evidence) -> list[Line]:
    """The input's records, or nothing if it is mostly something else."""
    lines = _body(evidence)
    found = [line for line in lines if line.in_csv or _RECORD.match(line.text)]
    return found if len(found) >= max(_FEWEST, len(lines) * 2 / 3) else []


def items(evidence: Evidence) -> list[Line]:
    """The lines of a list or a log without its titles: those that begin as most do, if most begin alike."""

    def lead(line: Line) -> str:
        return "a" if (first := line.text.lstrip()[0]).isalnum() else first

    lines = _body(evidence)
    usual = [sign for sign, times in Counter(map(lead, lines)).items() if times >= len(lines) * 2 / 3]
    return [line for line in lines if not usual or lead(line) in usual]


def are_alike(lines: Sequence[Line]) -> bool:
    """Whether records have the same columns, so that each tells of one thing alone."""
    return all(map(_in_table, lines)) or len({len(line.text.split()) for line in lines}) == 1


def are_in_order(lines: Sequence[Line]) -> bool:
    """Whether records have dates or times, and the newest comes last."""
    stamps = [_STAMP.findall(line.text) for line in lines]
    return all(stamps) and stamps == sorted(stamps)


def amounts(evidence: Evidence, lines: Sequence[Line]) -> Columns:
    """The columns that hold a number in one unit in each of these records, and not always the same number."""
    header = next((_cells(line) for line in evidence.lines if line in evidence.headers), [])

    def read(line: Line) -> dict[str, float]:
        if header and _in_table(line):
            cells = zip(header, map(_LABELLED.findall, _cells(line)), strict=False)
            found = [(name, *inside[0][1:]) for name, inside in cells if len(inside) == 1]
        else:
            found = _LABELLED.findall(line.text)
        return {f"{name} {unit}".strip(): number(written) for name, written, unit in found}

    table = list(map(read, lines))
    columns = {name: [row[name] for row in table] for name in table[0] if all(name in row for row in table)}
    return {name: values for name, values in columns.items() if len(set(values)) > 1}


def units(text: str) -> set[str]:
    """The units of size and time that a text names, each cut to a stem."""
    return {word[:3] for word in words(text) if len(word) > 1 and word != "min" and re.fullmatch(_UNIT, word)}


def _body(evidence: Evidence) -> list[Line]:
    return [line for line in evidence.lines if line.text.strip() and line not in evidence.headers]


def _in_table(line: Line) -> bool:
    return line.in_csv or line.text.lstrip().startswith("|")


def _cells(line: Line) -> list[str]:
    separator = max(",;\t|", key=line.text.count)
    return [cell.strip() for cell in next(csv.reader([line.text.strip("| ")], delimiter=separator))]
