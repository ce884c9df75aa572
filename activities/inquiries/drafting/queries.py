"""A value that takes a query: one from a table, or a count of a text's lines. The model writes SQL or fills in a
typed query, and the runtime runs each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from pydantic import JsonValue

from activities.evidence import moments
from activities.evidence.literals import literals
from activities.inquiries.drafting import lines, questions
from activities.inquiries.drafting.job import FOUND_CHARS, Job
from activities.inquiries.drafting.typed_query import Form, Query
from activities.inquiries.excerpts import Excerpt
from activities.inquiries.settling import Reading, settle
from activities.inquiries.settling.readers import Readers
from activities.tools import tables
from activities.tools.tables import Shape
from activities.tools.workspace import ToolError, Workspace
from sklo.contracts.wanted import Wanted
from sklo.history.review import ByQuery, Candidate

_SECONDS, _MOST_ROWS, _ROWS_SHOWN = 120, 200, 3
_FEWEST_LINES = 4
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_SELECT = re.compile(r"\b(?:with\s+\w+\s+as\s*\(|select\s).*?(?=;|```|\n\n)", re.I | re.S)
_COMPUTES = re.compile(r"\b(?:count|sum|avg)\s*\(| [-+*/] (?!from\b)", re.I)


@dataclass(frozen=True)
class Queries:
    job: Job
    shape: Shape | None = None
    pointers: frozenset[str] = frozenset()
    covers_all: bool = False

    @classmethod
    def of(cls, job: Job, fields: Sequence[Wanted]) -> "Queries":
        """Whether a text's value is counted is asked before the text is read, so that no request comes between."""
        named = [name for name in job.request.sources if tables.is_table(job.workspace.file(name))]
        plain = [field for field in fields if field.types != {"boolean"} and not field.inside(0).properties]
        if len(named) == 1 and (shape := _shape_of(job, named[0])) and shape.rows > 1 and not _names_a_row(job):
            return cls(job, shape, frozenset(field.pointer for field in plain), plain == list(fields))
        filled = [line for line in job.excerpt.lines if line.text.strip()]
        is_log = job.is_long or 2 * sum(bool(moments.leading(line.text)[0]) for line in filled) > len(filled)
        may_be = [
            one
            for one in plain
            if not one.choices and one.types != {"array"} and (is_log or one.is_whole_number or not one.name)
        ]
        if len(filled) < _FEWEST_LINES or not (counted := [one for one in may_be if _is_counted(job, one)]):
            return cls(job)
        longest = max(job.request.sources, key=lambda name: sum(line.path == name for line in filled))
        return cls(job, _shape_of(job, longest), frozenset(one.pointer for one in counted), counted == list(fields))

    def covers(self, wanted: Wanted) -> bool:
        return bool(self.shape) and wanted.pointer in self.pointers

    def shown(self) -> Excerpt | None:
        """Of a long input whose values all come from queries, the model needs only a sample."""
        if not (self.shape and self.covers_all and self.job.is_long):
            return None
        everything = self.job.excerpt
        part = everything.only(self._sample()) if self.shape.is_lines else next(everything.parts(FOUND_CHARS))
        return replace(part, is_whole=False)

    def readings(
        self, readers: Readers, wanted: Wanted, first: JsonValue, by_eye: Reading | None
    ) -> list[Reading] | None:
        """None if the model wrote no query that gives such a value, and the value can be read as any other is."""
        assert self.shape
        is_stated = self.shape.is_lines and isinstance(first, int | float) and by_eye and by_eye.candidate.source
        if is_stated and first not in range(self.shape.rows + 1):
            return None  # Whatever the model said, that is no count of these lines.
        found, eye, is_computed, is_usable = list[Reading](), list[Reading](), False, False
        for query, probability in islice(self._written(readers, wanted, first), 2):
            rows = _rows(self.job.workspace, query.sql) if query else []
            is_computed |= bool(query and query.is_computed and not is_stated)
            is_usable, value = is_usable or bool(rows), _value(rows, wanted)
            # Several rows are a tie, or a filter that keeps too much. That counts against every value.
            if query and (value is not None or len(rows) > 1):
                source = ByQuery(query=query.sql)
                candidate = Candidate(value=value, source=source, reader="query", probability=probability)
                found.append(Reading(candidate, is_allowed=value is not None))
            eye = [_by_eye(by_eye, first, is_counted=is_computed)] if by_eye else []
            if found and not settle([*found, *eye], readers.threshold).doubt:
                return [*found, *eye]
        if not by_eye or is_computed:
            return [*found, *eye]
        if is_usable and self.shape.is_lines and not isinstance(first, list):
            found += readers.pick(wanted, readers.options(wanted, first, also=[one for one in found if one.is_allowed]))
        return [*found, *eye] if is_usable else None

    def _written(
        self, readers: Readers, wanted: Wanted, first: JsonValue
    ) -> Iterator[tuple[Query | None, float | None]]:
        """SQL that doesn't run has had its turn: two typed queries would often agree on what it failed to say."""
        assert self.shape
        if not self.shape.is_lines:
            answer = self.job.ask(questions.sql(readers, wanted, self.shape))
            if found := _SELECT.search(answer.text + "\n\n" * (not answer.cut)):
                sql, is_computed = self._on_the_file(found[0]), bool(_COMPUTES.search(found[0]))
                yield Query(sql, is_computed) if sql else None, answer.probability(*found.span())
        form, table = self._form(wanted, first)
        for with_plan in (True, False):
            answer = self.job.ask(questions.query(self.job, wanted, table, form, with_plan=with_plan))
            if query := form.compile(answer.fields):
                yield query, answer.probability(max(answer.text.find('"where"'), 0) if with_plan else 0)

    def _on_the_file(self, sql: str) -> str | None:
        """With the table's real name, and with cells such as "3rd" or "74,057" as numbers if it then runs."""
        shape, sql = self.shape, " ".join(sql.replace("`", '"').split())
        assert shape
        sql = _renamed(sql, ["table", shape.sql[1:-1]], "data")
        try:
            names = [name for name, *more in tables.parse(sql).tables if not more and re.fullmatch(r"\w+", name)]
        except ToolError:
            return None
        used = (column for column in shape.columns if column.measure and column.name.casefold() in sql.casefold())
        measures = ", ".join(f"{column.measure} as {column.sql}" for column in used)
        numeric = measures and f"(select {shape.position}, * replace ({measures}) from {shape.sql})"
        forms = (_renamed(sql, names, table) for table in (numeric, shape.sql) if table and names)
        return next((form for form in forms if _rows(self.job.workspace, form)), None)

    def _form(self, wanted: Wanted, first: JsonValue) -> tuple[Form, str]:
        """With it, the table as the model is shown it."""
        job, shape = self.job, self.shape
        assert shape
        others = Excerpt(tuple(line for line in job.excerpt.lines if tables.literal(line.path) != shape.sql))
        task = f"{job.task}\n{wanted.subject}\n{others.text[:4000]}"
        is_number = wanted.types == {"number"} or bool(_NUMBER.fullmatch(str(first)))
        if shape.is_lines:
            own = [line for line in job.excerpt.lines if tables.literal(line.path) == shape.sql]
            form = Form(lines.as_table(shape, own, self._sample(), task, None if is_number else first), task, is_number)
            return form, questions.table(others, form, [[line.text] for line in self._sample()])
        form, sample = Form(shape, task, is_number), f"select * from {shape.sql} limit {_ROWS_SHOWN}"
        return form, questions.table(others, form, _rows(job.workspace, sample))

    def _sample(self) -> list[lines.Line]:
        own = (line for line in self.job.excerpt.lines if self.shape and tables.literal(line.path) == self.shape.sql)
        return lines.varied([line for line in own if line.text.strip()], self.job.brief)


