"""How each item of a batch ended, and the rows that it adds to the collected file."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from pydantic import JsonValue

from sklo import jsontext
from sklo.batches.records import WATCH_ITEM, WATCH_WAITING, BatchPlan, Ended, ItemResult, Rows
from sklo.contracts import formats
from sklo.history.events import AssertionsChecked
from sklo.record import JsonObject
from sklo.store import Store
from sklo.text import clip
from sklo.trace.projection import Trace
from sklo.trace.report import ending, report
from sklo.trace.sweeps import SweepReader, Swept

if TYPE_CHECKING:
    from temporalio.client import Client


def batch_reader(client: "Client", batch_id: str) -> SweepReader[Ended]:
    return SweepReader(
        client, batch_id, dict.fromkeys((WATCH_ITEM.name, WATCH_WAITING.name), Ended.model_validate_json)
    )


def results_by_item(plan: BatchPlan, swept: Swept[Ended]) -> dict[int, ItemResult]:
    return plan.kept | {result.item: result for ended in swept.results for result in ended.results}


def result_of(item: int, trace: Trace, store: Store, plan: BatchPlan | None = None) -> ItemResult | None:
    """None while the run is open. With the batch's plan, a completed run's rows are put into the store."""
    if not (end := ending(trace)):
        return None
    run = report(trace, store)
    rows = tuple(_rows(plan.items[item], trace, store)) if plan and end.status == "completed" else ()
    return ItemResult(
        item=item,
        run=trace.id,
        status=end.status,
        error=end.error.code if end.error else None,
        message=clip(end.error.message, 400) if end.error else None,
        tokens=run.metrics.total_tokens,
        seconds=run.seconds,
        rows=store.save(Rows(run=trace.id, rows=rows)) if rows else None,
    )


def _rows(item: str, trace: Trace, store: Store) -> Iterator[JsonObject]:
    """From the artifacts as they were checked, whatever has since become of the files."""
    assert trace.prepared
    checks = (event for event in trace.events if isinstance(event, AssertionsChecked))
    texts = {artifact.path: artifact.text for event in checks for artifact in event.artifacts}
    for path, stored in texts.items():
        contract = trace.prepared.config.artifact(path).contract
        text = store.get(stored).decode() if stored else None
        value: JsonValue = {"text": text}
        if text is not None and formats.format_of(path, contract is not None):
            with suppress(ValueError):  # Masking a credential can break a file's syntax.
                schema = jsontext.parse(trace.prepared.schemas[contract]) if contract else None
                value = formats.parse(path, text, schema)
        source: JsonObject = {"item": item, "artifact": path} if len(texts) > 1 else {"item": item}
        for row in value if isinstance(value, list) else [value]:
            yield _joined(source, row if isinstance(row, dict) else {"value": row})


def _joined(first: JsonObject, second: JsonObject) -> JsonObject:
    """All fields of both. One whose name is taken gets a `_` after it."""
    row = dict(first)
    for name, value in second.items():
        while name in row:
            name += "_"
        row[name] = value
    return row
