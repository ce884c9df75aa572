"""What passes from an execution of an older format to the one that replaces it."""

from sklo.history.calls import ToolOutcome, ToolResult
from sklo.history.events import PlanCreated, SignalReceived
from sklo.history.messages import ToolCall
from sklo.history.operations import Operation
from sklo.history.rounds import ModelRequest, ModelResult
from sklo.history.setup import Resume
from sklo.history.state import Claim, Decision
from sklo.record import Record
from sklo.text import clip

SAFE_POINT = "state_changes"
"""The memo to which a run writes what has changed in its state, when it begins to wait."""


class BegunCall(Record):
    """How far the old execution had come with a call."""

    call: ToolCall
    cleared: bool = False
    """Whether it was past the gates and the approval."""
    refusal: str | None = None
    result: ToolResult | None = None
    """Set if it has run, and the state doesn't show that yet."""
    outcome: ToolOutcome | None = None
    """Set if it has run, and the state shows that."""


class Replied(Record):
    request: ModelRequest
    result: ModelResult

    def answers(self, request: ModelRequest) -> bool:
        """Whether a request asks the same, and this is the model's own reply and no fault of its server."""
        is_same = (request.transcript, request.system) == (self.request.transcript, self.request.system)
        return is_same and (not self.result.fault or self.result.fault.kind == "model")


class Handover(Record):
    """Where the old execution stood."""

    resume: Resume
    signals: tuple[SignalReceived, ...] = ()
    """Those that the state doesn't have yet."""
    replied: Replied | None = None
    """The model's last reply, which stands if the same is asked again."""
    begun: tuple[BegunCall, ...] = ()
    held_call: str | None = None
    decision: Decision | None = None
    """On the held call."""
    write: ToolCall | None = None
    """The runtime's own write, which is to be made before anything else."""
    claim: Claim | None = None
    """What ends the open turn, if the model has no more to say in it."""
    checkpoint_due: bool = False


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
