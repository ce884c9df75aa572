"""The worker's view of a config: the tools that it would offer, and what is wrong on its side."""

import asyncio
import json
from collections.abc import AsyncIterator

from activities.model.providers.dialect import ModelFacts, Prompt
from activities.model.providers.transport import describe, dialect_of
from activities.runtime.host import Host
from activities.setup.cautions import crowding, unheeded
from activities.setup.probe import probe
from activities.setup.template_check import template_fault
from activities.tools.catalogue import Catalogue, gather_tools
from activities.tools.commands import sandbox
from sklo import __version__
from sklo.config import Role, RunConfig
from sklo.config.credentials import Credentials
from sklo.config.inputs import find_inputs
from sklo.config.model_names import listed_as
from sklo.contracts.registry import ContractRegistry
from sklo.errors import SkloError
from sklo.history.inspection import Diagnosis, Inspection, InspectRequest
from sklo.history.messages import ToolSpec
from sklo.history.rounds import Fault
from sklo.record import RoleName
from sklo.text import count, suggestion

_SMALL_CONTEXT = 4096


async def inspect(host: Host, request: InspectRequest) -> Inspection:
    try:
        if request.question == "tools":
            return await _tools(host, request.config, request.role)
        asked = _health(host, request) if request.question == "health" else probe(host, request.config)
        mask = Credentials.of(request.config).mask_around_cuts
        return Inspection(diagnoses=tuple([d.model_copy(update={"detail": mask(d.detail)}) async for d in asked]))
    finally:
        await host.mcp.close()


async def _tools(host: Host, config: RunConfig, name: RoleName) -> Inspection:
    catalogue, role = await gather_tools(host.mcp, config), config.roles[name]
    body = dialect_of(role).body(Prompt(role, "", [], _offered(config, name, catalogue.tools)))
    warnings = tuple(Diagnosis(check="tools", status="warning", detail=text) for text in catalogue.warnings)
    return Inspection(tools=tuple(json.loads(json.dumps(body.get("tools", [])))), diagnoses=warnings)


def _offered(config: RunConfig, name: RoleName, tools: list[ToolSpec]) -> list[ToolSpec]:
    return [tool for tool in tools if config.allows(name, tool.source, tool.changes)]


async def _health(host: Host, request: InspectRequest) -> AsyncIterator[Diagnosis]:
    config = request.config
    yield Diagnosis(check="worker version", status="ok", detail=__version__)
    try:
        host.store.get(request.token or "")
        yield Diagnosis(check="store", status="ok", detail=f"the worker shares {host.store.root}")
    except SkloError:
        detail = f"the worker's store, {host.store.root}, is not the one that this command uses"
        yield Diagnosis(check="store", status="fault", detail=detail, cure="Give both one SKLO_HOME, or share it.")
    try:
        inputs = await asyncio.to_thread(find_inputs, config)
        for artifact in config.artifacts:
            if artifact.contract:
                ContractRegistry(config.contracts).load(artifact.contract)
        yield Diagnosis(check="work_dir", status="ok", detail=f"{config.work_dir}, with {count(len(inputs), 'input')}")
    except SkloError as error:
        yield Diagnosis(check="work_dir", status="fault", detail=str(error))
    try:
        catalogue = await gather_tools(host.mcp, config)
    except SkloError as error:
        catalogue = Catalogue()
        yield Diagnosis(check="MCP", status="fault", detail=str(error))
    for name in config.active_roles:
        async for diagnosis in _role_health(host, config, name, catalogue.tools):
            yield diagnosis
    async for diagnosis in _tool_health(config, catalogue):
        yield diagnosis


