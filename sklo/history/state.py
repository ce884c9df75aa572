"""All that a run knows between two of the worker's rounds. Continue-as-new, retry and fork each start from this."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from sklo.config import Step
from sklo.history.grounding import Violation
from sklo.history.messages import ToolCall, Transcript
from sklo.history.protocol import AgentTurn
from sklo.history.review import Review, Reviewed
from sklo.record import Actor, Body, Record, Ref, RoleName
from sklo.upgrades.formats import FORMAT
from sklo.upgrades.migrations import upgraded_state

FILES_REMEMBERED = 300


class Mutable(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Decision(Record):
    """A person's answer to a signal or to a held call."""

    granted: bool
    sender: str | None = None
    message: str | None = None


class Repeats(Mutable):
    """What the loop guards have counted, by fingerprint."""

    refusals: dict[str, int] = Field(default_factory=dict)
    invalid: dict[str, int] = Field(default_factory=dict)
    calls: dict[str, int] = Field(default_factory=dict)
    idle_turns: int = 0


class Conversation(Mutable):
    """One role's exchange with its model."""

    role: RoleName
    transcript: Transcript = Field(default_factory=Transcript)
    round: int = 0
    """The number of the next round in this turn."""
    rounds_used: int = 0
    """Those that count against the turn's budget. An inquiry's questions advance only `round`."""
    calls: list[ToolCall] = Field(default_factory=list)
    """The last reply's tool calls that have no result yet."""
    to_tell: str | None = None
    """What became of that reply's memory. It follows the calls' results, since no message may come before them."""
    correcting: bool = False
    """Whether the last reply was malformed, so that the next round, unless guided, has a schema in place of tools."""
    wrapping_up: bool = False
    """Whether the rounds have run out. One more is asked for, without tools."""
    warned: bool = False
    """Whether it has had its chance to save memory before the next compaction."""
    moves: str | None = None
    """The reply schema of the next round, if it is a guided one."""
    repeats: Repeats = Field(default_factory=Repeats)
    compacted: list[Ref] = Field(default_factory=list)
    """The heads that its transcript had before each compaction."""

    @property
    def heads(self) -> tuple[Ref, ...]:
        """Those that lead to all that was ever said, oldest first."""
        return (*self.compacted, *filter(None, [self.transcript.head]))


class StepRecord(Mutable):
    """What was really done in a step, for the validator."""

    summary: str = ""
    deeds: list[str] = Field(default_factory=list)
    """One line for each tool call, with its result."""
    omitted: int = 0


class Claim(Record):
    """A turn's reply, on which the runtime has yet to act."""

    reply: AgentTurn
    by: Actor = "model"
    answer: Body | None = None
    """The prose that ends a `sklo ask`."""


class Spent(Mutable):
    turns: int = 0
    repairs: int = 0


class Help(Mutable):
    """What guidance knows."""

    stall: str | None = None
    """How the last round got nowhere, which makes the next a guided one."""
    has_called: bool = False
    """Whether the model has made a call of its own, so that its transcript may hold evidence."""
    cannot_choose: bool = False
    """Whether it has failed to pick a legal move even under a schema."""
    answers: Ref | None = None
    drafted: list[str] = Field(default_factory=list)
    """The files that stand as guidance wrote them."""
    rewrites: dict[str, int] = Field(default_factory=dict)

    def keep(self, *paths: str) -> None:
        self.drafted = list(dict.fromkeys([*self.drafted, *paths]))

    def drop(self, *paths: str) -> None:
        self.drafted = [path for path in self.drafted if path not in paths]


class StandingRefusal(Record):
    """The validator's last refusal, which stands until the work changes."""

    work: str
    objections: tuple[Violation, ...]


class RunState(Mutable):
    format: int = FORMAT
    steps: list[Step] = Field(default_factory=list)
    """Empty until the run has its plan."""
    step: int = 0
    records: dict[int, StepRecord] = Field(default_factory=dict)
    turn: int = 0
    in_turn: bool = False
    claim: Claim | None = None
    worker: Conversation = Field(default_factory=lambda: Conversation(role="worker"))
    briefed_step: int | None = None
    """The step that the worker was last told of."""
    summary: str = ""
    memory: dict[str, str] = Field(default_factory=dict)

    owed: list[str] = Field(default_factory=list)
    """The paths of the artifacts: declared, planned or claimed."""
    written: list[str] = Field(default_factory=list)
    inputs: list[str] = Field(default_factory=list)
    """Only those that the plan or the goal added. `Runtime.inputs` has them all."""
    unread: list[str] = Field(default_factory=list)
    check_outputs: dict[str, str] = Field(default_factory=dict)
    """What each check command last printed, for the validator."""
    repair: str | None = None
    """What the worker is told of the last refusal, when its next turn begins."""
    objections: list[Violation] = Field(default_factory=list)
    """What the last refusal found, and guidance has yet to mend."""
    gates: list[str] = Field(default_factory=list)
    contracts: dict[str, str] = Field(default_factory=dict)
    """The plan adds these signals to the required ones, and these contracts to artifacts that have none."""
    acted: bool = False
    """Whether this turn has changed anything."""
    guided: bool = False
    """Whether guidance has ever helped."""
    help: Help = Field(default_factory=Help)
    toolless: list[RoleName] = Field(default_factory=list)
    """The roles whose model has no tool support, whatever tools the config gives them."""
    context_sizes: dict[RoleName, int] = Field(default_factory=dict)
    """Sizes that a server has since reported to be smaller than the configured ones."""

    values: dict[str, Body] = Field(default_factory=dict)
    """Each artifact's values, with their sources."""
    refusal: StandingRefusal | None = None
    sent_back: list[str] = Field(default_factory=list)
    """The artifacts that a small validator has had repaired. It gets one try at each, and then a person is asked."""
    reviews: list[Review] = Field(default_factory=list)
    """What people have sent, until it is held to the contract."""
    reviewed: list[Reviewed] = Field(default_factory=list)
    audited: bool = False
    """Whether its batch has drawn it for an audit, so that a person confirms every value."""
    reopened: bool = False
    """Whether it has ended before."""

    signals: dict[str, Decision] = Field(default_factory=dict)
    first_shown: tuple[str, str] | None = None
    """The id of the last call that was held for approval, and the fingerprint of the diff that it first had."""
    inbox: list[str] = Field(default_factory=list)
    """What the worker is told before its next round."""
    must_hear: bool = False
    """Whether the inbox holds a person's own words, which the run can't complete without passing on."""
    heard: list[str] = Field(default_factory=list)
    """The latest of what people said, which outlasts compaction."""

    spent: Spent = Field(default_factory=Spent)
    started: str | None = None
    tokens: int | None = None
    snapshot: Ref | None = None
    seen: Ref | None = None
    """Fingerprints of the files as the worker last saw them."""
    opened: dict[str, str] = Field(default_factory=dict)
    """Those of its later reads. The next changing call adds them to `seen`, so that a read stores nothing."""
    baseline: Ref | None = None
    """The workspace before the first turn, which a fork inherits."""


StoredState = Annotated[RunState, BeforeValidator(upgraded_state)]
"""A state in a stored record, which an older version may have written."""
