"""The rows of a batch as one file."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from pydantic import JsonValue

from sklo import jsontext
from sklo.batches.ledger import Ledger
from sklo.batches.records import BatchPlan, Collected, ItemResult, Rows
from sklo.batches.tables import Table
from sklo.contracts import csvtext
from sklo.errors import RunError
from sklo.record import JsonObject
from sklo.store import Store
from sklo.text import BOM
from sklo.workbook import workbook

_NUMBER = re.compile(r"-\d+(?:[.,]\d+)?", re.A)
_FORMULA = re.compile(r"[\s\x00-\x1f\ufeff]*+[=+@\uff1d\uff0b\uff20\uff0d-]|[\t\r]")
_AFTER_A_DELIMITER = re.compile(r'[;\t][ "]*+(?=[=+@]|-[^\d\s])|[\r\n][ "]*+(?==)')
"""Where a formula would start for a spreadsheet that expects semicolons, and so misreads our quotes."""


def write_table(store: Store, batch_id: str) -> Collected:
    """Writes the batch's table afresh from its ledger. It needs no history, and callers may overlap."""
    ledger = Ledger(store, batch_id)
    if not (plan := ledger.plan()) or not plan.collect:
        return Collected()
    table = Table(store, plan)
    with table.locked():  # Whoever writes last has also read last.
        stored = stored_rows(store, plan, ledger.results(plan))
        total = sum(len(each.rows) + len(each.lines) for each in stored.values())
        try:
            collected = table.write(content(table.path.suffix.lower(), stored), total)
        except OSError as error:
            cure = f"Nothing is lost: `sklo batch --retry {plan.id} --collect FILE` writes it."
            message = f"Can't write {table.path}: {error.strerror or error}. {cure}"
            raise RunError("workspace_unavailable", message) from None
        ledger.note_collected(plan, collected)
    return collected


def stored_rows(store: Store, plan: BatchPlan, results: Mapping[int, ItemResult]) -> dict[str, Rows]:
    """Of the items that have completed, by name and in order."""
    completed = (result for _, result in sorted(results.items()) if result.status == "completed")
    return {plan.items[result.item]: store.load(Rows, result.rows) for result in completed if result.rows}


def parsed(stored: Rows) -> list[JsonObject]:
    with jsontext.digits_kept():
        return [*stored.rows, *(json.loads(line, parse_float=jsontext.decimal) for line in stored.lines)]


def content(ending: str, stored: Mapping[str, Rows]) -> bytes:
    rows = [row for each in stored.values() for row in parsed(each)]
    if ending == ".xlsx":
        return workbook({"Results": _grid(rows), "Sources": _grid(list(_sources(stored)))})
    if ending != ".csv":
        return "".join(jsontext.exact(row) + "\n" for row in rows).encode()
    text = as_table(rows)
    return (text if text.isascii() else BOM + text).encode()  # Without the mark, Excel takes it for a code page.


def as_table(rows: Sequence[JsonObject]) -> str:
    return csvtext.table(",", [list(map(_cell, row)) for row in _grid(rows)])


def _grid(rows: Sequence[JsonObject]) -> list[list[JsonValue]]:
    """A column for each field of any row."""
    flat = [{name: value for name, (_, value) in spread(row).items()} for row in rows]
    names = list(dict.fromkeys(["item", *(name for row in flat for name in row)]))
    return [list(names), *([row.get(name) for name in names] for row in flat)]


def _sources(stored: Mapping[str, Rows]) -> Iterator[JsonObject]:
    for item, rows in stored.items():
        for artifact, values in rows.values.items():
            for value in values:
                source = value.source.model_dump(mode="json", exclude={"box", "written"}) if value.source else {}
                yield {
                    "item": item,
                    "artifact": artifact,
                    **value.model_dump(include={"pointer", "value", "by"}),
                    **source,
                }


def spread(row: JsonObject) -> dict[str, tuple[tuple[str, ...], JsonValue]]:
    """Nested objects spread out as `supplier.name`. With each value, the names that lead to it."""
    flat: dict[str, tuple[tuple[str, ...], JsonValue]] = {}
    for name, value in row.items():
        inner = spread(value) if isinstance(value, dict) else {}
        fields = {f"{name}.{key}": ((name, *path), item) for key, (path, item) in inner.items()}
        for key, found in (fields or {name: ((name,), value)}).items():
            while key in flat:
                key += "_"
            flat[key] = found
    return flat


def _cell(value: JsonValue) -> str:
    """A text that a spreadsheet would run as a formula gets an apostrophe before it. Numbers stay numbers."""
    text = csvtext.cell_text(value)
    if isinstance(value, int | float) or _NUMBER.fullmatch(text):
        return text
    text = _AFTER_A_DELIMITER.sub(r"\g<0>'", text)
    return f"'{text}" if _FORMULA.match(text) else text