async def _role_health(
    host: Host, config: RunConfig, name: RoleName, tools: list[ToolSpec]
) -> AsyncIterator[Diagnosis]:
    role = config.roles[name]
    if not role.endpoint or not role.model:
        cure = "Start a model server, or name one with --model and --endpoint. `sklo run --model NAME` downloads it."
        yield Diagnosis(check=f"{name} model", status="fault", detail="no local server offers one", cure=cure)
        return
    try:
        facts = await describe(host.http, role)
    except SkloError as error:
        yield Diagnosis(check=f"{name} key", status="fault", detail=str(error))
        return
    if isinstance(facts, Fault):
        cure = f"Start that server, or correct roles.{name}.endpoint and its key."
        yield Diagnosis(check=f"{name} endpoint", status="fault", detail=facts.message, cure=cure)
        return
    yield (reached := _endpoint_health(name, role, facts))
    if reached.status == "fault":
        return

    if facts.models is not None and not listed_as(facts.models, role.model):
        fetch = f" `ollama pull {role.model}` fetches it." if role.provider == "ollama" else ""
        cure = f"The server has: {', '.join(facts.models[:8]) or 'none'}.{suggestion(role.model, facts.models)}{fetch}"
        yield Diagnosis(check=f"{name} model", status="fault", detail=f"{role.model} is not there", cure=cure)
        return
    yield Diagnosis(check=f"{name} model", status="ok", detail=role.model)

    if name == "worker" and facts.supports_tools is False:
        yield Diagnosis(
            check="worker tool support",
            status="fault" if config.guidance == "off" else "warning",
            detail="the model has none, so only guidance can use it",
            cure='Choose a tool-calling model, or keep guidance at "auto" and declare inputs and artifacts.',
        )
    elif name == "worker":
        detail = "yes" if facts.supports_tools else "the server doesn't say"
        yield Diagnosis(check="worker tool support", status="ok", detail=detail)
    if fault := await template_fault(host.http, role, facts):
        detail, _, cure = fault.partition(". ")
        yield Diagnosis(check=f"{name} chat template", status="warning", detail=f"it {detail}", cure=cure)
    for caution in unheeded(name, role, facts):
        yield Diagnosis(check=f"{name} settings", status="warning", detail=caution)
    yield _context_health(name, role.context_size, facts)
    if crowded := crowding(name, _offered(config, name, tools), role.context_size or facts.context_size):
        yield Diagnosis(check=f"{name} tools", status="warning", detail=crowded)


def _endpoint_health(name: RoleName, role: Role, facts: ModelFacts) -> Diagnosis:
    check, detail = f"{name} endpoint", f"{role.provider} at {role.endpoint}"
    if facts.refusal and facts.refusal.startswith("HTTP 401"):
        return Diagnosis(check=f"{name} key", status="fault", detail=f"{detail} answers {facts.refusal}")
    if facts.refusal:
        cure = f"Check roles.{name}.provider and roles.{name}.endpoint. For openai it ends in /v1."
        return Diagnosis(check=check, status="warning", detail=f"{detail} lists no models: {facts.refusal}", cure=cure)
    return Diagnosis(check=check, status="warning" if facts.caution else "ok", detail=detail, cure=facts.caution)


def _context_health(name: RoleName, configured: int | None, facts: ModelFacts) -> Diagnosis:
    check, key = f"{name} context size", f"roles.{name}.context_size"
    served = facts.largest_context or facts.context_size
    if configured and served and configured > served:
        detail = f"{configured:,} tokens are configured, but the server has {served:,}"
        return Diagnosis(check=check, status="warning", detail=detail, cure=f"Lower {key}, or raise the server's.")
    if not (size := configured or facts.context_size):
        return Diagnosis(check=check, status="warning", detail="the server doesn't say", cure=f"Set {key}.")
    if size < _SMALL_CONTEXT:
        return Diagnosis(check=check, status="warning", detail=f"only {size:,} tokens", cure="Use 8,192 or more.")
    detail = f"{size:,} tokens, of {served:,}" if served and size < served else f"{size:,} tokens"
    return Diagnosis(check=check, status="ok", detail=detail)


async def _tool_health(config: RunConfig, catalogue: Catalogue) -> AsyncIterator[Diagnosis]:
    for server in catalogue.servers:
        tools = sum(tool.server == server for tool in catalogue.tools)
        yield Diagnosis(check=f"MCP {server}", status="ok", detail=count(tools, "tool"))
    for warning in catalogue.warnings:
        yield Diagnosis(check="tools", status="warning", detail=warning)
    if problem := await asyncio.to_thread(sandbox.why_not, config):
        cure = "Commands need approval instead. For a sandbox, install bubblewrap and allow user namespaces."
        yield Diagnosis(check="sandbox", status="warning", detail=problem, cure=cure)
    else:
        yield Diagnosis(check="sandbox", status="ok", detail="bubblewrap works")
