"""A run's configuration: the shape of the run file and of the workflow's input."""

import posixpath
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from sklo.config.notify import Recipient
from sklo.config.role import Provider as Provider
from sklo.config.role import Role as Role
from sklo.config.role import ToolMode as ToolMode
from sklo.config.values import MAX_TEXT as MAX_TEXT
from sklo.config.values import AnyCase as AnyCase
from sklo.config.values import Positive as Positive
from sklo.config.values import Section as Section
from sklo.config.values import Text as Text
from sklo.record import RoleName

RESERVED_SIGNALS = ("approve", "deny", "reject", "say")


def workspace_path(path: str) -> str:
    """The one spelling of a path inside work_dir."""
    clean = posixpath.normpath(path.strip().replace("\\", "/"))
    if clean in (".", "..") or clean.startswith(("/", "../")) or "\0" in clean or len(clean) > 1024:
        raise ValueError(f"{path[:200]!r} must be the path of a file inside work_dir, such as 'report.md'")
    return clean


def _signal_name(name: str) -> str:
    if name in RESERVED_SIGNALS or name.startswith("__temporal_"):
        raise ValueError(f"{name!r} is a reserved signal name; choose another, such as {name.upper() + ' PLAN'!r}")
    return name


WorkspacePath = Annotated[str, AfterValidator(workspace_path)]
SignalName = Annotated[str, StringConstraints(min_length=1, max_length=200), AfterValidator(_signal_name)]
Seconds = Annotated[float, Field(gt=0, le=1e9)]
ToolSource = Literal["local", "mcp"]

SOURCES: dict[ToolMode, frozenset[ToolSource]] = {
    "default": frozenset({"local", "mcp"}),
    "no-mcp": frozenset({"local"}),
    "only-mcp": frozenset({"mcp"}),
    "no-tools": frozenset(),
}


class Artifact(Section):
    path: WorkspacePath
    contract: str | None = None
    sections: tuple[Text, ...] = ()
    cites_evidence: bool = False
    grounded: bool = False
    advice: tuple[Text, ...] = ()
    may_preexist: bool = False
    assertions: tuple[Text, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: object) -> object:
        return {"path": value} if isinstance(value, str) else value

    @property
    def is_json(self) -> bool:
        return self.contract is not None or self.path.lower().endswith(".json")


class Step(Section):
    text: Text
    artifacts: tuple[WorkspacePath, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        return {"text": value} if isinstance(value, str) else value


class Budget(Section):
    turns: Positive = 30
    rounds_per_turn: Positive = 25
    repairs: Annotated[int, Field(ge=0)] = 5
    signal_timeout_seconds: Seconds | None = None


class Limits(Section):
    """Bounds on what the runtime waits for and keeps."""

    provider_patience_seconds: Annotated[float, Field(ge=0, le=1e9)] = 600
    first_token_seconds: Seconds = 1800
    silence_seconds: Seconds = 600
    reply_bytes: Positive = 32_000_000
    requests_per_endpoint: Positive = 4
    tool_seconds: Seconds = 300
    tool_output_chars: Annotated[int, Field(ge=500, le=1_000_000)] = 24_000
    snapshot_bytes: Annotated[int, Field(ge=0)] = 100_000_000
    history_events: Annotated[int, Field(ge=30, le=40_000)] = 1000


class Roles(Section):
    planner: Role = Field(default_factory=Role)
    worker: Role = Field(default_factory=Role)
    validator: Role = Field(default_factory=Role)
    expert: Role = Field(default_factory=Role)
    """It plays no part unless it has a model."""

    def __getitem__(self, name: RoleName) -> Role:
        role: Role = getattr(self, name)
        return role


class RunConfig(Section):
    goal: Text
    work_dir: str = "."
    inputs: tuple[Text, ...] = ()
    library: tuple[Text, ...] = ()
    artifacts: Annotated[tuple[Artifact, ...], Field(max_length=100)] = ()
    required_signals: tuple[SignalName, ...] = ()
    planning: bool = False
    steps: Annotated[tuple[Step, ...], Field(max_length=200)] = ()
    validation: Annotated[Literal["off", "advisory", "required"], AnyCase] = "required"
    judging: Annotated[Literal["auto", "statements", "whole"], AnyCase] = "auto"
    review: Annotated[Literal["doubtful", "all", "never"], AnyCase] = "doubtful"
    guidance: Annotated[Literal["auto", "on", "off"], AnyCase] = "auto"
    tools: Annotated[ToolMode, AnyCase] = "default"
    approval: Annotated[Literal["none", "risky", "changes"], AnyCase] = "risky"
    offer_tools: tuple[Text, ...] | None = None
    allow_tools: tuple[str, ...] = ()
    tool_descriptions: dict[str, Text] = Field(default_factory=dict)
    mcp_config: str | None = None
    sandbox: Annotated[Literal["auto", "off"], AnyCase] = "auto"
    sandbox_paths: tuple[str, ...] = ()
    sandbox_hidden: tuple[str, ...] = ()
    read_only: tuple[str, ...] = ()
    hidden: tuple[Text, ...] = ()
    path: str | None = None
    project_instructions: bool = True
    contracts: tuple[str, ...] = ()
    checks: tuple[Text, ...] = ()
    plugins: tuple[str, ...] = ()
    notify: Annotated[tuple[Recipient, ...], Field(max_length=20)] = ()
    ask: bool = False
    only: Literal["check", "plan"] | None = None
    since: Text | None = None
    scripted: bool = False
    batch: str | None = None
    budget: Budget = Field(default_factory=Budget)
    limits: Limits = Field(default_factory=Limits)
    roles: Roles = Field(default_factory=Roles)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        paths = [artifact.path for artifact in self.artifacts]
        if twice := next((path for path in paths if paths.count(path) > 1), None):
            raise ValueError(f"the artifact {twice!r} is declared twice; merge the two entries")
        for name in ("planner", "worker", "validator"):
            mode = self.roles[name].tools
            if mode and mode != "default" and not SOURCES[mode] <= SOURCES[self.tools]:
                raise ValueError(
                    f"roles.{name}.tools = {mode!r} would widen the run's tools = {self.tools!r}; "
                    "a role may only narrow the run's mode"
                )
        return self

    @property
    def active_roles(self) -> list[RoleName]:
        if self.only == "plan":
            return ["planner"]
        roles: list[RoleName] = ["planner", "worker"] if self.planning and not self.steps else ["worker"]
        if self.only == "check":
            roles = []
        elif self.roles.expert.model:
            roles.append("expert")
        return roles if self.validation == "off" else [*roles, "validator"]

    def with_roles(self, roles: Mapping[RoleName, Role]) -> Self:
        return self.model_copy(update={"roles": self.roles.model_copy(update={str(n): r for n, r in roles.items()})})

    def sources(self, role: RoleName) -> frozenset[ToolSource]:
        """Where a role's tools may come from."""
        own = self.roles[role].tools or ("no-tools" if role in ("planner", "expert") else "default")
        return SOURCES[own] & SOURCES[self.tools]

    def allows(self, role: RoleName, source: ToolSource, changes: bool) -> bool:
        """Whether a role may have such a tool. Only the worker ever changes anything."""
        return source in self.sources(role) and (role == "worker" or not changes)

    def artifact(self, path: str, planned: Mapping[str, str] | None = None) -> Artifact:
        """The rules for a path: the declared ones, or else the plain ones. A plan may add a contract."""
        found = next((artifact for artifact in self.artifacts if artifact.path == path), None) or Artifact(path=path)
        return found.model_copy(update={"contract": found.contract or planned.get(path)}) if planned else found
