"""A value from a table. The model fills in a typed query, the runtime runs it, and a second query has to agree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from pydantic import JsonValue

from activities.guidance import fields, questions
from activities.guidance.choosing import agreed, same
from activities.guidance.excerpts import Excerpt
from activities.guidance.job import Choice, Doubt, Job
from activities.guidance.questions import Field
from activities.tools import tables
from activities.tools.tables import Column, Shape
from activities.tools.workspace import ToolError, Workspace
from sklo.history.schemas import STRING, any_of, array_of, object_of, one_of

_COMPARISONS = ("=", "!=", ">", ">=", "<", "<=")
_TOTALS = {"sum": "sum({})", "average": "avg({})", "difference": "max({0}) - min({0})"}
_PLAIN = ("value", "first", "last", "next", "previous", "count", "count distinct", "most frequent")
_RANKED = ("highest", "lowest", "highest total", "lowest total")
_SECONDS, _MOST_ROWS, _ROWS_SHOWN = 120, 200, 4


@dataclass(frozen=True)
class Query:
    sql: str
    kept: str
    """The SQL that gives the rows which it keeps."""
    is_computed: bool


def table_of(job: Job) -> Shape | None:
    """The one table among the sources, if there is just one."""
    paths = {name: job.workspace.file(name) for name in job.request.sources}
    if len(named := [name for name, path in paths.items() if tables.is_table(path)]) != 1:
        return None
    try:
        shape = _shape(job.workspace, named[0], paths[named[0]].stat().st_mtime_ns)
    except ToolError:
        return None
    return shape if shape and shape.rows > 1 and not shape.is_lines else None


def settle(job: Job, shape: Shape, name: str, field: Field, by_eye: JsonValue) -> Choice | Doubt | None:
    """None if the model wrote no query that gives such a value. What it saw by eye backs only a cell that is picked."""
    sample = _rows(job.workspace, f"select * from {shape.sql} limit {_ROWS_SHOWN}")
    others = Excerpt(tuple(line for line in job.excerpt.lines if tables.literal(line.path) != shape.sql))
    table = questions.table(others, shape, sample)
    results: dict[Query, JsonValue] = {}
    votes: list[JsonValue] = []
    for attempt in range(3):
        earlier = [_rows(job.workspace, query.kept) for query in results if attempt == 2]
        schema = _schema(shape, with_plan=attempt > 0)
        prompt = questions.query(job, name, field, table, schema, earlier if attempt else None)
        if query := _compile(shape, job.ask(prompt).fields):
            results[query] = _value(_rows(job.workspace, query.sql), field)
            votes.append(results[query])
            if attempt and not query.is_computed and same(by_eye, votes[-1]):
                votes.append(by_eye)
        if (value := agreed(votes)) is not None:
            job.computed.append(questions.pointer(name))
            sql = next(query.sql for query, result in results.items() if same(result, value))
            return fields.conclude(job, name, votes, Choice(value, f"two ways of asking agree on the query: {sql}"))
    if any(not query.is_computed and value is not None and same(value, by_eye) for query, value in results.items()):
        return fields.conclude(job, name, [*votes, by_eye], Choice(by_eye, "a query agrees with the model's reading"))
    if all(vote is None for vote in votes):
        return None
    return fields.conclude(job, name, votes, Doubt("the model's queries give different results"))


def _schema(shape: Shape, *, with_plan: bool) -> object:
    names = one_of([column.name for column in shape.columns])
    where = array_of({"anyOf": [form for column in shape.columns for form in _filters(column)]}, maxItems=3)
    plan = {"plan": {**STRING, "maxLength": 250}} if with_plan else {}
    measured = [column.name for column in shape.columns if column.kind != "text" or column.measure]
    forms = [object_of(**plan, where=where, take=one_of(_PLAIN), of=names)]
    if measured:
        forms.append(object_of(**plan, where=where, take=one_of(list(_TOTALS)), of=one_of(measured)))
        forms.append(object_of(**plan, where=where, take=one_of(_RANKED), by=one_of(measured), of=names))
    return any_of(forms)


def _filters(column: Column) -> list[object]:
    """A filter's value is one that the column has, wherever those can be listed.

    It comes first: a small model knows which value it wants, and the value then leaves only its own column.
    """
    name = one_of([column.name])
    if column.kind == "number":
        return [object_of(value={"type": "number"}, column=name, test=one_of(_COMPARISONS))]
    is_listed = column.values and not column.has_more
    forms: list[object] = [
        object_of(value=one_of(column.values) if is_listed else STRING, column=name, test=one_of(["=", "!="]))
    ]
    if not is_listed or any(" " in value for value in column.values):
        forms.append(object_of(part=STRING, column=name, test=one_of(["contains", "lacks"])))
    if column.kind == "date" or column.measure:
        forms.append(object_of(bound={"type": ["number", "string"]}, column=name, test=one_of(_COMPARISONS[2:])))
    return forms


def _compile(shape: Shape, given: Mapping[str, JsonValue]) -> Query | None:
    columns = {column.name: column for column in shape.columns}
    filters, take, of = given.get("where"), given.get("take"), columns.get(str(given.get("of")))
    if not isinstance(filters, list) or not of:
        return None
    tests = [_test(columns, item) for item in filters]
    if not all(tests):
        return None
    rows = f"from {shape.sql} where {' and '.join(filter(None, tests)) or 'true'}"
    ranked = columns.get(str(given.get("by")), of)
    by, cell, position = ranked.measure or ranked.sql, of.sql, shape.position
    order = "desc" if str(take).startswith("highest") else "asc"
    forms = {
        "value": f"select distinct {cell} {rows}",
        "first": f"select {cell} {rows} order by {position} limit 1",
        "last": f"select {cell} {rows} order by {position} desc limit 1",
        "next": f"select {cell} from {shape.sql} where {position} = (select max({position}) + 1 {rows})",
        "previous": f"select {cell} from {shape.sql} where {position} = (select min({position}) - 1 {rows})",
        "count": f"select count(*) {rows}",
        "count distinct": f"select count(distinct {cell}) {rows}",
        "most frequent": f"select {cell} {rows} and {cell} is not null group by 1 order by count(*) desc limit 1",
        **{name: f"select {total.format(of.measure or cell)} {rows}" for name, total in _TOTALS.items()},
        **dict.fromkeys(_RANKED[:2], f"select {cell} {rows} order by {by} {order} nulls last limit 1"),
        **dict.fromkeys(_RANKED[2:], f"select {cell} {rows} group by 1 order by sum({by}) {order} nulls last limit 1"),
    }
    if not isinstance(take, str) or take not in forms:
        return None
    is_computed = take in _TOTALS or take.startswith("count")
    return Query(
        forms[take].replace(" where true and", " where").replace(" where true", ""), f"select * {rows}", is_computed
    )


def _test(columns: Mapping[str, Column], given: JsonValue) -> str | None:
    if not isinstance(given, dict) or not (column := columns.get(str(given.get("column")))):
        return None
    test, value = given.get("test"), given.get("value", given.get("part", given.get("bound")))
    quoted, text = tables.literal(str(value)), f"lower(coalesce({column.sql}::varchar, ''))"
    if test in ("contains", "lacks"):
        return f"{'not ' if test == 'lacks' else ''}contains({text}, lower({quoted}))"
    if test not in _COMPARISONS:
        return None
    if isinstance(value, int | float):
        return f"{column.measure or column.sql} {test} {value}"
    return (
        f"{text} {test} lower({quoted})" if test in ("=", "!=") else f"{column.measure or column.sql} {test} {quoted}"
    )


def _value(rows: Sequence[Sequence[JsonValue]], field: Field) -> JsonValue:
    """A result as the field's value, or None if it isn't one."""
    cells = [row[0] for row in rows if row[0] is not None]
    if field.get("type") == "array":
        return sorted(cells, key=str) or None
    if len(cells) != 1:
        return None
    value = round(cells[0], 6) if isinstance(cells[0], float) else cells[0]
    value = str(value) if field.get("type") == "string" else value
    return value if fields.fits(value, field) else None


# An inquiry is run again for each question, and no input changes during a run.
@lru_cache(maxsize=64)
def _shape(workspace: Workspace, name: str, _changed: int) -> Shape | None:
    return tables.shape(workspace, name, _SECONDS)


@lru_cache(maxsize=256)
def _rows(workspace: Workspace, sql: str) -> list[list[JsonValue]]:
    try:
        result = tables.rows(workspace, sql, _SECONDS, _MOST_ROWS)
    except ToolError:
        return []
    return [] if result.cut and not sql.startswith("select *") else result.rows
