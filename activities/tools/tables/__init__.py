"""Files as tables: their shape, and the rows that a query gives.

In a query a file is named by its path, as in `from 'sales.csv'`. A text file is the table (line, text), and
'book.xlsx#Costs' is a sheet.

Every table has the column `rowid`, a row's position in the file from 1: "the first" is `order by rowid limit 1`, and
"the next" is `rowid + 1`. `select *` shows it, as the last column, only if the query names it somewhere. If a file
has a `rowid` of its own, `Shape.position` gives the name to use.

`statement` finds the files that a query names, `sources` makes a table of each with the help of `records`,
`layout` and `cells`, and `engine` runs the query.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from activities.tools.documents import WORKBOOKS
from activities.tools.files.textfile import BinaryFile
from activities.tools.isolation import Refused
from activities.tools.tables import sources
from activities.tools.tables.cells import Kind
from activities.tools.tables.sources import Answer, NoTable, Table, table_of
from activities.tools.tables.statement import Statement, identifier, literal, parse
from activities.tools.workspace import ToolError, Workspace
from sklo.text import clip, count

__all__ = [
    "Column",
    "Result",
    "Shape",
    "has_no_lines",
    "identifier",
    "is_table",
    "literal",
    "outline",
    "parse",
    "rows",
    "shape",
]

MOST_VALUES = 60
_VALUE_CHARS = 2000
_SHEET = re.compile(rf"(.*?(?:{'|'.join(map(re.escape, WORKBOOKS))}))#(.+)", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    name: str
    sql: str
    """The name as it is written in a query."""
    kind: Kind
    values: list[str]
    """Its distinct values but NULL, the most frequent first, and otherwise in the file's order."""
    has_more: bool
    """Whether there are more than those."""
    measure: str | None = None
    """For text that mostly holds numbers, durations or dates ("3rd", "59 kg (130 lb)", "4:02", or numbers and a
    "Retired"): SQL by which to sort, sum or compare it, which is NULL for the other cells."""
    note: str = ""


@dataclass(frozen=True)
class Shape:
    sql: str
    """The table's name as it is written in a query."""
    rows: int
    columns: list[Column]
    position: str
    is_lines: bool
    """Whether it is a text file, taken as (line, text)."""
    notes: list[str]


@dataclass(frozen=True)
class Result:
    columns: list[str]
    rows: list[list[JsonValue]]
    """A date is ISO text, and a whole number is an int."""
    cut: bool
    files: list[str]
    notes: list[str]
    """What bears on the result in how the files were read."""


def is_table(path: Path) -> bool:
    """Whether a file's name says that it has rows and columns. A .json is as often something else."""
    return sources.suffix(path) in (sources.DELIMITED | sources.JSON | sources.PARQUET | WORKBOOKS) - {".json"}


def has_no_lines(path: Path) -> bool:
    """Whether a table can only be seen through a query."""
    return sources.suffix(path) in sources.PARQUET


def outline(workspace: Workspace, path: str, seconds: float) -> str:
    """A table's size and columns, in a sentence or two."""
    total, table = _counted(workspace, path, seconds)
    return " ".join([f"A table of {count(total, 'row')}: {_listed(table)}.", *table.notes])


def rows(workspace: Workspace, sql: str, seconds: float, limit: int) -> Result:
    """The first `limit` rows of one SELECT. Raises ToolError."""
    statement = parse(sql)
    answer, tables = _run(workspace, sql, statement, seconds, limit)
    notes = []
    for name, table in tables.items():
        used = [column for column in table.columns if statement.has_star or column.name.lower() in statement.columns]
        said = [*table.notes, *(column.note for column in used if column.note)]
        notes += [f"{name}: {note}" if len(tables) > 1 else note for note in said]
    files = [workspace.name(_located(workspace, name)[0]) for name in tables]
    return Result([name for name, _ in answer.columns], answer.rows, answer.cut, files, notes)


