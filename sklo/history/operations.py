"""The activities by name and type: what the workflow calls, the worker binds and the trace reads."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sklo.history import inquiries, work
from sklo.history.inspection import Inspection, InspectRequest
from sklo.history.notifications import Delivered, Delivery, Notified, NotifyRequest
from sklo.record import Record

Request = TypeVar("Request", bound=Record)
Result = TypeVar("Result", bound=Record)


@dataclass(frozen=True)
class Operation(Generic[Request, Result]):
    name: str
    request: type[Request]
    result: type[Result]


BY_NAME: dict[str, Operation[Any, Any]] = {}


def _operation(name: str, request: type[Request], result: type[Result]) -> Operation[Request, Result]:
    BY_NAME[name] = operation = Operation(name, request, result)
    return operation


PREPARE = _operation("prepare", work.PrepareRequest, work.PrepareResult)
SURVEY = _operation("survey", work.SurveyRequest, work.Survey)
CALL_MODEL = _operation("call_model", work.ModelRequest, work.ModelResult)
COMPACT = _operation("compact", work.CompactRequest, work.Compaction)
CALL_TOOL = _operation("call_tool", work.ToolRequest, work.ToolResult)
PREVIEW = _operation("preview", work.ToolRequest, work.Preview)
ASSERT = _operation("check_assertions", work.AssertRequest, work.Assertions)
LAY_OUT = _operation("lay_out_exhibits", work.ExhibitRequest, work.Exhibits)
RECHECK = _operation("recheck_hashes", work.Recheck, work.Assertions)
DRAFT = _operation("draft", inquiries.DraftRequest, inquiries.Drafted)
READ_GOAL = _operation("read_goal", inquiries.Inquiry, inquiries.GoalRead)
JUDGE = _operation("judge", inquiries.JudgeRequest, inquiries.Judged)
BASELINE = _operation("baseline", work.CheckpointRequest, work.Checkpoint)
CHECKPOINT = _operation("checkpoint", work.CheckpointRequest, work.Checkpoint)
FINISH = _operation("finish", work.FinishRequest, work.Finished)
NOTIFY = _operation("notify", NotifyRequest, Notified)
DELIVER = _operation("deliver", Delivery, Delivered)
INSPECT = _operation("inspect", InspectRequest, Inspection)
