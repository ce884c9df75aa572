"""A run's state, and its two ways to the outside: activities, and notes in history."""

import asyncio
from contextvars import ContextVar
from datetime import timedelta
from typing import Any, cast, get_args

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError

from sklo.config import Artifact, RunConfig, Step
from sklo.errors import ErrorCode, RunError
from sklo.history.events import (
    IN_REVIEW,
    ApprovalRequested,
    Headline,
    Note,
    ReviewRequested,
    RunFinished,
    SignalAwaited,
)
from sklo.history.messages import ToolCall
from sklo.history.operations import FINISH, NOTIFY, Operation, Request, Result
from sklo.history.rounds import ModelRequest, ModelResult, Position
from sklo.history.setup import Prepared, Resume
from sklo.history.state import Conversation, Decision, RunState
from sklo.record import RoleName
from sklo.text import one_line
from sklo.upgrades.differences import Change, difference
from sklo.upgrades.records import SAFE_POINT, BegunCall, Replied

_HEARTBEAT = timedelta(seconds=4)
"""How long a call that died with its worker holds up the run."""
_NO_LIMIT = timedelta(days=30)
"""Activities keep their own time limits, from the run's config."""
_AGAIN_AFTER_A_CRASH = RetryPolicy(timedelta(seconds=0.2), maximum_interval=timedelta(seconds=2), maximum_attempts=50)
_ONCE = RetryPolicy(maximum_attempts=1)
_EVEN_IF_CANCELLED = (FINISH, NOTIFY)
_HISTORY_BYTES = 4_000_000

current_run: ContextVar["Runtime"] = ContextVar("run")
"""Set in an AgentRun, whose activities are its safe points."""


class Interrupted(Exception):
    """An activity that is tried only once lost its worker."""


def heed_cancel() -> None:
    """A cancelled activity may still finish. Its result is kept, and the run stops before whatever comes next."""
    if workflow.cancellation_reason() is not None:
        raise asyncio.CancelledError


async def perform(
    operation: Operation[Request, Result], request: Request, summary: str, *, once: bool = False
) -> Result:
    """Runs an activity, and turns its failure into a RunError. `activities/registry.py` names its function.

    With `once`, Temporal doesn't retry it, and a lost worker raises Interrupted for the caller to try again.
    """
    if operation not in _EVEN_IF_CANCELLED:
        heed_cancel()
    try:
        result: Result = await workflow.execute_activity(
            operation.name,
            args=[request, current_run.get().state_changes()] if operation.is_safe_point else [request],
            result_type=operation.result,
            summary=one_line(summary, 120),
            start_to_close_timeout=_NO_LIMIT,
            heartbeat_timeout=_HEARTBEAT,
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
            retry_policy=_ONCE if once else _AGAIN_AFTER_A_CRASH,
        )
    except ActivityError as error:
        cause = error.cause
        if operation not in _EVEN_IF_CANCELLED:
            heed_cancel()
        if isinstance(cause, ApplicationError) and cause.type in get_args(ErrorCode):
            raise RunError(cast(ErrorCode, cause.type), cause.message) from None
        if once:
            raise Interrupted from None
        raise RunError("internal_error", f"{operation.name} kept failing: {cause}. See the worker's log.") from None
    return result


