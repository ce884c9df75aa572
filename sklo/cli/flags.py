"""The flags that set a run's config, as the layer of settings that outranks all others."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sklo import settings
from sklo.config import RunConfig
from sklo.errors import SkloError
from sklo.settings import Layer

RunFile = Annotated[Path | None, Parameter(help="A TOML run file, or a folder with a run.toml.")]
Timeout = Annotated[float | None, Parameter(help="Stop waiting after this many seconds and exit 3. The run goes on.")]
Detach = Annotated[bool, Parameter(help="Return as soon as the run has started.")]
Id = Annotated[str | None, Parameter(name="--id", help="The new run's id.")]
Sets = Annotated[list[str] | None, Parameter(name="--set", help="KEY=VALUE for any key of the run file.")]


def _given(**values: object) -> Layer:
    return {key: value for key, value in values.items() if value not in (None, [])}


@Parameter(name="*", group="Model and tools")
@dataclass(kw_only=True)
class ModelFlags:
    model: str | None = None
    """The worker's model. hf:OWNER/REPO imports one from Hugging Face."""
    provider: str | None = None
    """ollama, openai or anthropic."""
    endpoint: str | None = None
    """The model server. For openai it ends in /v1."""
    profile: str | None = None
    """A profile of the user config."""
    work_dir: str | None = None
    """The folder to work in."""
    no_mcp: bool = False
    """Offer only the local tools."""
    only_mcp: bool = False
    """Offer only the MCP tools."""
    no_tools: bool = False
    """Offer no tools."""
    mcp_config: str | None = None
    """A file of mcpServers."""
    approval: str | None = None
    """Which calls are held: none, risky or changes."""
    set: Sets = None

    def layer(self) -> Layer:
        modes = {"no-mcp": self.no_mcp, "only-mcp": self.only_mcp, "no-tools": self.no_tools}
        if len(chosen := [mode for mode, is_on in modes.items() if is_on]) > 1:
            raise SkloError(f"--{chosen[0]} and --{chosen[1]} exclude each other. Pass one of them.")
        worker = _given(model=self.model, provider=self.provider, endpoint=self.endpoint, profile=self.profile)
        layer = _given(work_dir=self.work_dir, mcp_config=self.mcp_config, approval=self.approval)
        return layer | _given(tools=chosen[0] if chosen else None, roles={"worker": worker} if worker else None)


@Parameter(name="*", group="The task")
@dataclass(kw_only=True)
class TaskFlags:
    goal: str | None = None
    """What the run is to achieve."""
    input: list[str] = field(default_factory=list)
    """A file or pattern that must be read, and can't be written."""
    library: list[str] = field(default_factory=list)
    """A folder or pattern of documents to search. They needn't all be read, and can't be written."""
    artifact: list[str] = field(default_factory=list)
    """PATH or PATH:CONTRACT of a file that must be written."""
    check: list[str] = field(default_factory=list)
    """A command that must exit 0."""
    require_signal: list[str] = field(default_factory=list)
    """A signal without which nothing may change."""
    contracts: list[str] = field(default_factory=list)
    """A folder of contracts."""
    planning: Annotated[bool | None, Parameter(negative="--no-planning")] = None
    """Have the planner split the goal into steps."""
    validation: str | None = None
    """off, advisory or required."""
    guidance: str | None = None
    """auto, on or off."""
    review: str | None = None
    """What a person is asked about: doubtful, all or never."""

    def layer(self) -> Layer:
        return _given(
            goal=self.goal,
            inputs=self.input,
            library=self.library,
            artifacts=settings.artifacts(self.artifact),
            checks=self.check,
            required_signals=self.require_signal,
            contracts=self.contracts,
            planning=self.planning,
            validation=self.validation,
            guidance=self.guidance,
            review=self.review,
        )


def resolve(
    run_file: Path | None, flags: ModelFlags | None, *layers: Layer, defaults: Layer | None = None
) -> RunConfig:
    from_file = settings.run_file(run_file) if run_file else {}
    return settings.resolve(defaults or {}, from_file, given_settings(flags, *layers))


def given_settings(flags: ModelFlags | None, *layers: Layer) -> Layer:
    """What the flags say, without the defaults that a new run would get."""
    flags = flags or ModelFlags()
    return settings.anchored(settings.merge(*layers, flags.layer(), settings.assignments(flags.set or ())), Path.cwd())