def _renamed(sql: str, names: Sequence[str], table: str) -> str:
    pattern = rf"""(?i)\b(from|join) ["']?(?:{"|".join(map(re.escape, names))})(?![\w.])["']?"""
    return re.sub(pattern, lambda found: f"{found[1]} {table}", sql)


def _by_eye(reading: Reading, value: JsonValue, *, is_counted: bool) -> Reading:
    if not is_counted:
        return Reading(reading.candidate) if isinstance(value, list) else reading
    guess = reading.candidate.model_copy(update={"reader": "eye", "source": None})
    return replace(reading, candidate=guess, flaw="it was counted by eye, and no query gives it")


def _is_counted(job: Job, wanted: Wanted) -> bool:
    return job.ask(questions.is_counted(job, wanted)).yes is True


def _names_a_row(job: Job) -> bool:
    """Whether the goal has a code by which a search finds the one row that matters."""
    codes = [found.written for found in literals(job.goal) if found.kind in ("code", "address")]
    return job.excerpt.is_whole and any(sum(code in line.text for line in job.excerpt.lines) == 1 for code in codes)


def _value(rows: Sequence[Sequence[JsonValue]], wanted: Wanted) -> JsonValue:
    """A result as the field's value, or None if it isn't one."""
    cells = [round(row[0], 6) if isinstance(row[0], float) else row[0] for row in rows if row[0] is not None]
    forms: list[JsonValue] = [cells[0], str(cells[0])] if len(cells) == 1 else []
    if wanted.types == {"array"}:
        forms = [sorted(cells, key=str)] if cells else []
    return next(filter(wanted.allows, forms), None)


def _shape_of(job: Job, name: str) -> Shape | None:
    return _shape(job.workspace, name, job.workspace.file(name).stat().st_mtime_ns)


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
