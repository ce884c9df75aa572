"""Makes a table of a file, once for each version of the file."""

import csv
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import compress, islice
from pathlib import Path

from pydantic import JsonValue

from activities.tools import documents
from activities.tools.derived import Derived, Scratch
from activities.tools.files import textfile
from activities.tools.isolation import Refused, isolated
from activities.tools.tables.cells import Column, Kind, text_column, trimmed
from activities.tools.tables.layout import HEAD_ROWS, Layout, Row, delimiter_of, layout_of
from activities.tools.tables.records import records
from activities.tools.tables.statement import identifier, literal
from activities.tools.tables.tidying import MAX_COLUMNS, Survey, notes_on, tidy
from activities.tools.workspace import ToolError
from sklo.text import SAMPLE_BYTES, clip, stated_encoding

DELIMITED = frozenset({".csv", ".tsv", ".tab", ".psv"})
JSON = frozenset({".json", ".jsonl", ".ndjson"})
PARQUET = frozenset({".parquet"})
IN_PLACE_BYTES = 5_000_000
"""A larger CSV is read where it lies if all of it is clean, since tidying is many times slower than DuckDB."""
MAX_ROW_CHARS = 2_000_000
_ENGINE = Path(__file__).with_name("engine.py")
_JSON_OPTIONS = "hive_partitioning = false, maximum_object_size = 100000000"
_EVERY_KEY = "sample_size = -1, field_appearance_threshold = 0, map_inference_threshold = -1"
_GUESSED_TYPE = re.compile(r'("(?:[^"]|"")*")|\b(?:DATE|TIME(?:STAMP)?(?: WITH TIME ZONE)?|UUID)(?=[,)\[]|$)')
_DAY = r"\d{4}-\d\d-\d\d"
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

    @property
    def path(self) -> Path:
        return _path(self.file)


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


def table_of(path: Path, seconds: float, sheet: str | None = None) -> Table:
    return _made.get(path, sheet, lambda: _table(path, seconds, sheet))


def _table(path: Path, seconds: float, sheet: str | None) -> Table:
    found, text = documents.format_of(path), _Text(path, seconds)
    if found == "workbook" or (found == "web" and suffix(path) in documents.WORKBOOKS):
        return _sheet(path, seconds, sheet)
    if suffix(path) in PARQUET:
        file = _by_plain_name(path)
        return _typed(f"read_parquet({literal(str(_path(file)))}, hive_partitioning = false)", file, seconds)
    if not found and suffix(path) in DELIMITED | documents.WORKBOOKS:  # Text is often exported as a workbook.
        table = _delimited(text)
    elif suffix(path) in JSON:
        table = _json(text)
    else:
        table = _lines(text)
    return replace(table, notes=[*table.notes, textfile.guess_note(text.guess)]) if text.guess else table


def _path(file: Path | Scratch) -> Path:
    return file.path if isinstance(file, Scratch) else file


def _holds(conditions: Iterable[str], relation: str, file: Path, seconds: float) -> list[bool]:
    """Whether each condition holds in every row where it isn't NULL."""
    sql = f"select {', '.join(f'coalesce(bool_and({one}), true)' for one in conditions)} from {relation}"
    return list(map(bool, execute(sql, [], [file], seconds, 1).rows[0]))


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
    notes = {entry["name"]: entry["notes"] for entry in documents.sheets_of(path, seconds) if isinstance(entry, dict)}
    if not (names := list(notes)):
        raise NoTable(f"{path.name} is empty.")
    name = next((name for name in names if wanted is None or name.casefold() == wanted.casefold()), None)
    listed = clip(", ".join(map(repr, names)), 400)
    if name is None:
        raise ToolError(f"{path.name} has no sheet {wanted!r} with anything in it. It has {listed}.")

    def rows() -> Iterator[Row]:
        current = None
        for entry in documents.sheets_of(path, seconds):
            if isinstance(entry, dict):
                current = entry["name"]
            elif current == name:
                yield list(map(trimmed, entry))

    table = _tidied(rows, _layout(path.name, rows()), ",")
    if wanted is None and len(names) > 1:
        notes[name].insert(0, f"This is the sheet {name!r} of {listed}. For another, add #{names[1]} to the path.")
    return replace(table, notes=[*notes[name], *table.notes])


def _delimited(text: _Text) -> Table:
    path, head = text.path, list(islice(text.lines(), _SAMPLE_ROWS))
    if head and re.match(r"(?i)\s*<(\?xml|table|head|meta|style|body)\b", head[0]):
        raise ToolError(f"{path.name} is XML or part of a web page. Open it in a spreadsheet, and save it as XLSX.")
    delimiter = delimiter_of(head[:HEAD_ROWS])
    layout = _layout(path.name, records(path.name, text.lines(), delimiter))
    if path.stat().st_size > IN_PLACE_BYTES and (table := _in_place(text, head, layout, delimiter)):
        return table
    return _tidied(lambda: records(path.name, text.lines(), delimiter, layout), layout, delimiter)


def _layout(name: str, rows: Iterator[Row]) -> Layout:
    if (layout := layout_of(list(islice(rows, HEAD_ROWS)))) is None:
        raise NoTable(f"{name} is empty.")
    return layout


