"""Makes a table of a file, once for each version of the file."""

import csv
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from pydantic import JsonValue

from activities.tools import documents
from activities.tools.derived import Derived, Scratch
from activities.tools.files import textfile
from activities.tools.isolation import isolated
from activities.tools.tables.cells import Column, Kind, text_column, trimmed
from activities.tools.tables.layout import HEAD_ROWS, Row, delimiter_of, layout_of
from activities.tools.tables.statement import identifier, literal
from activities.tools.tables.tidying import Survey, notes_on, tidy
from activities.tools.workspace import ToolError
from sklo.text import SAMPLE_BYTES, clip, stated_encoding

DELIMITED = frozenset({".csv", ".tsv", ".tab", ".psv"})
JSON = frozenset({".json", ".jsonl", ".ndjson"})
PARQUET = frozenset({".parquet"})
IN_PLACE_BYTES = 5_000_000
"""A larger CSV is read where it lies if it looks clean, since tidying is many times slower than DuckDB."""
MAX_ROW_CHARS = 2_000_000
_ENGINE = Path(__file__).with_name("engine.py")
_READ_JSON = "read_json({}, sample_size = -1, hive_partitioning = false, maximum_object_size = 100000000)"
_SAMPLE_ROWS = 2000
_GLOB = re.compile(r"[*?\[]")
_NUMBER_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)")

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))


class NoTable(ToolError):
    pass


@dataclass(frozen=True)
class Table:
    relation: str
    """SQL that gives its rows in the file's order."""
    file: Path | Scratch
    columns: list[Column]
    notes: list[str] = field(default_factory=list)
    is_lines: bool = False
    is_sampled: bool = False
    """Whether it was only judged by its first and last rows, so that a query may find it otherwise."""

    @property
    def path(self) -> Path:
        return self.file.path if isinstance(self.file, Scratch) else self.file


_made: Derived[Table] = Derived(32)


@dataclass(frozen=True)
class Answer:
    columns: list[tuple[str, str]]
    """Names and DuckDB's types."""
    rows: list[list[JsonValue]]
    cut: bool


def execute(sql: str, views: list[str], files: Iterable[Path], seconds: float, limit: int) -> Answer:
    with tempfile.TemporaryDirectory(prefix="sklo-") as spill:
        request = {"sql": sql, "views": views, "files": [literal(str(file)) for file in files], "limit": limit}
        output = isolated(_ENGINE, {**request, "spill": spill}, seconds, "The query")
    return Answer(**json.loads(output.path.read_bytes()))


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def table_of(path: Path, seconds: float, sheet: str | None = None, thorough: bool = False) -> Table:
    try:
        return _made.get(path, (sheet, thorough), lambda: _table(path, seconds, sheet, thorough))
    except csv.Error as error:
        raise ToolError(f"{path.name} is no well-formed table: {error}. Look for a quote that isn't closed.") from None


def _table(path: Path, seconds: float, sheet: str | None, thorough: bool) -> Table:
    if documents.format_of(path) == "workbook":
        return _sheet(path, seconds, sheet)
    if suffix(path) in PARQUET:
        return _typed("read_parquet({}, hive_partitioning = false)", _by_plain_name(path), seconds)
    text = _Text(path, seconds)
    if suffix(path) in DELIMITED | documents.WORKBOOKS:  # Many programs export text under the name of a workbook.
        table = _delimited(text, thorough)
    elif suffix(path) in JSON:
        table = _typed(_READ_JSON, path if _can_stay(path) else text.as_utf8(), seconds)
    else:
        table = _lines(text)
    return replace(table, notes=[*table.notes, textfile.guess_note(text.guess)]) if text.guess else table


@dataclass
class _Text:
    path: Path
    seconds: float
    guess: str | None = None

    def blocks(self) -> Iterator[textfile.Block]:
        for block in textfile.blocks(self.path, self.seconds):
            self.guess = self.guess or block.guess
            yield block

    def lines(self) -> Iterator[str]:
        text = ""
        for block in self.blocks():
            if len(text := text + block.text) > MAX_ROW_CHARS:
                where = f"Line {block.line:,} of {self.path.name}"
                raise ToolError(f"{where} is over {MAX_ROW_CHARS:,} characters, the limit for a query. Search it.")
            *whole, text = text.split("\n")
            yield from (line + "\n" for line in whole)
        if text:
            yield text

    def as_utf8(self) -> Scratch:
        scratch = Scratch()
        with scratch.path.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(block.text for block in self.blocks())
        return scratch


def _lines(text: _Text) -> Table:
    scratch = Scratch()
    with scratch.path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        numbered = enumerate((line.removesuffix("\n") for line in text.lines()), 1)
        csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(numbered)
    columns = [Column("line", "number", "BIGINT"), Column("text", "text", "VARCHAR")]
    return Table(_read_csv(scratch.path, columns, "allow_quoted_nulls = false"), scratch, columns, is_lines=True)


def _sheet(path: Path, seconds: float, wanted: str | None) -> Table:
    names = [entry for entry in documents.sheets_of(path, seconds) if isinstance(entry, str)]
    if not names:
        raise NoTable(f"{path.name} is empty.")
    name = next((name for name in names if wanted is None or name.casefold() == wanted.casefold()), None)
    listed = clip(", ".join(map(repr, names)), 400)
    if name is None:
        raise ToolError(f"{path.name} has no sheet {wanted!r} with anything in it. It has {listed}.")

    def rows() -> Iterator[Row]:
        current = None
        for entry in documents.sheets_of(path, seconds):
            if isinstance(entry, str):
                current = entry
            elif current == name:
                yield list(map(trimmed, entry))

    table = _tidied(path.name, rows, ",")
    if wanted is None and len(names) > 1:
        note = f"This is the sheet {name!r} of {listed}. For another, add #{names[1]} to the path."
        return replace(table, notes=[note, *table.notes])
    return table


