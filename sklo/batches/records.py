"""What a batch's workflow asks of its activities, and what they answer. History and the store hold these."""

import re
from pathlib import PurePosixPath
from typing import Literal

from pydantic import Field

from sklo.config import RunConfig
from sklo.evals.records import TrialRun
from sklo.history.events import RunFinished
from sklo.history.operations import Operation
from sklo.history.review import Reviewed, Value
from sklo.record import JsonObject, Record, Ref

BATCH_WORKFLOW = "Batch"


class ItemResult(Record):
    item: int
    run: str
    status: Literal["completed", "failed", "cancelled"]
    error: str | None = None
    """The run's error code."""
    message: str | None = None
    tokens: int | None = None
    seconds: float = 0
    rows: Ref | None = None
    """What its artifacts add to the collected file."""
    unseen: int = 0
    """How many of its values no person has seen."""
    given: int = 0
    """How many answers people have given to it."""
    changed: int | None = None
    """If it was audited, how many values the person changed."""

    @property
    def passed_unseen(self) -> bool:
        return self.status == "completed" and not self.given


class Rows(Record):
    run: str
    """Keeps the object to one batch, so that it can be deleted with it."""
    lines: tuple[str, ...] = ()
    """Each row as JSON text, so that a number keeps its digits."""
    rows: tuple[JsonObject, ...] = ()
    """In place of `lines`, in format 2."""
    values: dict[str, tuple[Value, ...]] = Field(default_factory=dict)
    """By artifact, with their sources."""
    addresses: tuple[dict[str, str], ...] = ()
    """For each line, where its fields stand in their artifact, as in out.json#/0/total."""


class BatchPlan(Record):
    """A batch, frozen in the store. Each retry has a plan of its own."""

    id: str
    each: str
    items: tuple[str, ...]
    config: RunConfig
    """With `{item}` and `{stem}` still to be filled in."""
    collect: str | None = None
    parallel: int = 1
    audit: int = 0
    """How many of the items that pass unseen a person is to check."""
    reviewed: dict[int, tuple[Reviewed, ...]] = Field(default_factory=dict)
    """What people answered in the earlier runs of the items that are run again."""
    kept: dict[int, ItemResult] = Field(default_factory=dict)
    """The items that an earlier attempt completed."""
    earlier: tuple[Ref, ...] = ()
    """The plans of the earlier attempts."""

    def run_id(self, item: int) -> str:
        name = re.sub(r"[^\w.-]+", "-", PurePosixPath(self.items[item]).stem)[:60]
        attempt = f"retry{len(self.earlier)}-" if self.earlier else ""
        return f"{self.id}-{attempt}{item + 1:0{len(str(len(self.items)))}}-{name}"

    def run_of(self, item: int) -> str:
        """The run whose result counts, which may be of an earlier attempt."""
        return self.kept[item].run if item in self.kept else self.run_id(item)

    def item_of(self, run: str) -> int | None:
        return next((item for item in range(len(self.items)) if self.run_of(item) == run), None)


class Progress(Record):
    """The workflow's input: all that one execution hands to the next."""

    plan: Ref
    left: tuple[tuple[int, int], ...]
    """The items that have yet to start, as ranges."""
    parallel: int = 1
    waiting: tuple[tuple[int, str], ...] = ()
    """The items that were left to wait for a person, each with its run."""
    done: int = 0
    failed: int = 0
    audit: bool = False
    """Whether an audit has yet to be drawn."""


class ItemsRequest(Record):
    plan: Ref
    items: tuple[int, ...] = ()


class Ended(Record):
    results: tuple[ItemResult, ...] = ()
    interrupted: bool = False
    """Whether the worker had to stop watching."""


class Drawn(Record):
    items: tuple[int, ...] = ()


class ItemEnded(Record):
    batch: str
    ending: RunFinished


class Collected(Record):
    rows: int | None = None
    """None if the batch collects nothing."""
    path: str | None = None
    """Where they are, which is not the file asked for if a person has edited that."""
    warning: str | None = None


SET_UP_ITEM = Operation("set_up_item", ItemsRequest, TrialRun)
WATCH_ITEM = Operation("watch_item", ItemsRequest, Ended)
WATCH_WAITING = Operation("watch_waiting", ItemsRequest, Ended)
DRAW_AUDIT = Operation("draw_audit", ItemsRequest, Drawn)
SET_UP_AUDIT = Operation("set_up_audit", ItemsRequest, TrialRun)
TABLE_ITEM = Operation("table_item", ItemEnded, Collected)
COLLECT = Operation("collect", ItemsRequest, Collected)
