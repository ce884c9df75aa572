"""A script that runs one query, with no access to any file but those that it is given. See `isolated`."""

import json
import math
import signal
import sys
from decimal import Decimal

import duckdb

_SETTINGS = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "python_enable_replacements": "false",
    "ieee_floating_point_ops": "false",  # Or x / 0 would be infinity, and win every maximum.
    "memory_limit": "600MB",
    "max_temp_directory_size": "4GB",
}
_MOST_THREADS = 4
_MOST_CHARS = 20_000_000
_MACROS = r"""
create macro number(cell, mark := '.') as try_cast(replace(regexp_replace(
    regexp_extract(translate(cell::varchar, '−–', '--'), '(^-\pS?)?\d+([,.\x{a0} ]\d{3}\b)*([.,]\d+)?'),
    '[^-0-9' || mark || ']', '', 'g'), ',', '.') as double);
create macro seconds(cell) as list_reduce(
    [try_cast(part as double) for part in string_split(regexp_extract(cell::varchar, '^\d+(:\d\d)+(\.\d+)?'), ':')],
    lambda so_far, part: so_far * 60 + part);
"""  # noqa: RUF001


def plain(value: object) -> object:
    """A value as JSON can hold it. A float loses the digits that are only noise."""
    match value:
        case None | bool() | int() | str():
            return value
        case float() | Decimal() if math.isfinite(value):
            if value == int(value) and abs(int(value)) < 10**18:
                return int(value)
            return float(value) if isinstance(value, Decimal) else float(f"{value:.15g}")
        case list() | tuple():
            return [plain(item) for item in value]
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case _:
            return str(value)


def answer(sql: str, views: list[str], files: list[str], limit: int, spill: str) -> dict[str, object]:
    database = duckdb.connect(config={**_SETTINGS, "temp_directory": spill})
    (threads,) = database.execute("select current_setting('threads')").fetchall()[0]
    database.execute(f"set threads = {min(threads, _MOST_THREADS)}; set TimeZone = 'UTC'")
    database.execute(f"set enable_progress_bar = false; set allowed_paths = [{', '.join(files)}]")
    database.execute(f"set enable_external_access = false; set lock_configuration = true; {_MACROS}")
    for view in views:
        database.execute(view)
    described = database.execute(sql).description
    rows: list[object] = []
    room = _MOST_CHARS
    while (row := database.fetchone()) is not None and len(rows) < limit and room > 0:
        rows.append(plain(row))
        room -= len(str(rows[-1]))
    return {"columns": [(column[0], str(column[1])) for column in described], "rows": rows, "cut": row is not None}


if __name__ == "__main__":
    request = json.load(sys.stdin)
    signal.alarm(request.pop("alarm"))
    try:
        json.dump(answer(**request), sys.stdout)
    except duckdb.Error as error:
        print(error, file=sys.stderr)
        sys.exit(3)