def _delimited(text: _Text, thorough: bool) -> Table:
    head = list(islice(text.lines(), _SAMPLE_ROWS))
    path, delimiter = text.path, delimiter_of(head[:HEAD_ROWS])

    def rows() -> Iterator[Row]:
        reader = csv.reader(text.lines(), delimiter=delimiter, skipinitialspace=True)
        return (list(map(trimmed, row)) for row in reader)

    if path.stat().st_size > IN_PLACE_BYTES and not thorough and (table := _in_place(path, head, delimiter)):
        return table
    return _tidied(path.name, rows, delimiter)


def _tidied(name: str, rows: Callable[[], Iterator[Row]], delimiter: str) -> Table:
    if (layout := layout_of(list(islice(rows(), HEAD_ROWS)))) is None:
        raise NoTable(f"{name} is empty.")
    scratch = Scratch()
    tidied = tidy(rows, layout, delimiter, scratch.path)
    columns = list(tidied.columns.values())
    return Table(_read_csv(scratch.path, columns), scratch, columns, tidied.notes)


def _in_place(path: Path, head: list[str], delimiter: str) -> Table | None:
    """A CSV for DuckDB to read as it is, if nothing at its start or its end needs tidying."""
    if not _can_stay(path):
        return None
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - SAMPLE_BYTES, 0))
        tail = file.read().decode(errors="replace").splitlines(keepends=True)[1:]
    first, last = list(csv.reader(head, delimiter=delimiter))[:-1], list(csv.reader(tail, delimiter=delimiter))
    if (layout := layout_of(first[:HEAD_ROWS])) is None:
        return None
    sample = [row for row in (*first[layout.start :], *last) if row]
    if len(last) < 3 or any(len(row) != layout.width or row != list(map(trimmed, row)) for row in sample):
        return None
    (survey := Survey(layout, delimiter)).add(sample)
    columns = [_as_stored(column, [row[n] for row in sample], survey.mark) for n, column in survey.columns().items()]
    if len(known := [column for column in columns if column]) != layout.width:
        return None
    options = f"skip = {layout.start}, decimal_separator = {literal(survey.mark)}"
    is_filled = " or ".join(f"{identifier(column.name)} is not null" for column in known)
    relation = f"(from {_read_csv(path, known, options, delimiter)} where {is_filled})"
    return Table(relation, path, known, notes_on(layout), is_sampled=True)


def _as_stored(column: Column, cells: list[str], mark: str) -> Column | None:
    """The column as DuckDB can read it unaided, if it can, and if its last cell is no total."""
    cells = list(filter(None, cells))
    if column.kind == "text":
        return column
    plain = rf"-?\d+([{mark}]\d+)?" if column.kind == "number" else r"\d{4}-\d\d-\d\d([T ][\d:.]+Z?)?"
    if not all(map(re.compile(plain).fullmatch, cells)):
        return None
    if column.kind == "date":
        return column
    *others, last = (abs(float(cell.replace(",", "."))) for cell in cells)
    # Rows that weren't seen may have more decimal places, which any other type would round away.
    return replace(column, type="DOUBLE") if last <= 10 * max(others, default=0) < 2**53 else None


def _read_csv(path: Path, columns: list[Column], options: str = "skip = 0", delimiter: str = ",") -> str:
    types = ", ".join(f"{literal(column.name)}: {literal(column.type)}" for column in columns)
    return (
        f"read_csv({literal(str(path))}, auto_detect = false, header = false, delim = {literal(delimiter)}, "
        f"""quote = '"', escape = '"', max_line_size = {4 * MAX_ROW_CHARS}, buffer_size = {8 * MAX_ROW_CHARS}, """
        f"hive_partitioning = false, columns = {{{types}}}, {options})"
    )


def _can_stay(path: Path) -> bool:
    """Whether DuckDB can take a text file by its own name."""
    with path.open("rb") as file:
        start = file.read(SAMPLE_BYTES)
    has_bom = start.startswith(b"\xef\xbb\xbf") and suffix(path) in JSON
    return stated_encoding(start) == "utf-8" and not has_bom and not _GLOB.search(str(path))


def _by_plain_name(path: Path) -> Path | Scratch:
    """The file, or a copy if DuckDB would take its name for a pattern."""
    if not _GLOB.search(str(path)):
        return path
    shutil.copyfile(path, (scratch := Scratch()).path)
    return scratch


def _typed(reader: str, file: Path | Scratch, seconds: float) -> Table:
    """A file that has types of its own."""
    table = Table("", file, [])
    relation = reader.format(literal(str(table.path)))
    sample = execute(f"from {relation} limit {HEAD_ROWS}", [], [table.path], seconds, HEAD_ROWS)
    columns = [
        text_column(name, [cell for row in sample.rows if isinstance(cell := row[index], str)])
        if stored == "VARCHAR"
        else Column(name, _kind(stored), stored)
        for index, (name, stored) in enumerate(sample.columns)
    ]
    return Table(relation, file, columns)


def _kind(stored: str) -> Kind:
    if _NUMBER_TYPE.fullmatch(stored):
        return "number"
    return "date" if re.fullmatch(r"DATE|TIMESTAMP[\w ]*", stored) else "text"
