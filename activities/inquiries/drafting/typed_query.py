"""A query as a form whose choices are enums, and the SQL that a filled-in form stands for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from activities.inquiries.excerpts import words
from activities.tools import tables
from activities.tools.tables import Column, Shape
from sklo.history.schemas import STRING, any_of, array_of, object_of, one_of

_COMPARISONS = ("=", "!=", ">", ">=", "<", "<=")
_TOTALS = {"sum": "sum({})", "average": "avg({})", "difference": "max({0}) - min({0})"}
_COUNTS = ("count", "count distinct")
_PICKS = ("value", "first", "last", "next", "previous", "most frequent")
_RANKED = ("highest", "lowest", "highest total", "lowest total")
_FEW_VALUES, _MOST_FILTERS, _STEM = 8, 3, 4
_PLAN = {**STRING, "maxLength": 250}
_BOUND = {**STRING, "pattern": "^[0-9][0-9:. -]*$"}
"""A date or a duration."""
_WORD = re.compile(r"[^\W_]{3,}")


@dataclass(frozen=True)
class Query:
    sql: str
    is_computed: bool


@dataclass(frozen=True)
class Form:
    shape: Shape
    task: str
    wants_number: bool

    def kinds(self, column: Column) -> list[str]:
        """All values of a column that sorts its rows into a few kinds. A task may mean one without naming it."""
        is_few = column.kind == "text" and 1 < len(column.values) <= min(_FEW_VALUES, self.shape.rows // 2)
        return column.values if is_few else []

    def named(self, column: Column) -> list[str]:
        """The values of which the task has half the words or more. To filter by any other is to answer by eye."""
        shares = {value: self._share_named(words(value)) for value in column.values}
        return sorted((value for value in shares if shares[value] >= 0.5), key=lambda value: -shares[value])

    def _share_named(self, own: Sequence[str]) -> float:
        said = set(words(self.task))
        stems = {word[:size] for word in said if word.isalpha() for size in (_STEM - 1, _STEM)}
        return sum(word in said or (len(word) > 2 and word[:_STEM] in stems) for word in own) / max(len(own), 1)

    def schema(self, *, with_plan: bool) -> object:
        """Only what gives the sort of value that is wanted. Its two forms differ in order, and so in their mistakes."""
        columns = self.shape.columns
        every = one_of([column.name for column in columns])
        measured = [column.name for column in columns if column.kind != "text" or column.measure]
        picked = measured if self.wants_number else [column.name for column in columns]
        operations: list[dict[str, object]] = []
        if self.wants_number:
            operations.append({"take": one_of(_COUNTS), "of": every})
        if self.wants_number and measured:
            operations.append({"take": one_of(list(_TOTALS)), "of": one_of(measured)})
        if self.shape.is_lines and not self.wants_number:
            operations.append({"take": one_of(["most frequent"]), "of": one_of([columns[-1].name])})
        elif picked:
            operations.append({"take": one_of(_PICKS), "of": one_of(picked)})
        if measured:
            operations.append({"take": one_of(_RANKED), "by": one_of(measured), "of": one_of(picked)})
        filters = [form for column in columns for form in self._filters(column)]
        where = array_of({"anyOf": filters} if filters else STRING, maxItems=_MOST_FILTERS if filters else 0)
        if with_plan:
            return any_of([object_of(plan=_PLAN, where=where, **operation) for operation in operations])
        return any_of([object_of(**operation, where=where) for operation in operations])

    def _filters(self, column: Column) -> list[object]:
        """The value comes first: a small model knows which it wants, and that leaves only the value's own column."""

        def test(operand: object, tests: Sequence[str]) -> object:
            return object_of(value=operand, column=one_of([column.name]), test=one_of(tests))

        if self.shape.is_lines:
            return [test(one_of(column.values), ["contains", "lacks"])] if column.values else []
        if column.kind == "number":
            return [test({"type": "number"}, _COMPARISONS)]
        values = self.kinds(column) or self.named(column)
        inner = (word for value in column.values for word in _WORD.findall(value) if word != value)
        parts = [word for word in dict.fromkeys(inner) if self._share_named([word.casefold()])]
        forms = []
        if values or column.has_more:
            tests = ["="] if len(self.kinds(column)) == 2 else ["=", "!="]  # It would say "not unpaid" for "not paid".
            forms.append(test(STRING if column.has_more else one_of(values), tests))
        if parts or column.has_more:
            forms.append(test(STRING if column.has_more else one_of(parts), ["contains", "lacks"]))
        if column.kind == "date" or column.measure:
            forms.append(test(_BOUND, _COMPARISONS[2:]))
        if column.measure:
            forms.append(test({"type": "number"}, _COMPARISONS))
        return forms

    def compile(self, given: Mapping[str, JsonValue]) -> Query | None:
        """None if the reply is no such form, as it may be from a server that doesn't hold replies to a schema."""
        columns = {column.name: column for column in self.shape.columns}
        filters, take, of = given.get("where"), str(given.get("take")), columns.get(str(given.get("of")))
        if not isinstance(filters, list) or not of or (where := _where(columns, filters)) is None:
            return None
        table, position = self.shape.sql, self.shape.position
        rows = f"from {table} where {where}" if where else f"from {table}"
        ranked = columns.get(str(given.get("by")), of)
        by, cell = ranked.measure or ranked.sql, (self.wants_number and of.measure) or of.sql
        order = "desc nulls last" if take.startswith("highest") else "asc nulls last"

        def best(measure: str, grouped: str = "") -> str:
            """All that tie, so that none of them passes for the only one."""
            return f"select distinct {cell} {rows}{grouped} qualify rank() over (order by {measure}) = 1"

        forms = {
            "value": f"select distinct {cell} {rows}",
            "first": f"select {cell} {rows} order by {position} limit 1",
            "last": f"select {cell} {rows} order by {position} desc limit 1",
            "next": f"select {cell} from {table} where {position} = (select max({position}) + 1 {rows})",
            "previous": f"select {cell} from {table} where {position} = (select min({position}) - 1 {rows})",
            "count": f"select count(*) {rows}",
            "count distinct": f"select count(distinct {of.sql}) {rows}",
            "most frequent": best(f"count({cell}) desc", " group by 1"),
            **{name: f"select {total.format(of.measure or of.sql)} {rows}" for name, total in _TOTALS.items()},
            **dict.fromkeys(_RANKED[:2], best(f"{by} {order}")),
            **dict.fromkeys(_RANKED[2:], best(f"sum({by}) {order}", " group by 1")),
        }
        return Query(forms[take], take in (*_TOTALS, *_COUNTS, "most frequent")) if take in forms else None


