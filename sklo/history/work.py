"""What the workflow asks of activities, and what they answer. History holds these, so they are a stored format."""

from typing import Literal

from pydantic import Field

from sklo.config import Artifact, RunConfig, ToolSource
from sklo.config.mcp_config import McpServer
from sklo.history.grounding import Unsupported
from sklo.history.grounding import Violation as Violation
from sklo.history.messages import ToolCall, ToolSpec, Transcript
from sklo.history.plugins import Plugin
from sklo.history.state import RunState
from sklo.record import Body, JsonObject, Record, Ref, RoleName
from sklo.text import count


class Position(Record):
    role: RoleName
    turn: int
    round: int


class Setup(Record):
    """Everything that is frozen when a run is created. Activities find it in the store."""

    version: str
    config: RunConfig
    systems: dict[RoleName, str]
    inputs: tuple[str, ...]
    contracts: dict[str, JsonObject]
    tools: tuple[ToolSpec, ...]
    servers: dict[str, McpServer]
    sandboxed: bool
    plugins: tuple[Plugin, ...] = ()
    learnt_context: tuple[RoleName, ...] = ()
    output_limits: dict[RoleName, int] = Field(default_factory=dict)
    own_prompts: tuple[RoleName, ...] = ()
    """The roles whose prompt the user wrote."""

    def offered(self, role: RoleName) -> list[ToolSpec]:
        return [tool for tool in self.tools if self.config.allows(role, tool.source, tool.changes)]


Reach = Literal["files", "sandbox", "anything"]
"""What a call can touch: files that Sklo itself reads or writes for it, what the sandbox lets it, or anything."""


class ToolTraits(Record):
    source: ToolSource
    changes: bool
    reach: Reach | None = None
    """None in a run that was frozen before tools declared it."""


class Score(Record):
    """How a validator did on true statements and on as many with a planted error."""

    planted: int
    caught: int
    false_alarms: int

    @property
    def is_good(self) -> bool:
        return self.caught >= 0.85 * self.planted and self.false_alarms <= 0.1 * self.planted

    @property
    def summary(self) -> str:
        alarms = f"{count(self.false_alarms, 'false alarm')} in {self.planted} true statements"
        return f"caught {self.caught} of {self.planted} planted errors, with {alarms}"


class Prepared(Record):
    """The part of the setup that the workflow decides by, and that history shows."""

    setup: Ref
    version: str
    config: RunConfig
    inputs: tuple[str, ...]
    contracts: dict[str, str]
    """The hash of each contract."""
    schemas: dict[str, str]
    """Each contract as a reply schema."""
    tools: dict[str, ToolTraits]
    tool_definitions: Body
    overhead_tokens: dict[RoleName, int]
    """What each role's prompt and tools take of its context."""
    sandboxed: bool
    plugins: dict[str, str] = Field(default_factory=dict)
    """The hash of each plugin."""
    toolless: tuple[RoleName, ...] = ()
    small: tuple[RoleName, ...] = ()
    """The roles whose model has few parameters, by its server's word."""
    named_contracts: tuple[str, ...] = ()
    """Those that stand in the goal and that no declared artifact has."""
    validator_score: Score | None = None
    warnings: tuple[str, ...] = ()


class Origin(Record):
    run: str
    turn: int
    missing: tuple[str, ...] = ()
    """What the snapshot could not bring back."""


class Resume(Record):
    """The workflow's second argument, when it doesn't start from nothing."""

    reason: Literal["continued", "retry", "fork"]
    state: RunState
    prepared: Prepared | None = None
    earlier: tuple[str, ...] = ()
    """Temporal's ids of this run's earlier executions, oldest first."""
    origin: Origin | None = None
    inherit: Ref | None = None
    """The setup whose contracts and MCP servers a fork keeps."""
    continues: str | None = None
    """The run that this one follows up, as a fork in the same folder with a goal of its own."""


class Fault(Record):
    """Why a request gave no usable reply, by what to do about it: retry, repair, compact, ask for less, or fail."""

    kind: Literal["transient", "model", "overflow", "no_tools", "no_schema", "no_option", "permanent"]
    message: str
    retry_after: float | None = None
    context_size: int | None = None


class PrepareRequest(Record):
    config: JsonObject
    prompts: dict[RoleName, str]
    protocols: dict[RoleName, str]
    inherit: Ref | None = None


class PrepareResult(Record):
    prepared: Prepared | None = None
    fault: Fault | None = None
    patience_seconds: float = 0


class Ask(Record):
    """What a round asks for, apart from the transcript."""

    with_tools: bool = False
    reply_schema: str | None = None
    system: str | None = None
    """In place of the role's own system prompt."""
    temperature: float | None = None
    """Used only if the role sets none."""
    prediction_limit: int | None = None
    """Used only if the role sets none."""
    brief: bool = False
    """A short answer is wanted: thinking is turned off unless the role sets it, or else given room beyond the limit."""


class ModelRequest(Ask):
    setup: Ref
    at: Position
    attempt: int
    transcript: Transcript


class Usage(Record):
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    generation_seconds: float | None = None


