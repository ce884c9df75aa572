"""Reads a sweep, which is an eval or a batch: a workflow that starts many runs and records how each ended."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, TypeVar

from temporalio.api.workflow.v1 import WorkflowExecutionInfo
from temporalio.service import RPCError, RPCStatusCode

if TYPE_CHECKING:
    from temporalio.client import Client

T = TypeVar("T")


@dataclass
class _Stretch(Generic[T]):
    """What one execution of the workflow has done."""

    length: int = 0
    previous: str = ""
    started: set[str] = field(default_factory=set)
    results: list[T] = field(default_factory=list)
    error: str | None = None
    continued: bool = False


@dataclass(frozen=True)
class Swept(Generic[T]):
    info: WorkflowExecutionInfo
    started: set[str]
    """The ids of the runs."""
    results: list[T]
    error: str | None


class SweepReader(Generic[T]):
    """Needs no worker. Only an execution that has grown is read again."""

    def __init__(self, client: "Client", sweep_id: str, parsers: Mapping[str, Callable[[bytes], T]]) -> None:
        """`parsers` reads the results of the activities that it names."""
        self._client, self._id, self._parsers = client, sweep_id, parsers
        self._stretches: dict[str, _Stretch[T]] = {}

    async def read(self) -> Swept[T]:
        described = await self._client.get_workflow_handle(self._id).describe()
        stretches = [await self._stretch(described.run_id, described.history_length)]
        while stretches[-1].previous:
            try:
                stretches.append(await self._stretch(stretches[-1].previous, None))
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
                break  # Temporal has expired it, and so all before it.
        return Swept(
            described.raw_info,
            {run for stretch in stretches for run in stretch.started},
            [result for stretch in stretches for result in stretch.results],
            stretches[0].error,
        )

    async def _stretch(self, execution: str, length: int | None) -> _Stretch[T]:
        """Read again only if history has grown to `length`. Without that, the execution has been continued."""
        known = self._stretches.get(execution)
        if known and (known.continued or (length is not None and known.length >= length)):
            return known
        stretch, scheduled = _Stretch[T](), {}
        async for event in self._client.get_workflow_handle(self._id, run_id=execution).fetch_history_events():
            stretch.length, kind = event.event_id, event.WhichOneof("attributes") or ""
            details = getattr(event, kind)
            match kind.removesuffix("_event_attributes"):
                case "workflow_execution_started":
                    stretch.previous = details.continued_execution_run_id
                case "child_workflow_execution_started":
                    stretch.started.add(details.workflow_execution.workflow_id)
                case "activity_task_scheduled" if details.activity_type.name in self._parsers:
                    scheduled[event.event_id] = self._parsers[details.activity_type.name]
                case "activity_task_completed" if details.scheduled_event_id in scheduled:
                    stretch.results.append(scheduled[details.scheduled_event_id](details.result.payloads[0].data))
                case "workflow_execution_failed":
                    stretch.error = details.failure.message
                case "workflow_execution_continued_as_new":
                    stretch.continued = True
        self._stretches[execution] = stretch
        return stretch
