"""A run's plugins: freezing them, and calling their tools and assertions, each time in a process of their own."""

import asyncio
import sys
from collections.abc import Sequence
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path

from pydantic import JsonValue, ValidationError

from activities.model.providers.fields import Fields
from activities.runtime.processes import run_program
from activities.tools.built_in import LOCAL_TOOLS
from activities.tools.mcp.translation import as_output, translate
from activities.tools.tool import Change, LocalTool, Output, Runner, Scope, Writer
from activities.tools.workspace import ToolError
from sklo.config import RunConfig
from sklo.config.credentials import Credentials
from sklo.config.inputs import work_dir
from sklo.errors import RunError
from sklo.history.messages import ToolSpec
from sklo.history.plugins import Plugin, PluginTool
from sklo.history.setup import Setup
from sklo.plugins import ENTRY_POINTS
from sklo.plugins.process import Answer, Job
from sklo.record import JsonObject
from sklo.settings import read_text
from sklo.store.objects import digest
from sklo.text import suggestion

_PROGRAM = (sys.executable, "-P", "-B", "-W", "ignore", "-m", "sklo.plugins.process")
_LOAD_SECONDS = 30
_ANSWER_BYTES = 64_000_000
_MEND = "Mend it, or take it out of `plugins` or uninstall its package."


async def freeze(config: RunConfig, parent: Setup | None = None) -> tuple[Plugin, ...]:
    """The installed plugins and those that the config names, each loaded once to see what it declares."""
    kept = parent.plugins if parent and parent.config.plugins == config.plugins else ()
    plugins = await asyncio.to_thread(_find, config, {plugin.name: plugin for plugin in kept if plugin.source})
    if plugins:
        seconds = min(config.limits.tool_seconds, _LOAD_SECONDS)
        answer = await _ask(Job(do="describe", plugins=plugins, work_dir=str(work_dir(config)), seconds=seconds))
        if answer is None or answer.failure or answer.unloadable:
            why = f"it took more than {seconds:g} s" if answer is None else answer.failure
            loading = f"Loading the plugins {', '.join(plugin.name for plugin in plugins)} failed: {why}."
            problem = Credentials.of(config).mask((answer and answer.unloadable) or loading)
            raise RunError("invalid_config", f"{problem} {_MEND}")
        plugins = answer.plugins
    _check_names(config, plugins)
    return plugins


def protecting(config: RunConfig, plugins: Sequence[Plugin]) -> RunConfig:
    """`config` with the plugins' files read-only to the worker."""
    files = [Path(plugin.file).resolve() for plugin in plugins if plugin.file]
    root = work_dir(config)
    inside = [file.relative_to(root).as_posix() for file in files if file.is_relative_to(root) and file.exists()]
    return config.model_copy(update={"read_only": tuple(dict.fromkeys([*config.read_only, *inside]))})


def specs(plugins: Sequence[Plugin]) -> list[ToolSpec]:
    return [_spec(tool) for plugin in plugins for tool in plugin.tools]


def tools_of(setup: Setup) -> dict[str, LocalTool]:
    """Every tool that is no MCP server's. A plugin's is of the kind that it declares, as a built-in one is."""
    tools, offered = dict(LOCAL_TOOLS), {spec.name: spec for spec in setup.tools}
    for plugin in setup.plugins:
        for tool in plugin.tools:
            if spec := offered.get(tool.name):
                job = _job(setup, plugin, tool.name)
                writes = tool.effect == "writes"
                tools[tool.name] = Writer(spec, partial(_plan, job)) if writes else Runner(spec, partial(_run, job))
    return tools


def violations(setup: Setup, name: str, path: str, text: str | None, data: JsonValue) -> list[str]:
    """What an assertion finds in a file. It blocks. One that raises has found a violation; a hang fails the run."""
    plugin = next(plugin for plugin in setup.plugins if name in plugin.assertions)
    artifact: JsonObject = {"path": path, "text": text, "data": data}
    seconds = setup.config.limits.tool_seconds / 2  # All assertions together have the whole, and can't say which hung.
    job = _job(setup, plugin, name).model_copy(update={"do": "assert", "arguments": artifact, "seconds": seconds})
    if (answer := asyncio.run(_ask_loaded(job))) is None:
        raise RunError(
            "tools_unavailable",
            f"The assertion {name} of the plugin {plugin.name} was stopped after {job.seconds:g} s on {path}. "
            "Mend it or raise limits.tool_seconds, and start a new run.",
        )
    return [f"The assertion {name} did not pass: {answer.failure}."] if answer.failure else list(answer.texts)


