"""What a batch's workflow asks of its activities, and what they answer. History and the store hold these."""

import re
from pathlib import PurePosixPath
from typing import Literal

from pydantic import Field

from sklo.config import RunConfig
from sklo.evals.records import TrialRun
from sklo.history.operations import Operation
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


class Rows(Record):
    run: str
    """Keeps the object to one batch, so that it can be deleted with it."""
    rows: tuple[JsonObject, ...]


class BatchPlan(Record):
    """A batch, frozen in the store. Each retry has a plan of its own."""

    id: str
    each: str
    items: tuple[str, ...]
    config: RunConfig
    """With `{item}` and `{stem}` still to be filled in."""
    collect: str | None = None
    parallel: int = 1
    kept: dict[int, ItemResult] = Field(default_factory=dict)
    """The items that an earlier attempt completed."""
    earlier: tuple[Ref, ...] = ()
    """The plans of the earlier attempts."""

    def run_id(self, item: int) -> str:
        name = re.sub(r"[^\w.-]+", "-", PurePosixPath(self.items[item]).stem)[:60]
        attempt = f"retry{len(self.earlier)}-" if self.earlier else ""
        return f"{self.id}-{attempt}{item + 1:0{len(str(len(self.items)))}}-{name}"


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


class ItemsRequest(Record):
    plan: Ref
    items: tuple[int, ...] = ()


class Ended(Record):
    results: tuple[ItemResult, ...] = ()
    interrupted: bool = False
    """Whether the worker had to stop watching."""


class Collected(Record):
    rows: int | None = None
    """None if the batch collects nothing."""


SET_UP_ITEM = Operation("set_up_item", ItemsRequest, TrialRun)
WATCH_ITEM = Operation("watch_item", ItemsRequest, Ended)
WATCH_WAITING = Operation("watch_waiting", ItemsRequest, Ended)
COLLECT = Operation("collect", ItemsRequest, Collected)