def _tidied(rows: Callable[[], Iterator[Row]], layout: Layout, delimiter: str) -> Table:
    scratch = Scratch()
    tidied = tidy(rows, layout, delimiter, scratch.path)
    columns = list(tidied.columns.values())
    return Table(_read_csv(scratch.path, columns), scratch, columns, tidied.notes)


def _in_place(text: _Text, head: list[str], layout: Layout, delimiter: str) -> Table | None:
    """A CSV for DuckDB to read as it is. Its first and last rows give the types, and then every row must fit them."""
    if not _can_stay(path := text.path):
        return None
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - SAMPLE_BYTES, 0))
        tail = file.read().decode(errors="replace").splitlines(keepends=True)[1:]
    first, last = list(csv.reader(head, delimiter=delimiter))[:-1], list(csv.reader(tail, delimiter=delimiter))
    sample = [row for row in (*first[layout.start :], *last) if row]
    if len(last) < 3 or any(len(row) != layout.width or row != list(map(trimmed, row)) for row in sample):
        return None
    (survey := Survey(layout, delimiter)).add(sample)
    columns = [_as_stored(column, [row[n] for row in sample], survey.mark) for n, column in survey.columns().items()]
    if len(known := [column for column in columns if column]) != layout.width:
        return None
    options = f"skip = {layout.start}, decimal_separator = {literal(survey.mark)}"
    as_text = _read_csv(path, [replace(column, type="VARCHAR") for column in known], options, delimiter)
    try:
        if not all(
            _holds((_is_plain(column, survey.mark, delimiter) for column in known), as_text, path, text.seconds)
        ):
            return None
    except Refused:  # Tidying will cope, or name the line.
        return None
    is_filled = " or ".join(f"{identifier(column.name)} is not null" for column in known)
    relation = f"(from {_read_csv(path, known, options, delimiter)} where {is_filled})"
    return Table(relation, path, known, notes_on(layout))


def _is_plain(column: Column, mark: str, delimiter: str) -> str:
    """SQL for whether DuckDB reads a cell as tidying would. A line break could come of a stray quote."""
    name = identifier(column.name)
    if column.kind == "text":
        untidy = rf"^\s|\s$|[\x{{a0}}\x{{300}}-\x{{36f}}]|\n.*[{re.escape(delimiter)}]\S"
        return f"{name} <> {literal(column.name)} and not regexp_matches({name}, {literal(untidy)})"
    if column.kind == "number":
        return _matches(column.name, rf"-?(0|[1-9]\d{{0,14}})([{mark}]\d+)?")
    pattern = _DAY if column.type == "DATE" else rf"{_DAY}([T ][\d:.]+Z?)?"
    return f"{_matches(column.name, pattern)} and ({name} is null or try_cast({name} as {column.type}) is not null)"


def _as_stored(column: Column, cells: list[str], mark: str) -> Column | None:
    """The column as DuckDB can read it unaided, if it can, and if its last cell is no total."""
    if column.kind != "number":
        return column
    if not all(map(re.compile(rf"-?\d+([{mark}]\d+)?").fullmatch, cells := list(filter(None, cells)))):
        return None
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


def _json(text: _Text) -> Table:
    """Every key is a column. A string stays as it is written, unless its column holds nothing but ISO dates."""
    file, seconds = text.path if _can_stay(text.path) else text.as_utf8(), text.seconds
    path = _path(file)

    def relation(types: dict[str, str]) -> str:
        columns = ", ".join(f"{literal(name)}: {literal(stored)}" for name, stored in types.items())
        given = _EVERY_KEY if not types else f"columns = {{{columns}}}, records = {list(types) != ['json']}"
        return f"read_json({literal(str(path))}, {_JSON_OPTIONS}, {given})"

    try:
        guessed = dict(execute(f"from {relation({})} limit 0", [], [path], seconds, 0).columns)
    except Refused as refusal:
        raise ToolError(f"{text.path.name} can't be read whole: {_flaw(text, str(refusal))}") from None
    if len(guessed) > MAX_COLUMNS:
        raise ToolError(f"{text.path.name} has {len(guessed):,} keys, and the limit for a table is {MAX_COLUMNS:,}.")
    types = {name: _GUESSED_TYPE.sub(lambda found: found[1] or "VARCHAR", stored) for name, stored in guessed.items()}
    if days := [name for name, stored in guessed.items() if stored == "DATE"]:
        are_iso = _holds((_matches(name, _DAY) for name in days), relation(types), path, seconds)
        types |= dict.fromkeys(compress(days, are_iso), "DATE")
    return _typed(relation(types), file, seconds)


def _flaw(text: _Text, said: str) -> str:
    """DuckDB miscounts the lines."""
    for number, line in enumerate(text.lines(), 1) if " in line " in said else ():
        try:
            json.loads(line.strip() or "0")
        except ValueError:
            return f"line {number:,} is not valid JSON, or is cut short. Mend or delete it."
    return re.sub(r' in file ".*?"', "", said.partition("\n")[0])


def _matches(column: str, pattern: str) -> str:
    return f"regexp_full_match({identifier(column)}, {literal(pattern)})"


def _typed(relation: str, file: Path | Scratch, seconds: float) -> Table:
    """A file that has types of its own."""
    sample = execute(f"from {relation} limit {HEAD_ROWS}", [], [_path(file)], seconds, HEAD_ROWS)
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
