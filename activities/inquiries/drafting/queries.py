"""A value from a table. The model fills in a typed query, the runtime runs it, and a second query has to agree."""

import re
from collections.abc import Sequence
from functools import lru_cache

from pydantic import JsonValue

from activities.inquiries.drafting import fields, questions
from activities.inquiries.drafting.choosing import agreed, same
from activities.inquiries.drafting.job import Choice, Doubt, Job
from activities.inquiries.drafting.questions import Field
from activities.inquiries.drafting.typed_query import Form, Query
from activities.inquiries.excerpts import Excerpt
from activities.tools import tables
from activities.tools.tables import Shape
from activities.tools.workspace import ToolError, Workspace

_SECONDS, _MOST_ROWS, _ROWS_SHOWN = 120, 200, 3
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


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


def settle(
    job: Job, shape: Shape, name: str, field: Field, first: JsonValue, *, has_seen_all: bool
) -> Choice | Doubt | None:
    """None if the model wrote no query that gives such a value. What it saw by eye backs only a cell that is picked."""
    sample = _rows(job.workspace, f"select * from {shape.sql} limit {_ROWS_SHOWN}")
    others = Excerpt(tuple(line for line in job.excerpt.lines if tables.literal(line.path) != shape.sql))
    is_number = field.get("type") in ("integer", "number") or bool(_NUMBER.fullmatch(str(first)))
    by_eye = first if has_seen_all else None
    form = Form(shape, f"{job.task}\n{questions.description(name, field)}\n{others.text[:4000]}", is_number)
    table = questions.table(others, form, sample)
    results: dict[Query, JsonValue] = {}
    votes: list[JsonValue] = []
    query = None
    for attempt in range(3):
        latest = query
        earlier = [_rows(job.workspace, query.kept) for query in results if attempt == 2]
        schema = form.schema(with_plan=attempt > 0)
        prompt = questions.query(job, name, field, table, schema, earlier if attempt else None)
        if query := form.compile(job.ask(prompt).fields):
            if attempt == 2 and query == latest and any(value for other, value in results.items() if other != query):
                break  # The third is asked much as the second was, so to repeat that one doesn't outvote a rival.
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
