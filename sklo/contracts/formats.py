"""The formats in which a file can meet a contract: from its text to a JSON value, and back."""

import math
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, time
from functools import partial
from pathlib import PurePosixPath

from pydantic import JsonValue

from sklo import jsontext
from sklo.contracts import csvtext, shapes, yamltext


@dataclass(frozen=True)
class Format:
    name: str
    """Also the name of the assertion that a file parses."""
    title: str
    read: Callable[[str, JsonValue], JsonValue]
    """From a text and its schema. Raises ValueError."""
    write: Callable[[JsonValue, JsonValue], str | None]
    """From a value and its schema. Gives None for a value that the format can't hold."""


def format_of(path: str, has_contract: bool) -> Format | None:
    """The format that a file's ending names. A contract on any other ending means JSON."""
    return _BY_ENDING.get(PurePosixPath(path).suffix.lower(), JSON if has_contract else None)


def parse(path: str, text: str, schema: JsonValue = None) -> JsonValue:
    """The value of a file, or a ValueError whose message is a sentence for the file's writer.

    `schema` is its contract's `inlined()`. Under one, cells are typed, and JSON of the kind that the schema
    asks for is read as JSON whatever the ending.
    """
    form, text = format_of(path, True) or JSON, text.removeprefix("\ufeff")
    if schema is not None and form is not JSON:
        try:
            if shapes.admits(schema, value := jsontext.parse(text)):
                return value
        except ValueError:
            pass
    try:
        if text.lstrip().startswith("```"):
            raise ValueError("it starts with a code fence. Remove the code fence around it")
        return form.read(text, schema)
    except RecursionError:
        problem = f"it is nested more than {jsontext.MAX_DEPTH} levels deep"
    except ValueError as error:
        problem = str(error)
    raise ValueError(f"The file is not valid {form.title}: {problem}.")


def render(path: str, value: JsonValue, schema: JsonValue = None) -> str:
    """A file's text for `value`. What its format can't hold, such as an array in TOML, is written as JSON.

    `schema` gives a table with no rows its header.
    """
    text = (format_of(path, True) or JSON).write(value, schema)
    return _write_json(value, schema) if text is None else text


def _write_json(value: JsonValue, _schema: JsonValue) -> str:
    return jsontext.pretty(value) + "\n"


def _read_lines(text: str, _schema: JsonValue) -> JsonValue:
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                rows.append(jsontext.parse(line))
        except ValueError as error:
            raise ValueError(f"line {number} is not one whole JSON value ({getattr(error, 'msg', error)})") from None
    return rows


def _write_lines(value: JsonValue, _schema: JsonValue) -> str | None:
    # A lone row that is an array would be read back as the whole value.
    if not isinstance(value, list) or not value or (len(value) == 1 and isinstance(value[0], list)):
        return None
    return "".join(jsontext.compact(row) + "\n" for row in value)


def _read_toml(text: str, _schema: JsonValue) -> JsonValue:
    def plain(value: object, depth: int) -> JsonValue:
        if depth > jsontext.MAX_DEPTH:
            raise RecursionError
        match value:
            case dict():
                return {key: plain(item, depth + 1) for key, item in value.items()}
            case list():
                return [plain(item, depth + 1) for item in value]
            case date() | time():
                return value.isoformat()
            case int() | float() if isinstance(value, int) or math.isfinite(value):
                return value
        return str(value)

    return plain(tomllib.loads(text, parse_float=jsontext.decimal), 0)


def _write_toml(value: JsonValue, _schema: JsonValue) -> str | None:
    """TOML has no null, and says it by leaving the key out."""
    import tomli_w

    def present(item: JsonValue) -> JsonValue:
        if isinstance(item, dict):
            return {key: present(inner) for key, inner in item.items() if inner is not None}
        return list(map(present, item)) if isinstance(item, list) else item

    try:
        return tomli_w.dumps(table) if isinstance(table := present(value), dict) and table else None
    except TypeError:  # A null in an array.
        return None


def _read_sheets(text: str, schema: JsonValue) -> JsonValue:
    """A workbook's text is CSV or, if it has several sheets, JSON by their names."""
    return jsontext.parse(text) if text.startswith("{\n") else csvtext.read(",", text, schema)


JSON = Format("json", "JSON", lambda text, _: jsontext.parse(text), _write_json)
JSONL = Format("jsonl", "JSON Lines", _read_lines, _write_lines)
YAML = Format("yaml", "YAML", lambda text, _: yamltext.read(text), lambda value, _: yamltext.write(value))
TOML = Format("toml", "TOML", _read_toml, _write_toml)
CSV = Format("csv", "CSV", partial(csvtext.read, ",;\t"), partial(csvtext.write, ","))
TSV = Format("tsv", "TSV", partial(csvtext.read, "\t"), partial(csvtext.write, "\t"))
XLSX = Format("xlsx", "as a table", _read_sheets, _write_json)
FORMATS = (JSON, JSONL, YAML, TOML, CSV, TSV, XLSX)
_BY_ENDING = {f".{form.name}": form for form in FORMATS} | {".yml": YAML, ".ndjson": JSONL}
