"""query_files."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated

from pydantic import Field, JsonValue

from activities.tools import tables
from activities.tools.tool import Output, Scope
from activities.tools.workspace import ToolError, Workspace
from sklo.config import RunConfig
from sklo.config.inputs import find_inputs
from sklo.errors import RunError
from sklo.history.messages import CHARS_PER_TOKEN
from sklo.plugins import tool
from sklo.text import clip

MAX_ROWS = 200
_MOST_NOTES = 8
_PAGES_IN_CONTEXT = 4


@tool(read_only=True)
def query_files(scope: Scope, sql: Annotated[str, Field(description="Query")]) -> Output:
    """Count, sum, sort or filter with one DuckDB SELECT. A file is a table: select sum(amount) from 'sales.csv'.
    A text file has the columns line and text."""
    result = tables.rows(scope.workspace, sql, scope.seconds, MAX_ROWS)
    return Output(as_text(result, scope.output_chars), shown=result.files)


def as_text(result: tables.Result, room: int) -> str:
    """A line of column names, a line for each row that fits, and the notes."""
    notes = [f"[{note}]" for note in result.notes[:_MOST_NOTES]]
    if left_out := len(result.notes[_MOST_NOTES:]):
        notes.append(f"[{left_out} more notes show when a query names fewer columns.]")
    room = max(room - sum(map(len, notes)), room // 2)
    header = clip(_line(result.columns), room // 2)
    room -= len(header)
    lines: list[str] = []
    for row in result.rows:
        if len(line := _line(row)) > room and lines:
            break
        lines.append(clip(line, room))
        room -= len(line) + 1
    if result.cut or len(lines) < len(result.rows):
        notes.append(f"[There are more rows than these {len(lines)}. Aggregate, or use limit and offset.]")
    return "\n".join([header, *(lines or ["[No rows.]"]), *notes])


def _line(cells: Iterable[JsonValue]) -> str:
    return " | ".join(map(_cell, cells))


def _cell(value: JsonValue) -> str:
    """Text is quoted only where it could be taken for something else."""
    if isinstance(value, str) and value not in ("", "NULL") and "|" not in value and value.isprintable():
        return value
    return "NULL" if value is None else json.dumps(value, ensure_ascii=False)


def is_useful(config: RunConfig) -> bool:
    """Whether an input is a table, or too large for the worker to read at once."""
    workspace, page = Workspace(config), config.limits.tool_output_chars
    if context := config.roles["worker"].context_size:
        page = min(page, context * CHARS_PER_TOKEN // _PAGES_IN_CONTEXT)
    with suppress(RunError, ToolError, OSError):
        files = map(workspace.file, find_inputs(config))
        return any(tables.is_table(file) or file.stat().st_size > page for file in files)
    return False