class ModelResult(Record):
    """One attempt: what went, what came back, and how it was read."""

    transcript: Transcript
    url: str
    response: Ref | None = None
    status: int | None = None
    redacted: bool | None = None
    text: Body | None = None
    answer: str | None = None
    """The JSON objects in a text that is too long for history."""
    overlong: bool | None = None
    """Those objects are too long for it as well, and are left out."""
    draft: Body | None = None
    """Only in format 1: the arguments that would write such a text to an artifact."""
    reasoning: Body | None = None
    calls: tuple[ToolCall, ...] = ()
    finish_reason: str | None = None
    normalised: tuple[str, ...] | None = None
    fault: Fault | None = None
    usage: Usage = Field(default_factory=Usage)
    seconds: float
    ttft_seconds: float | None = None


class Progress(Record):
    """A model activity's heartbeat."""

    request: Ref | None = None
    url: str | None = None
    queued: bool = False
    text: str = ""
    reasoning: str = ""
    chunks: int = 0


class ToolRequest(Record):
    setup: Ref
    at: Position
    call: ToolCall
    transcript: Transcript | None = None
    """Where the result goes. The runtime's own calls have none."""
    refusal: str | None = None
    """Set if the call is only to be answered, not run."""
    read_only: bool | None = None
    watched: tuple[str, ...] | None = None
    """Owed artifacts, for calls whose effects have to be looked for."""
    unread: tuple[str, ...] | None = None
    protected: tuple[str, ...] | None = None
    """Inputs that the plan added."""
    output_chars: int | None = None
    """A lower limit on the output than the role's own."""
    context_size: int | None = None
    """Set once the server has reported a smaller one than the role's own."""
    snapshot: Ref | None = None
    """The last checkpoint's, for a call whose effects have to be looked for."""
    seen: Ref | None = None
    opened: dict[str, str] | None = None
    """With `seen`, the files as the worker last saw them. Only a changing call is told."""


class ToolOutcome(Record):
    ok: bool
    output: Body
    seconds: float
    read: tuple[str, ...] | None = None
    written: tuple[str, ...] | None = None
    images: tuple[Ref, ...] | None = None
    read_on: tuple[int, int] | None = None
    """The line and column at which a file's next page starts."""
    edits: Ref | None = None
    """What a changing call did to the workspace."""
    seen: Ref | None = None
    """The files as the worker has now seen them, if this changing call altered that."""
    opened: dict[str, str] | None = None
    """A fingerprint of each file that this read showed."""
    gist: str | None = None
    """A hash of a long output without its timings, by which a repeated one is known."""
    interrupted: bool | None = None


class ToolResult(Record):
    outcome: ToolOutcome
    transcript: Transcript | None = None


class ArtifactReport(Record):
    path: str
    sha256: str | None = None
    size: int | None = None
    text: Ref | None = None
    """The text that was checked, unless the file is binary or too large to keep."""
    asserted: tuple[str, ...] = ()
    statements: Ref | None = None
    unsupported: tuple[Unsupported, ...] = ()


class AssertRequest(Record):
    setup: Ref
    turn: int
    artifacts: tuple[Artifact, ...]
    owed: tuple[str, ...]
    written: tuple[str, ...]
    found: tuple[Violation, ...] = ()
    """Violations that the workflow found itself: unread inputs and failed checks."""
    baseline: Ref | None = None
    inputs: tuple[str, ...] = ()
    """Those that the plan added."""
    said: tuple[str, ...] = ()
    transcripts: tuple[Ref, ...] = ()
    """The worker's, oldest first, for the results of its calls."""


class Assertions(Record):
    artifacts: tuple[ArtifactReport, ...]
    violations: tuple[Violation, ...]
    total: int
    all_violations: Ref | None = None
    """The whole list, when it is longer than history takes."""


class ExhibitRequest(Record):
    setup: Ref
    artifacts: tuple[ArtifactReport, ...]
    inputs: tuple[str, ...]
    room_chars: int
    baseline: Ref | None = None
    snapshot: Ref | None = None


class Exhibit(Record):
    """Files laid out for the validator: as much as fits its context at once."""

    text: Ref
    chars: int
    covers: str


class CompactRequest(Record):
    setup: Ref
    at: Position
    transcript: Transcript
    opening: str | None = None
    """What replaces the first message."""
    target_tokens: int
    """For the messages alone."""
    overhead_tokens: int


class Compaction(Record):
    transcript: Transcript
    messages_before: int
    messages_after: int
    changed: bool


class CheckpointRequest(Record):
    setup: Ref
    state: RunState


class Checkpoint(Record):
    snapshot: Ref
    files: int
    left_out: int
    warnings: tuple[str, ...] = ()


class FinishRequest(Record):
    """Its presence in history is what lets a failed run be retried, even if the store is what failed."""

    state: RunState
    completed: bool
    setup: Ref | None = None


class Finished(Record):
    edits: Ref | None = None
    """What a call that was cut short had done to the workspace."""


class Preview(Record):
    """What a held write would do: a diff, or why it would fail."""

    diff: Body | None = None
    problem: str | None = None
    replaces: str | None = None
    """A fingerprint of the file that the diff starts from."""


class SurveyRequest(Record):
    setup: Ref
    patterns: tuple[str, ...] = ()
    """By default, whatever the goal names."""
    listing: int = 0
    """In place of a search, list this many files."""


class Survey(Record):
    files: tuple[str, ...]
    absent: tuple[str, ...] = ()
    """The names of text files that don't exist."""


class Recheck(Record):
    setup: Ref
    turn: int
    artifacts: tuple[ArtifactReport, ...]


class Exhibits(Record):
    parts: tuple[Exhibit, ...]