def _find(config: RunConfig, kept: dict[str, Plugin]) -> tuple[Plugin, ...]:
    installed = [
        Plugin(name=f"{entry.name} of the package {entry.dist and entry.dist.name}", entry_point=entry.value)
        for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: (entry.name, entry.value))
    ]
    return (*installed, *(kept.get(path) or _read(config, path) for path in dict.fromkeys(config.plugins)))


def _read(config: RunConfig, path: str) -> Plugin:
    source = read_text(Path(path), "plugin")
    if Credentials.of(config).mask(source) != source:
        message = f"The plugin {path} holds a configured credential, and it would be recorded. Read it from os.environ."
        raise RunError("invalid_config", message)
    return Plugin(name=path, file=path, source=source, sha256=digest(Path(path).read_bytes()))


def _check_names(config: RunConfig, plugins: Sequence[Plugin]) -> None:
    owners = {("tool", name): "Sklo itself" for name in LOCAL_TOOLS}
    for plugin in plugins:
        names = [*(("tool", tool.name) for tool in plugin.tools), *(("assertion", name) for name in plugin.assertions)]
        for kind, name in names:
            if other := owners.get((kind, name)):
                message = f"The plugin {plugin.name} has the {kind} {name!r}, and so has {other}. Rename it."
                raise RunError("invalid_config", message)
            owners[kind, name] = plugin.name
    known = [name for plugin in plugins for name in plugin.assertions]
    for artifact in config.artifacts:
        if unknown := next((name for name in artifact.assertions if name not in known), None):
            cure = suggestion(unknown, known) or " Mark it with @sklo.assertion, and name its file in `plugins`."
            raise RunError("invalid_config", f"No plugin has the assertion {unknown!r} of {artifact.path}.{cure}")


def _spec(tool: PluginTool) -> ToolSpec:
    """Its schema is made plain as an MCP tool's is, and the original still checks each call."""
    plain = translate("", Fields({"name": tool.name, "inputSchema": tool.parameters}), ())
    return ToolSpec(
        name=tool.name,
        description=tool.description,
        parameters=plain.parameters,
        changes=tool.effect != "reads",
        remote_schema=tool.parameters,
    )


def _job(setup: Setup, plugin: Plugin, name: str) -> Job:
    """A file may import the files that are named before it."""
    earlier = [other for other in setup.plugins[: setup.plugins.index(plugin)] if other.source is not None]
    config = setup.config
    return Job(
        do="call", plugins=(*earlier, plugin), name=name, work_dir=config.work_dir, seconds=config.limits.tool_seconds
    )


async def _run(job: Job, scope: Scope, /, **arguments: JsonValue) -> Output:
    text = await _result(job, arguments)
    return as_output(Fields({"content": [{"type": "text", "text": text}]}), scope.output_chars)


def _plan(job: Job, scope: Scope, /, **arguments: JsonValue) -> Change:
    path = scope.workspace.writable(str(arguments.get("path")))
    return Change(path, asyncio.run(_result(job, arguments)).encode())


async def _result(job: Job, arguments: JsonObject) -> str:
    if (answer := await _ask_loaded(job.model_copy(update={"arguments": arguments}))) is None:
        raise ToolError(f"{job.name} timed out after {job.seconds:g} s and was stopped. Its outcome is unknown.")
    if answer.failure:
        raise ToolError(f"{job.name} failed: {answer.failure}.")
    return answer.texts[0]


async def _ask_loaded(job: Job) -> Answer | None:
    """A plugin that loaded when the run began and no longer does is nothing that the model could mend."""
    if (answer := await _ask(job)) and answer.unloadable:
        raise RunError("tools_unavailable", f"{answer.unloadable} Put back what it was and retry, or start a new run.")
    return answer


async def _ask(job: Job) -> Answer | None:
    """None if the time ran out. The process starts outside work_dir, so that nothing there can be imported."""
    given = job.model_dump_json().encode()
    ended = await run_program(_PROGRAM, given, cwd=Path("/"), seconds=job.seconds, most_bytes=_ANSWER_BYTES)
    try:
        return Answer.model_validate_json(ended.printed)
    except ValidationError:
        if len(ended.printed) == _ANSWER_BYTES:
            return Answer(failure=f"its result is larger than {_ANSWER_BYTES // 1_000_000} MB")
        return None if ended.code is None else Answer(failure=f"its process ended with status {ended.code}")
