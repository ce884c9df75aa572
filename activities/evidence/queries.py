"""A cited query, run again on the evidence. What it only repeats of its own text proves nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from activities.evidence.habits import Habits
from activities.evidence.literals import Passage
from activities.evidence.sources import Evidence
from activities.evidence.units import SIZES
from activities.tools import tables
from activities.tools.tables.statement import nodes_of
from activities.tools.workspace import ToolError
from sklo.contracts.csvtext import cell_text
from sklo.history.grounding import Query
from sklo.text import clip

MOST_ROWS = 200
_ROWS_KEPT = 20
_CONVERSIONS = {abs(size**power) for sizes in SIZES.values() for size in sizes for power in (1, -1)}
_CONVERSIONS |= set(map(Decimal, (7, 8, 12, 24, 365, 1440)))
_CONDITIONS = ("when_expr", "filter", "where_clause", "having", "qualify", "condition", "modifiers", "order_bys")
_NO_DATA = "A number that the query itself supplies is no evidence. Let it count or add up the rows of a file."


@dataclass
class Result:
    sql: str
    table: tables.Result | None = None
    error: str | None = None
    constants: frozenset[str] = frozenset()
    """Those that can reach its result."""
    terms: str = ""
    """The constants by which it chooses rows."""

    @cached_property
    def passage(self) -> Passage:
        rows = (" | ".join(cell for cell in row if cell not in self.constants) for row in self._rows)
        return Passage("\n".join(rows), Habits("0.5"))

    @cached_property
    def record(self) -> Query:
        rows = tuple(tuple(clip(cell, 300) for cell in row) for row in self._rows[:_ROWS_KEPT])
        columns = tuple(self.table.columns) if self.table else ()
        return Query(sql=self.sql, columns=columns, rows=rows, total=len(self._rows), error=self.error)

    @property
    def finds_nothing(self) -> bool:
        return self.table is not None and self._rows in ([], [["0"]])

    @cached_property
    def _rows(self) -> list[list[str]]:
        return [list(map(_cell, row)) for row in self.table.rows] if self.table else []


def run(sql: str, evidence: Evidence) -> Result:
    try:
        nodes = nodes_of(sql)
        constants = frozenset(_supplied(nodes))
        table = tables.rows(evidence.workspace, sql, evidence.seconds_left(), MOST_ROWS)
        if not table.files:
            raise ToolError(_NO_DATA)
        for name in table.files:
            if evidence.original(name) != evidence.workspace.resolve(name):
                raise ToolError(f"{name} has changed in this run, so it is no evidence.")
    except ToolError as error:
        return Result(sql, error=str(error))
    return Result(sql, table, None, constants, " | ".join(dict.fromkeys(_terms(nodes))))


def _supplied(nodes: list[dict[str, Any]]) -> Iterator[str]:
    """The constants that the query gives as values. It may compute with none but a change of unit."""
    for node in nodes:
        if node.get("type") == "EXPRESSION_LIST" or node.get("function", {}).get("function_name", "").endswith(
            ("range", "series")
        ):
            raise ToolError(_NO_DATA)
        for column in node.get("select_list", ()):
            if column["class"] != "CONSTANT" and not _reads_rows(column):
                raise ToolError(_NO_DATA)
            yield from _values(column)


def _values(node: Any) -> Iterator[str]:
    if isinstance(node, list):
        yield from (value for item in node for value in _values(item))
    elif isinstance(node, dict) and node.get("class") != "COMPARISON":
        name, arguments = node.get("function_name"), [each["expression"] for each in node.get("arguments", ())]
        if (text := _constant(node)) is not None:
            yield from [text] if text not in ("0", "1") else []
        elif name in ("+", "-", "*", "/", "//", "%", "||"):
            for number in filter(_is_number, map(_constant, arguments)):
                if name in "+-%||" or Decimal(str(number)) not in _CONVERSIONS:
                    raise ToolError(_NO_DATA)
            yield from _values([each for each in arguments if not _is_number(_constant(each))])
        elif name and name not in ("coalesce", "ifnull", "greatest", "least", "if", "concat", "replace"):
            yield from _values(arguments[:1])  # The others say how: to what place to round, or what to look for.
        else:
            yield from _values([value for key, value in node.items() if key not in _CONDITIONS])


def _terms(nodes: list[dict[str, Any]]) -> Iterator[str]:
    for node in nodes:
        operands = [*node.get("children", ()), *(each["expression"] for each in node.get("arguments", ()))]
        operands += [node[key] for key in ("left", "right", "input", "lower", "upper") if key in node]
        if _reads_rows(operands) and not (node.get("is_operator") and node["function_name"] in "+-*//"):
            yield from filter(None, map(_constant, operands))
        if node.get("type") == "LIMIT_MODIFIER" and len(rows := _constant(node.get("limit", {})) or "") in (1, 2):
            yield rows


def _constant(node: dict[str, Any]) -> str | None:
    if node.get("class") == "CAST":
        return _constant(node["child"])
    return str(node["literal"].get("text", "")) if node.get("class") == "CONSTANT" else None


def _is_number(text: str | None) -> bool:
    try:
        return Decimal(text or "").is_finite()
    except ArithmeticError:
        return False


def _reads_rows(node: Any) -> bool:
    if isinstance(node, dict):
        is_count = node.get("function_name") in ("count", "count_star", "sum")
        return is_count or node.get("class") in ("COLUMN_REF", "STAR", "WINDOW") or _reads_rows(list(node.values()))
    return isinstance(node, list) and any(map(_reads_rows, node))


def _cell(value: Any) -> str:
    return f"{Decimal(str(value)):f}" if isinstance(value, float) else cell_text(value)
