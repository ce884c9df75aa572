"""The events of a run's trace.

The workflow writes its own decisions to history as *notes*. The other events are read off activities and signals.
"""

import re
from collections.abc import Collection
from typing import Annotated, Literal

from pydantic import Field

from sklo.config import RESERVED_SIGNALS, RunConfig, Step
from sklo.history.calls import ToolOutcome
from sklo.history.checks import ArtifactReport
from sklo.history.grounding import Judgement, Violation
from sklo.history.messages import ToolCall
from sklo.history.protocol import Action, Issue, Plan
from sklo.history.review import Doubt, Review, Reviewable, Reviewed
from sklo.history.rounds import Fault, ModelResult, Position
from sklo.history.setup import Origin
from sklo.record import Actor, Body, Failure, JsonObject, Record, Ref, RoleName
from sklo.text import one_line


class Event(Record):
    type: str
    seq: int | None = None
    time: str | None = None
    role: RoleName | None = None
    turn: int | None = None
    round: int | None = None


class RunCreated(Event):
    type: Literal["run.created"] = "run.created"
    config: JsonObject
    version: str | None = None
    contracts: dict[str, str] = Field(default_factory=dict)
    plugins: dict[str, str] = Field(default_factory=dict)
    tools: Body | None = None
    inputs: tuple[str, ...] = ()
    sandboxed: bool | None = None
    setup: Ref | None = None
    warnings: tuple[str, ...] = ()
    forked_from: Origin | None = None


class RunRetried(Event):
    type: Literal["run.retried"] = "run.retried"
    reason: Literal["retry", "correction", "audit"] = "retry"


class RunHandedOver(Event):
    type: Literal["run.handed_over"] = "run.handed_over"
    version: str
    """Of the Sklo that took the run over."""