class Runtime:
    """The `run` of workflow code. Only its `state` and `prepared` are carried on by continue-as-new, with the input."""

    def __init__(self, given: Any, resume: Resume | None) -> None:
        self.given, self.resume = given, resume
        """`given` is the config as it was sent, unchecked. `config` is the frozen one."""
        self.state = resume.state if resume else RunState()
        self.frozen: Prepared | None = resume.prepared if resume else None
        self.held_call: str | None = None
        """The id of the call that waits for approval. `decision` is the answer to it."""
        self.decision: Decision | None = None
        self.begun: dict[tuple[int, str], BegunCall] = {}
        """Calls that were handed over, by turn and id."""
        self.replied: Replied | None = None
        """The reply that was handed over."""
        self._headline: Headline | None = None
        self._recorded: dict[str, Any] = {}

    @property
    def prepared(self) -> Prepared:
        assert self.frozen, "the run has not been prepared"
        return self.frozen

    @property
    def config(self) -> RunConfig:
        return self.prepared.config

    @property
    def step(self) -> Step:
        return self.state.steps[self.state.step]

    @property
    def on_last_step(self) -> bool:
        return self.state.step == len(self.state.steps) - 1

    @property
    def inputs(self) -> list[str]:
        return [*self.prepared.inputs, *self.state.inputs]

    @property
    def has_evidence(self) -> bool:
        return bool(self.inputs or self.config.library)

    @property
    def gates(self) -> list[str]:
        """The names of the required signals."""
        return [*self.config.required_signals, *self.state.gates]

    @property
    def blocking_gates(self) -> list[str]:
        """The required signals that have not been granted."""
        granted = {name for name, decision in self.state.signals.items() if decision.granted}
        return [name for name in self.gates if name not in granted]

    @property
    def judges_statements(self) -> bool:
        """Whether the validator is small: by its server's word, or because as the worker it needed guidance."""
        worker, validator = self.config.roles.worker, self.config.roles.validator
        is_guided_model = self.state.guided and (validator.endpoint, validator.model) == (worker.endpoint, worker.model)
        is_small = "validator" in self.prepared.small or is_guided_model
        return self.config.judging == "statements" or (self.config.judging == "auto" and is_small)

    def artifact(self, path: str) -> Artifact:
        return self.config.artifact(path, self.state.contracts)

    def context_size(self, role: RoleName) -> int | None:
        return self.state.context_sizes.get(role, self.config.roles[role].context_size)

    def has_tools(self, role: RoleName) -> bool:
        return any(self.config.allows(role, tool.source, tool.changes) for tool in self.prepared.tools.values())

    def can_call(self, role: RoleName) -> bool:
        return self.has_tools(role) and role not in self.state.toolless

    def position(self, talk: Conversation, *, last: bool = False) -> Position:
        """Where a conversation's next round stands, or its last one."""
        return Position(role=talk.role, turn=self.state.turn, round=max(talk.round - 1, 0) if last else talk.round)

    def take_handed_over(self, call: ToolCall) -> BegunCall:
        """How far a call had come before a hand-over: nowhere, in a run that had none.

        The runtime's own calls are made anew, so they go by their content.
        """
        for (turn, call_id), begun in self.begun.items():
            same = call.id == call_id or (
                call.by == "runtime" and begun.call == call.model_copy(update={"id": call_id})
            )
            if same and turn == self.state.turn:
                return self.begun.pop((turn, call_id))
        return BegunCall(call=call)

    def take_handed_over_reply(self, request: ModelRequest) -> ModelResult | None:
        """The reply that came just before a hand-over, if this asks the same."""
        replied, self.replied = self.replied, None
        return replied.result if replied and replied.answers(request) else None

    def state_changes(self) -> list[Change]:
        """What has changed since the last safe point. The caller writes it to history, for a later version to read."""
        before, self._recorded = self._recorded, self.state.model_dump(mode="json", exclude_none=True)
        return difference(before, self._recorded)

    def note(self, event: Note) -> None:
        """Writes a decision to history. A memo is the one thing that a workflow can write there at no cost in time."""
        workflow.upsert_memo({"note": event})
        match event:
            case SignalAwaited():
                self.show(waiting_for=event.name)
            case ApprovalRequested():
                self.show(waiting_for=f"approval of {event.tool}")
            case ReviewRequested():
                self.show(waiting_for=IN_REVIEW)
            case RunFinished():
                self.show(error=event.error.code if event.error else None)

    def show(self, *, waiting_for: str | None = None, error: str | None = None) -> None:
        """Brings the run's line in `sklo list` up to date. A wait is a safe point too."""
        if waiting_for:
            workflow.upsert_memo({SAFE_POINT: self.state_changes()})
        config = self.frozen.config if self.frozen else self.given
        headline = Headline.of(config).model_copy(
            update={
                "started": self.state.started,
                "tokens": self.state.tokens,
                "waiting_for": waiting_for,
                "error": error,
            }
        )
        if headline != self._headline:
            self._headline = headline
            workflow.upsert_memo({"headline": headline})

    def renew_if_long(self) -> None:
        """Continues as new once history is long. Called only where nothing is in flight and no call is held."""
        heed_cancel()
        info = workflow.info()
        if (
            info.get_current_history_length() > self.config.limits.history_events
            or info.get_current_history_size() > _HISTORY_BYTES
            or info.is_continue_as_new_suggested()
        ):
            earlier = (*(self.resume.earlier if self.resume else ()), info.run_id)
            resume = Resume(reason="continued", state=self.state, prepared=self.prepared, earlier=earlier)
            self.show()
            workflow.continue_as_new(args=[self.given, resume], memo={"headline": self._headline})
