"""The activities by name and type: what the workflow calls, the worker binds and the trace reads."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sklo.history import inquiries, review
from sklo.history.calls import Preview, ToolRequest, ToolResult
from sklo.history.checkpoints import Checkpoint, CheckpointRequest, Finished, FinishRequest
from sklo.history.checks import Assertions, AssertRequest, ExhibitRequest, Exhibits, Recheck
from sklo.history.inspection import Inspection, InspectRequest
from sklo.history.notifications import Delivered, Delivery, Notified, NotifyRequest
from sklo.history.rounds import Compaction, CompactRequest, ModelRequest, ModelResult
from sklo.history.setup import PrepareRequest, PrepareResult, Survey, SurveyRequest
from sklo.record import Record

Request = TypeVar("Request", bound=Record)
Result = TypeVar("Result", bound=Record)


@dataclass(frozen=True)
class Operation(Generic[Request, Result]):
    name: str
    request: type[Request]
    result: type[Result]
    is_safe_point: bool = False
    """Whether an upgrade can resume a run at it. Its second argument is then what has changed in the run's state."""


BY_NAME: dict[str, Operation[Any, Any]] = {}


def _operation(
    name: str, request: type[Request], result: type[Result], *, is_safe_point: bool = True
) -> Operation[Request, Result]:
    BY_NAME[name] = operation = Operation(name, request, result, is_safe_point)
    return operation


PREPARE = _operation("prepare", PrepareRequest, PrepareResult)
SURVEY = _operation("survey", SurveyRequest, Survey)
CALL_MODEL = _operation("call_model", ModelRequest, ModelResult)
COMPACT = _operation("compact", CompactRequest, Compaction)
CALL_TOOL = _operation("call_tool", ToolRequest, ToolResult)
PREVIEW = _operation("preview", ToolRequest, Preview)
ASSERT = _operation("check_assertions", AssertRequest, Assertions)
LAY_OUT = _operation("lay_out_exhibits", ExhibitRequest, Exhibits)
RECHECK = _operation("recheck_hashes", Recheck, Assertions)
DRAFT = _operation("draft", inquiries.DraftRequest, inquiries.Drafted)
READ_GOAL = _operation("read_goal", inquiries.Inquiry, inquiries.GoalRead)
JUDGE = _operation("judge", inquiries.JudgeRequest, inquiries.Judged)
TAKE_REVIEW = _operation("take_review", review.ReviewRequest, review.Taken)
AMEND = _operation("amend", review.ReviewRequest, review.Amended)
FIND_SOURCES = _operation("find_sources", review.ReviewRequest, review.Sourced)
BASELINE = _operation("baseline", CheckpointRequest, Checkpoint)
CHECKPOINT = _operation("checkpoint", CheckpointRequest, Checkpoint)
FINISH = _operation("finish", FinishRequest, Finished, is_safe_point=False)
NOTIFY = _operation("notify", NotifyRequest, Notified, is_safe_point=False)
DELIVER = _operation("deliver", Delivery, Delivered, is_safe_point=False)
INSPECT = _operation("inspect", InspectRequest, Inspection, is_safe_point=False)
