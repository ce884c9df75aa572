"""The format of a run's history, and what passes from an execution of an older format to the one that replaces it.

Workflow code runs only histories of its own format. An open run of an older one is *handed over*: Temporal resets it
to its first task, and the new execution begins by rebuilding the state that the old one had reached.
"""

import json
from collections.abc import Sequence

from temporalio.api.enums.v1 import WorkflowTaskFailedCause
from temporalio.api.history.v1 import HistoryEvent

from sklo.history.events import PlanCreated
from sklo.history.messages import ToolCall
from sklo.history.operations import Operation
from sklo.history.state import Claim, Decision
from sklo.history.work import Resume, ToolOutcome
from sklo.record import Record
from sklo.text import clip

FORMAT = 2
"""Raised by a release that changes what AgentRun does. `sklo.upgrades.rebuild` must then read the format before it."""
FORMAT_SINCE = (0, 2, 0)
"""The first version that writes this format."""
PATCH_PREFIX = "format-"
PATCH = f"{PATCH_PREFIX}{FORMAT}"
REASON = "Handed over to a newer version of Sklo"
"""What tells a hand-over from a person's own reset. Histories hold it, so it never changes."""


class BegunCall(Record):
    """How far the old execution had come with a call."""

    call: ToolCall
    cleared: bool = False
    """Whether it was past the gates and the approval."""
    refusal: str | None = None
    outcome: ToolOutcome | None = None


class Handover(Record):
    """Where the old execution stood."""

    resume: Resume
    begun: tuple[BegunCall, ...] = ()
    held_call: str | None = None
    decision: Decision | None = None
    """On the held call, if no worker has seen it."""
    write: ToolCall | None = None
    """The runtime's own write, which is to be made before anything else."""
    claim: Claim | None = None
    """What ends the open turn, if the model has no more to say in it."""
    checkpoint_due: bool = False
    cancelled: bool = False


class HandoverResult(Record):
    handover: Handover | None = None
    """None if the reset was a person's."""
    plan: PlanCreated | None = None
    """The planner's reply, if the old execution had not come to note it."""
    shared_signals: int = 0
    """How many signals both histories begin with. The state has them already."""


HAND_OVER = Operation("hand_over", Record, HandoverResult)


def failed_write(outcome: ToolOutcome) -> str:
    """What the worker is told of a write that the runtime made for it, since its transcript doesn't show the call."""
    return f"Writing a file failed. {clip(outcome.output.text, 2000)}"


def first_task(events: Sequence[HistoryEvent]) -> HistoryEvent | None:
    return next((event for event in events if event.HasField("workflow_task_completed_event_attributes")), None)


def is_older(events: Sequence[HistoryEvent]) -> bool:
    """Whether a run's history, or its first page, is of an older format. Until a worker has begun it, it has none."""
    details = [event.marker_recorded_event_attributes.details for event in events]
    patches = [json.loads(found["patch-data"].payloads[0].data)["id"] for found in details if "patch-data" in found]
    formats = [int(patch.removeprefix(PATCH_PREFIX)) for patch in patches if patch.startswith(PATCH_PREFIX)]
    return first_task(events) is not None and max(formats, default=1) < FORMAT


def is_hand_over(event: HistoryEvent) -> bool:
    """Whether this is the event at which a new execution parts from the old one's history."""
    failed = event.workflow_task_failed_event_attributes
    is_reset = failed.cause == WorkflowTaskFailedCause.WORKFLOW_TASK_FAILED_CAUSE_RESET_WORKFLOW
    return is_reset and failed.failure.message == REASON


def replaced(events: Sequence[HistoryEvent]) -> list[str]:
    """Temporal's ids of the executions that were handed over to this one, oldest first."""
    return [event.workflow_task_failed_event_attributes.base_run_id for event in events if is_hand_over(event)]


def shared(events: Sequence[HistoryEvent]) -> int:
    """How many events an execution begins with that are copies of the one that it replaced."""
    return max((number for number, event in enumerate(events) if is_hand_over(event)), default=0)
