"""How each item of a batch ended, and the rows that it adds to the collected file."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from pydantic import JsonValue

from sklo import jsontext
from sklo.batches.records import WATCH_ITEM, WATCH_WAITING, BatchPlan, Ended, ItemResult, Rows
from sklo.contracts import formats
from sklo.history.events import AssertionsChecked, ReviewRequested
from sklo.record import JsonObject
from sklo.review.amending import amended
from sklo.store import Store
from sklo.text import clip
from sklo.trace.projection import Trace
from sklo.trace.report import Report, ending, report
from sklo.trace.sweeps import SweepReader, Swept

if TYPE_CHECKING:
    from temporalio.client import Client


def batch_reader(client: "Client", batch_id: str) -> SweepReader[Ended]:
    return SweepReader(
        client, batch_id, dict.fromkeys((WATCH_ITEM.name, WATCH_WAITING.name), Ended.model_validate_json)
    )


def results_in(swept: Swept[Ended]) -> dict[int, ItemResult]:
    """What history still holds. A batch of format 2 has its results nowhere else."""
    return {result.item: result for ended in swept.results for result in ended.results}


def result_of(item: int, trace: Trace, store: Store, plan: BatchPlan | None = None) -> ItemResult | None:
    """None while the run is open. With the batch's plan, a completed run's rows are put into the store."""
    if not (end := ending(trace)):
        return None
    run = report(trace, store)
    checks = (event for event in trace.events if isinstance(event, AssertionsChecked))
    texts = {artifact.path: artifact.text for event in checks for artifact in event.artifacts}
    rows = None
    if plan and end.status == "completed":  # As they were checked, whatever has since become of the files.
        checked = {path: store.get(text).decode() if text else None for path, text in texts.items()}
        rows = _rows(plan.items[item], checked, trace, run)
    return ItemResult(
        item=item,
        run=trace.id,
        status=end.status,
        error=end.error.code if end.error else None,
        message=clip(end.error.message, 400) if end.error else None,
        tokens=run.metrics.total_tokens,
        seconds=run.seconds,
        rows=store.save(rows) if rows and rows.lines else None,
        unseen=sum(value.by != "person" for artifact in run.artifacts for value in artifact.values),
        given=len(trace.reviewed),
        changed=sum(answer.changes for answer in trace.audited) if trace.audited else None,
    )


def rows_in_review(trace: Trace, store: Store) -> Rows:
    """Those of an item's files as it last put them before a person, with the answers so far, and no item's name."""
    asked = next((event for event in reversed(trace.events) if isinstance(event, ReviewRequested)), None)
    texts: dict[str, str | None] = {}
    for file in asked.files if asked else ():
        path = file.artifact.path
        texts[path] = store.text(file.content) if file.content else None
        with suppress(ValueError):
            texts[path] = (text := texts[path]) and amended(path, text, _schema(trace, path), trace.reviewed)
    return _rows("", texts, trace, report(trace, store))


def _rows(item: str, texts: Mapping[str, str | None], trace: Trace, run: Report) -> Rows:
    lines, addresses = [], []
    for path, text in texts.items():
        schema = _schema(trace, path)
        value: JsonValue = text
        name = "text"
        if text is not None and formats.format_of(path, schema is not None):
            with suppress(ValueError), jsontext.digits_kept():  # Masking a credential can break a file's syntax.
                value, name = formats.parse(path, text, schema), "value"
        first = {"item": item, "artifact": path} if len(texts) > 1 or len(run.artifacts) > 1 else {"item": item}
        records = {f"/{n}": row for n, row in enumerate(value)} if isinstance(value, list) else {"": value}
        for pointer, row in records.items():
            fields: JsonObject = row if isinstance(row, dict) else {name: row}
            places = {key: f"{path}#{pointer}{jsontext.pointer([key] if fields is row else [])}" for key in fields}
            lines.append(jsontext.exact(_joined(first, fields)))
            addresses.append({key: str(at) for key, at in _joined(first, places).items() if key not in first})
    values = {artifact.path: artifact.values for artifact in run.artifacts if artifact.values}
    return Rows(run=trace.id, lines=tuple(lines), values=values, addresses=tuple(addresses))


def _schema(trace: Trace, path: str) -> JsonValue:
    assert trace.prepared
    contract = trace.prepared.config.artifact(path).contract
    return jsontext.parse(trace.prepared.schemas[contract]) if contract else None


def _joined(first: Mapping[str, str], second: Mapping[str, JsonValue]) -> JsonObject:
    """All fields of both. One whose name is taken gets a `_` after it."""
    row: JsonObject = dict(first)
    for name, value in second.items():
        while name in row:
            name += "_"
        row[name] = value
    return row
