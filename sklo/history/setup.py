"""What is frozen when a run is created, and how a run is prepared."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from sklo.config import RunConfig, ToolSource
from sklo.config.mcp_config import McpServer
from sklo.history.messages import ToolSpec
from sklo.history.plugins import Plugin
from sklo.history.review import Calibration
from sklo.history.rounds import Fault
from sklo.history.state import StoredState
from sklo.record import Body, JsonObject, Record, Ref, RoleName
from sklo.text import count
from sklo.upgrades.migrations import upgraded_tools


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
    calibrations: dict[str, Calibration] = Field(default_factory=dict)
    """Of the worker's model, by contract."""

    def offered(self, role: RoleName) -> list[ToolSpec]:
        return [tool for tool in self.tools if self.config.allows(role, tool.source, tool.changes)]


Reach = Literal["files", "sandbox", "anything"]
"""What a call can touch: files that Sklo itself reads or writes for it, what the sandbox lets it, or anything."""


class ToolTraits(Record):
    source: ToolSource
    changes: bool
    reach: Reach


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
    tools: Annotated[dict[str, ToolTraits], BeforeValidator(upgraded_tools)]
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
    calibrations: dict[str, Calibration] = Field(default_factory=dict)
    other_hosts: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Where text goes that leaves this machine: by role, by MCP tool, and for "notify"."""
    warnings: tuple[str, ...] = ()


class Origin(Record):
    run: str
    turn: int
    missing: tuple[str, ...] = ()
    """What the snapshot could not bring back."""


class Resume(Record):
    """The workflow's second argument, when it doesn't start from nothing."""

    reason: Literal["continued", "retry", "fork"]
    state: StoredState
    prepared: Prepared | None = None
    earlier: tuple[str, ...] = ()
    """Temporal's ids of this run's earlier executions, oldest first."""
    origin: Origin | None = None
    inherit: Ref | None = None
    """The setup whose contracts and MCP servers a fork keeps."""
    continues: str | None = None
    """The run that this one follows up, as a fork in the same folder with a goal of its own."""
    audit: bool = False
    """Whether a completed run is opened again for a person to confirm its values."""


class PrepareRequest(Record):
    config: JsonObject
    prompts: dict[RoleName, str]
    protocols: dict[RoleName, str]
    inherit: Ref | None = None


class PrepareResult(Record):
    prepared: Prepared | None = None
    fault: Fault | None = None
    patience_seconds: float = 0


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
