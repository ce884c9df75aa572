"""One batch's results table. It is sorted and filtered here, so that the page holds only what it shows."""

from collections import Counter
from collections.abc import Mapping, Sequence

from sklo.batches.records import BatchPlan, ItemResult, Rows
from sklo.batches.rows import Cell, Row, rows_of
from sklo.board.queue import Waiting
from sklo.board.view import Json
from sklo.contracts.csvtext import cell_text
from sklo.record import Ref
from sklo.store import Store
from sklo.text import clip

PAGE_ROWS = 100
_CELL_CHARS = 300
_MOST_IN_A_CELL = 200


class Results:
    """Keep it, and each item's rows are read from the store once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: dict[Ref, list[Row]] = {}

    def rows(self, plan: BatchPlan, results: Mapping[int, ItemResult], waiting: Sequence[Waiting]) -> list[Row]:
        """In the order of the items. One that is in review again shows as it is there."""
        asking, rows = {one.review.run: one for one in waiting}, []
        for number, item in enumerate(plan.items):
            result = results.get(number)
            if asking and (one := asking.get(result.run if result else plan.run_of(number))):
                rows += rows_of(item, one.rows, one.review.doubts)
            elif result and result.status == "completed" and result.rows:
                rows += self._stored(item, result.rows)
        return rows

    def _stored(self, item: str, ref: Ref) -> list[Row]:
        if ref not in self._read:
            self._read[ref] = rows_of(item, self._store.load(Rows, ref))
        return self._read[ref]


def table_page(rows: Sequence[Row], query: Mapping[str, str]) -> Json:
    """`text` and `mark` choose rows, `sort` names a column, with `down` from the greatest, and `page` counts from 0."""
    words, mark = query.get("text", "").casefold().split(), query.get("mark")
    found = [row for row in rows if _holds(row, words)] if words else rows
    marked = [(row, _marks(row)) for row in found]
    chosen = [row for row, marks in marked if not mark or mark in marks]
    if column := query.get("sort"):
        chosen = _sorted(chosen, column, down=bool(query.get("down")))
    asked, last = query.get("page", "")[:9], max(len(chosen) - 1, 0) // PAGE_ROWS
    number = min(int(asked) if asked.isdecimal() else 0, last)
    return {
        "columns": list(dict.fromkeys(name for row in rows for name in row.cells)),
        "totals": {"": len(found), **Counter(one for _, marks in marked for one in marks)},
        "chosen": len(chosen),
        "page": number,
        "first": number * PAGE_ROWS,
        "rows": [
            {"run": row.run, "cells": {name: _shown(cell) for name, cell in row.cells.items()}}
            for row in chosen[number * PAGE_ROWS : (number + 1) * PAGE_ROWS]
        ],
    }


def _holds(row: Row, words: Sequence[str]) -> bool:
    text = " ".join(cell_text(cell.value) for cell in row.cells.values()).casefold()
    return all(word in text for word in words)


def _marks(row: Row) -> set[str]:
    """A row is sure only if all of its values are."""
    marks: set[str] = {mark for cell in row.cells.values() if (mark := cell.mark)}
    return marks - {"sure"} or marks


def _sorted(rows: Sequence[Row], column: str, *, down: bool) -> list[Row]:
    """Numbers by size and before texts, and empty cells last either way."""

    def key(row: Row) -> tuple[bool, float, str]:
        value = row.cells[column].value
        return (False, value, "") if isinstance(value, int | float) else (True, 0, cell_text(value).casefold())

    def is_filled(row: Row) -> bool:
        return column in row.cells and row.cells[column].value is not None

    return [*sorted(filter(is_filled, rows), key=key, reverse=down), *(row for row in rows if not is_filled(row))]


def _shown(cell: Cell) -> Json:
    return {
        "text": clip(cell_text(cell.value), _CELL_CHARS),
        "mark": cell.mark,
        "values": [{"artifact": cell.artifact, **one.model_dump(mode="json")} for one in cell.values[:_MOST_IN_A_CELL]],
        "doubts": [doubt.model_dump(mode="json") for doubt in cell.doubts],
    }