def _where(columns: Mapping[str, Column], filters: Sequence[JsonValue]) -> str | None:
    """All must hold, except that a cell can't equal two values, so those are alternatives."""
    groups: dict[object, list[str]] = {}
    for given in filters:
        if not isinstance(given, dict) or not (column := columns.get(str(given.get("column")))):
            return None
        if not (sql := _test(column, str(given.get("test")), given.get("value"))):
            return None
        groups.setdefault(column.name if given["test"] == "=" else len(groups), []).append(sql)
    return " and ".join(group[0] if len(group) == 1 else f"({' or '.join(group)})" for group in groups.values())


def _test(column: Column, test: str, value: JsonValue) -> str | None:
    quoted, text = tables.literal(str(value)), f"lower(coalesce({column.sql}::varchar, ''))"
    if test in ("contains", "lacks"):
        words = re.sub(
            r"(?a)^(?=\w)|(?<=\w)$", r"\\b", re.sub(r"[][\\.^$|?*+(){}]", r"\\\g<0>", str(value))
        )  # Not "paid" in "unpaid".
        held = f"regexp_matches(coalesce({column.sql}::varchar, ''), {tables.literal(words)}, 'i')"
        return f"not {held}" if test == "lacks" else held
    if test not in _COMPARISONS:
        return None
    if isinstance(value, int | float):
        return f"{column.measure or column.sql} {test} {value}"
    return (
        f"{text} {test} lower({quoted})" if test in ("=", "!=") else f"{column.measure or column.sql} {test} {quoted}"
    )
