"""The values of a structured file that stand in the result of a query."""

import json
from collections.abc import Iterator, Sequence
from decimal import Decimal, InvalidOperation

from pydantic import JsonValue

from sklo import jsontext
from sklo.board.documents import MAX_RENDERED_CHARS
from sklo.board.view import Json, RunView
from sklo.contracts import formats
from sklo.history import events as ev
from sklo.trace.bodies import whole_text

QUERY = "query_files"
_MOST_VALUES = 200


def queried_values(view: RunView, path: str, text: str, keys: Sequence[str]) -> list[Json]:
    """Each value that is a cell in the result of one of these calls, with the latest such call's query."""
    if not keys or len(text) > MAX_RENDERED_CHARS or not formats.format_of(path, False):
        return []
    try:
        values = list(_values(formats.parse(path, text)))
    except ValueError:
        return []
    sources = {cell: (key, sql) for key in keys for cell, sql in _cells(view, key)}
    found = ((pointer, value, sources.get(_comparable(value))) for pointer, value in values)
    return [
        {"key": source[0], "pointer": pointer, "chosen": value, "how": f"It stands in the result of: {source[1]}"}
        for pointer, value, source in found
        if source
    ][:_MOST_VALUES]


def _values(value: JsonValue, *path: str | int) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _values(item, *path, name)
    elif value is not None:
        yield jsontext.pointer(path), value if isinstance(value, str) else json.dumps(value)


def _cells(view: RunView, key: str) -> Iterator[tuple[str | Decimal, str]]:
    """A result is a line of column names, then rows with " | " between the cells, then notes in brackets."""
    call, *later = view.outline.nodes[key].events
    arguments = view.bodies.expand(call).get("arguments")
    sql = str(arguments.get("sql")) if isinstance(arguments, dict) else ""
    for result in later:
        rows = whole_text(result.output, view.store).splitlines()[1:] if isinstance(result, ev.ToolReturned) else []
        yield from ((_comparable(cell), sql) for row in rows for cell in row.split(" | "))


def _comparable(text: str) -> str | Decimal:
    try:
        return number if (number := Decimal(text)).is_finite() else text
    except InvalidOperation:
        return text
