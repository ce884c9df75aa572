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


PREPARE = Operation("prepare", work.PrepareRequest, work.PrepareResult)
SURVEY = Operation("survey", work.SurveyRequest, work.Survey)
CALL_MODEL = Operation("call_model", work.ModelRequest, work.ModelResult)
COMPACT = Operation("compact", work.CompactRequest, work.Compaction)
CALL_TOOL = Operation("call_tool", work.ToolRequest, work.ToolResult)
PREVIEW = Operation("preview", work.ToolRequest, work.Preview)
ASSERT = Operation("check_assertions", work.AssertRequest, work.Assertions)
LAY_OUT = Operation("lay_out_exhibits", work.ExhibitRequest, work.Exhibits)
RECHECK = Operation("recheck_hashes", work.Recheck, work.Assertions)
DRAFT = Operation("draft", inquiries.DraftRequest, inquiries.Drafted)
READ_GOAL = Operation("read_goal", inquiries.Inquiry, inquiries.GoalRead)
JUDGE = Operation("judge", inquiries.JudgeRequest, inquiries.Judged)
BASELINE = Operation("baseline", work.CheckpointRequest, work.Checkpoint)
CHECKPOINT = Operation("checkpoint", work.CheckpointRequest, work.Checkpoint)
FINISH = Operation("finish", work.FinishRequest, work.Finished)
NOTIFY = Operation("notify", NotifyRequest, Notified)
DELIVER = Operation("deliver", Delivery, Delivered)
INSPECT = Operation("inspect", InspectRequest, Inspection)

BY_NAME: dict[str, Operation[Any, Any]] = {
    operation.name: operation for operation in list(globals().values()) if isinstance(operation, Operation)
}