def shape(workspace: Workspace, path: str, seconds: float = 60) -> Shape | None:
    """None if the file is neither a table nor text. Raises ToolError if it is missing, damaged or too slow to read."""
    name = literal(path)
    try:
        total, table = _counted(workspace, path, seconds)
    except (BinaryFile, NoTable):
        return None
    position, cells = _position(table), ", ".join(_as_text(column.name, column.type) for column in table.columns)
    sql = f"""
        select place, list(left(cell, {_VALUE_CHARS}) order by times desc, earliest) from (
            select place, cell, count(*) as times, min(at_row) as earliest from (
                select {position} as at_row, unnest([{cells}]) as cell, unnest(range({len(table.columns)})) as place
                from {name})
            where cell is not null group by place, cell
            qualify row_number() over (partition by place order by times desc, earliest) <= {MOST_VALUES + 1})
        group by place"""
    listed = _run(workspace, sql, Statement([(path,)], {position}, False), seconds, len(table.columns))[0].rows
    values = {place: [str(cell) for cell in found] for place, found in listed if isinstance(found, list)}
    columns = []
    for place, column in enumerate(table.columns):
        found, quoted = values.get(place, []), identifier(column.name)
        has_more = len(found) > MOST_VALUES
        columns.append(
            Column(column.name, quoted, column.kind, found[:MOST_VALUES], has_more, column.measure, column.note)
        )
    return Shape(name, total, columns, position, table.is_lines, table.notes)


def _counted(workspace: Workspace, path: str, seconds: float) -> tuple[int, Table]:
    sql = f"select count(*) from {literal(path)}"
    answer, tables = _run(workspace, sql, parse(sql), seconds, 1)
    return int(str(answer.rows[0][0])), tables[path]


def _located(workspace: Workspace, name: str) -> tuple[Path, str | None]:
    """The file that a table's name means, and the sheet."""
    found = _SHEET.fullmatch(name)
    return (workspace.file(found[1]), found[2]) if found else (workspace.file(name), None)


def _listed(table: Table) -> str:
    return ", ".join(f"{identifier(column.name)} {column.kind}" for column in table.columns)


def _as_text(name: str, stored: str) -> str:
    text = f"{identifier(name)}::varchar"
    return rf"regexp_replace({text}, '\.0*$|(\.\d*[1-9])0+$', '\1')" if stored.startswith(("DEC", "DOUBLE")) else text


def _position(table: Table) -> str:
    name = "rowid"
    while any(column.name.lower() == name for column in table.columns):
        name += "_"
    return name


def _run(
    workspace: Workspace, sql: str, statement: Statement, seconds: float, limit: int
) -> tuple[Answer, dict[str, Table]]:
    tables: dict[str, Table] = {}
    views = []
    try:
        for parts in statement.tables:
            name = ".".join(parts)
            file, sheet = _located(workspace, name)
            table = tables[name] = table_of(file, seconds, sheet)
            views += _views(parts, table, statement)
        return sources.execute(sql, views, [table.path for table in tables.values()], seconds, limit), tables
    except OSError as error:
        raise ToolError(f"The query can't read its files: {error.strerror}.") from None
    except Refused as error:
        raise ToolError(_explained(str(error), tables, statement)) from None


def _views(parts: tuple[str, ...], table: Table, statement: Statement) -> list[str]:
    if len(parts) > 2:
        raise ToolError(f"Put the file's path in quotes: from {literal('.'.join(parts))}.")
    position = _position(table)
    numbered = f", row_number() over () as {position}" if position in statement.columns else ""
    view = f"create view {'.'.join(map(identifier, parts))} as select *{numbered} from {table.relation}"
    return [*(f"create schema if not exists {identifier(schema)}" for schema in parts[:-1]), view]


def _explained(error: str, tables: dict[str, Table], statement: Statement) -> str:
    """DuckDB's message without its echo of the query, and with the columns that there are."""
    if "Division by zero" in error:
        return "The query divides by zero. To leave out the rows in which it does, write a / nullif(b, 0)."
    said = [clip(error.partition("\n\nLINE ")[0].partition("\n\tCandidate functions")[0].strip(), 600)]
    for name, table in tables.items():
        if error.startswith(("Binder", "Conversion")):
            said.append(clip(f"{literal(name)} has {_listed(table)}.", 1500))
        said += [column.note for column in table.columns if column.note and column.name.lower() in statement.columns]
    return "\n".join(said)
