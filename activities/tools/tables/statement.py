"""What a query names, by DuckDB's own parser. Anything but one SELECT over files is refused here."""

import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from activities.tools.workspace import ToolError
from sklo.text import well_formed

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MAX_SQL_CHARS = 100_000
_GENERATORS = frozenset({"range", "generate_series", "unnest", "json_each", "json_tree"})
_HOW = "Name a file by its path: select * from 'sales.csv'."
_parsing = threading.Lock()


@dataclass(frozen=True)
class Statement:
    tables: list[tuple[str, ...]]
    """Each name in its parts, since a path without quotes parses as schema.table."""
    columns: set[str]
    """In lower case."""
    has_star: bool


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def nodes_of(sql: str) -> list[dict[str, Any]]:
    return list(_nodes(_tree(sql)))


def parse(sql: str) -> Statement:
    nodes = nodes_of(sql)
    own = {entry["key"].lower() for node in nodes for entry in node.get("cte_map", {}).get("map", ())}
    tables: dict[tuple[str, ...], None] = {}
    for node in nodes:
        if node.get("type") == "TABLE_FUNCTION" and (name := node["function"]["function_name"]) not in _GENERATORS:
            raise ToolError(f"{name}() is not available. {_HOW}")
        if node.get("type") == "BASE_TABLE":
            parts = tuple(filter(None, map(node.get, ("catalog_name", "schema_name", "table_name"))))
            if ".".join(parts).lower() not in own:
                tables[parts] = None
    columns = {name.lower() for node in nodes for name in node.get("column_names", ())}
    return Statement(list(tables), columns, any(node.get("class") == "STAR" for node in nodes))


def _tree(sql: str) -> object:
    if len(sql) > MAX_SQL_CHARS or "\0" in sql or sql != well_formed(sql):
        raise ToolError(f"A query is plain text of at most {MAX_SQL_CHARS:,} characters.")
    with _parsing:
        (found,) = _parser().execute("select json_serialize_sql(?, skip_null := true)", [sql]).fetchall()[0]
    try:
        tree = json.loads(found)
    except RecursionError:
        raise ToolError("The query is nested too deeply. Write a simpler one.") from None
    if tree.get("error_type") == "parser":
        raise ToolError(f"The query is not valid SQL: {tree['error_message']}. {_HOW}")
    if tree["error"] or len(tree["statements"]) != 1:
        raise ToolError(f"A query is one SELECT, and only reads. {_HOW}")
    return tree


@cache
def _parser() -> "DuckDBPyConnection":
    import duckdb

    return duckdb.connect(config={"enable_external_access": False, "autoload_known_extensions": False, "threads": 1})


def _nodes(tree: object) -> Iterator[dict[str, Any]]:
    pending = [tree]
    for node in pending:
        if isinstance(node, dict):
            yield node
            pending += node.values()
        elif isinstance(node, list):
            pending += node