class PlanCreated(Event):
    type: Literal["plan.created"] = "plan.created"
    steps: tuple[Step, ...]
    inputs: tuple[str, ...] = ()
    artifacts: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()
    contracts: dict[str, str] = Field(default_factory=dict)
    """By artifact."""
    by: Literal["config", "model", "runtime"]
    done: int = 0
    """How many steps a fork inherits as finished."""

    @classmethod
    def of(cls, plan: Plan, goal: str, contracts: Collection[str], inputs: tuple[str, ...]) -> "PlanCreated":
        """A planner's signal or contract counts only if it stands in the goal."""
        named = [name for name in plan.signals if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", goal)]
        return cls(
            steps=plan.steps,
            inputs=inputs,
            artifacts=tuple(file.path for file in plan.artifacts),
            signals=tuple(dict.fromkeys(name for name in named if name.strip() and name not in RESERVED_SIGNALS)),
            contracts={
                file.path: file.contract for file in plan.artifacts if file.contract and file.contract in contracts
            },
            by="model",
        )


class TurnStarted(Event):
    type: Literal["turn.started"] = "turn.started"
    step: int
    """From 1."""
    step_text: str
    repair: bool = False


class TurnFinished(Event):
    type: Literal["turn.finished"] = "turn.finished"
    action: Action
    summary: str
    signal: str | None = None
    artifacts: tuple[str, ...] = ()
    by: Actor = "model"


class StepFinished(Event):
    type: Literal["step.finished"] = "step.finished"
    step: int
    step_text: str


class GuidanceStarted(Event):
    type: Literal["guidance.started"] = "guidance.started"
    reason: str


class GuidanceDecided(Event):
    """A choice that the runtime made while it drafted an artifact."""

    type: Literal["guidance.decided"] = "guidance.decided"
    path: str
    pointer: str = ""
    answers: tuple[str, ...] = ()
    chosen: str | None = None
    how: str


class ProviderRequest(Event):
    type: Literal["provider.request"] = "provider.request"
    attempt: int
    model: str | None = None
    url: str | None = None
    request: Ref | None = None
    aside: bool = False
    """Whether it stands outside the role's transcript, under a system prompt of its own."""
    has_schema: bool = False


class ProviderResponse(Event):
    type: Literal["provider.response"] = "provider.response"
    attempt: int
    model: str | None = None
    status: int | None = None
    response: Ref | None = None
    redacted: bool = False
    text: Body | None = None
    reasoning: Body | None = None
    finish_reason: str | None = None
    normalised: tuple[str, ...] = ()
    fault: Fault | None = None
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    ttft_seconds: float | None = None
    generation_seconds: float | None = None

    @classmethod
    def of(cls, result: ModelResult, attempt: int, model: str | None) -> "ProviderResponse":
        shared = {name: value for name, value in result if name in cls.model_fields and value is not None}
        return cls(attempt=attempt, model=model, **shared, **dict(result.usage))


class ProviderWaiting(Event):
    type: Literal["provider.waiting"] = "provider.waiting"
    reason: str
    attempt: int
    seconds: float


class ReplyRejected(Event):
    type: Literal["reply.rejected"] = "reply.rejected"
    problem: str


class ToolCalled(Event):
    type: Literal["model.tool_call", "runtime.tool_call"]
    call_id: str
    name: str
    raw_arguments: Body | None = None
    arguments: Body | None = None
    normalised: tuple[str, ...] = ()
    problem: str | None = None

    @classmethod
    def of(cls, call: ToolCall) -> "ToolCalled":
        return cls(
            type="model.tool_call" if call.by == "model" else "runtime.tool_call",
            call_id=call.id,
            name=call.name,
            raw_arguments=call.raw_arguments or call.arguments,
            arguments=call.arguments,
            normalised=call.normalised or (),
            problem=call.problem,
        )


class ToolReturned(Event):
    type: Literal["tool.result"] = "tool.result"
    call_id: str
    name: str
    ok: bool
    output: Body
    seconds: float
    by: Actor
    written: tuple[str, ...] = ()
    images: tuple[Ref, ...] = ()
    edits: Ref | None = None

    @classmethod
    def of(cls, call: ToolCall, outcome: ToolOutcome) -> "ToolReturned":
        shared = {name: value for name, value in outcome if name in cls.model_fields and value is not None}
        return cls(call_id=call.id, name=call.name, by=call.by, **shared)


class AssertionsChecked(Event):
    type: Literal["assertions.checked"] = "assertions.checked"
    artifacts: tuple[ArtifactReport, ...]
    violations: tuple[Violation, ...]
    total: int
    all_violations: Ref | None = None
    skipped: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """By artifact, the assertions that were due and could not run."""


class VerdictGiven(Event):
    type: Literal["validator.verdict"] = "validator.verdict"
    verdict: Literal["pass", "fail", "unavailable"]
    issues: tuple[Issue, ...] = ()
    advisory: bool = False
    parts: int = 1
    narrow: bool = False
    """Whether it was asked about each statement, in place of one question about the whole."""
    judged: tuple[Judgement, ...] = ()
    """Of the statements in the last checks, if it was asked about each."""


class ClaimRefused(Event):
    type: Literal["claim.refused"] = "claim.refused"
    action: Action
    by: Actor
    """Who made the claim."""


class RepairRequested(Event):
    type: Literal["repair.requested"] = "repair.requested"
    message: str


class MemorySaved(Event):
    type: Literal["memory.saved"] = "memory.saved"
    memory: dict[str, str]


class ContextCompacted(Event):
    type: Literal["context.compacted"] = "context.compacted"
    tokens_before: int
    tokens_after: int
    messages_before: int
    messages_after: int


class CheckpointSaved(Event):
    type: Literal["checkpoint.saved"] = "checkpoint.saved"
    snapshot: Ref
    files: int
    left_out: int


class HeldCall(Record):
    call_id: str
    tool: str
    arguments: Body
    diff: Body | None = None


class SignalAwaited(Event):
    type: Literal["signal.awaited"] = "signal.awaited"
    name: str
    summary: str
    held_call: HeldCall | None = None


class SignalReceived(Event):
    type: Literal["signal.received"] = "signal.received"
    name: str
    kind: Literal["signal", "approval", "say", "review", "unclear"]
    """An unclear one is neither a yes nor a no, and decides nothing."""
    granted: bool | None = None
    call_id: str | None = None
    sender: str | None = None
    message: str | None = None
    review: Review | None = None
    too_late: bool = False
    """Whether the signal or the call had been answered already. The first answer stands."""
    during: Position | None = None
    """The round whose request had already gone out."""


class ApprovalRequested(Event):
    type: Literal["approval.requested"] = "approval.requested"
    call_id: str
    """The call's id. If the call was first held with another diff, a dot and this diff's fingerprint follow."""
    tool: str
    arguments: Body
    diff: Body | None = None
    reason: str


class ApprovalDecided(Event):
    type: Literal["approval.decided"] = "approval.decided"
    call_id: str
    approved: bool
    sender: str | None = None
    message: str | None = None


class ReviewRequested(Event):
    type: Literal["review.requested"] = "review.requested"
    doubts: tuple[Doubt, ...]
    files: tuple[Reviewable, ...]


class ReviewTaken(Event):
    type: Literal["review.taken"] = "review.taken"
    answers: tuple[Reviewed, ...]
    sender: str | None = None


class Warned(Event):
    type: Literal["run.warning"] = "run.warning"
    message: str


class PassedArtifact(Record):
    path: str
    sha256: str | None = None
    size: int | None = None


class RunFinished(Event):
    type: Literal["run.finished"] = "run.finished"
    status: Literal["completed", "failed", "cancelled"]
    error: Failure | None = None
    answer: Body | None = None
    checked_by: tuple[Literal["assertions", "checks", "validator"], ...] = ()
    assurance: str | None = None
    """A sentence that says which checks stand behind the result."""
    summary: str | None = None
    artifacts: tuple[PassedArtifact, ...] = ()
    """With `summary`, what a parent workflow gets of a completed run."""
    edits: Ref | None = None
    """What a call that was cut short had done to the workspace."""


Note = Annotated[
    PlanCreated
    | TurnStarted
    | TurnFinished
    | StepFinished
    | GuidanceStarted
    | GuidanceDecided
    | ProviderWaiting
    | ReplyRejected
    | VerdictGiven
    | ClaimRefused
    | RepairRequested
    | MemorySaved
    | SignalAwaited
    | ApprovalRequested
    | ApprovalDecided
    | ReviewRequested
    | ReviewTaken
    | RunHandedOver
    | Warned
    | RunFinished,
    Field(discriminator="type"),
]


IN_REVIEW = "a review of its doubts"
"""What a headline waits for while its run is in review."""


class Headline(Record):
    """A run in one line. It is kept in the workflow's memo, so that listing runs reads no history."""

    goal: str
    work_dir: str
    models: tuple[str, ...] = ()
    scripted: bool = False
    started: str | None = None
    waiting_for: str | None = None
    error: str | None = None
    tokens: int | None = None
    batch: str | None = None

    @classmethod
    def of(cls, config: object) -> "Headline":
        """From a workflow's input, which need not be a valid config."""
        try:
            run = RunConfig.model_validate(config)
        except ValueError:
            return cls(goal="", work_dir="")
        models = dict.fromkeys(filter(None, (run.roles[role].model for role in run.active_roles if role != "expert")))
        goal = one_line(run.goal, 300)
        return cls(goal=goal, work_dir=run.work_dir, models=tuple(models), scripted=run.scripted, batch=run.batch)
