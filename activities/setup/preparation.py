"""Freezes a run: its config, contracts, inputs and tools, and what its servers say of its models."""

import asyncio
import re

from activities.checks.opening import require_applicable
from activities.inquiries.judging import planted
from activities.model.providers.dialect import ModelFacts, function_tools
from activities.model.providers.transport import describe
from activities.runtime.host import Host
from activities.setup import project
from activities.setup.cautions import cautions
from activities.setup.hosts import other_hosts
from activities.tools import plugins
from activities.tools.catalogue import gather_tools
from activities.tools.commands import sandbox
from activities.tools.hiding import with_all_hidden
from activities.tools.sharing import SHARED_FOLDER
from activities.tools.tool import traits
from sklo import __version__, jsontext, settings
from sklo.config import Role, RunConfig
from sklo.config.credentials import Credentials
from sklo.config.inputs import find_inputs, work_dir
from sklo.contracts.registry import Contract, ContractRegistry
from sklo.errors import RunError
from sklo.history.commands import COMMAND
from sklo.history.messages import estimate_tokens
from sklo.history.rounds import Fault
from sklo.history.setup import Prepared, PrepareRequest, PrepareResult, Setup
from sklo.record import JsonObject, RoleName
from sklo.review import calibration
from sklo.store.objects import digest
from sklo.text import paragraphs

_ROLES: tuple[RoleName, ...] = ("planner", "worker", "validator")


async def prepare(host: Host, request: PrepareRequest) -> PrepareResult:
    config = await asyncio.to_thread(settings.effective, request.config)
    require_applicable(config)
    parent = host.run(request.inherit).setup if request.inherit else None
    plugged = await plugins.freeze(config, parent)
    config = plugins.protecting(config, plugged)
    config, also_hidden = await asyncio.to_thread(with_all_hidden, config)
    contracts = await asyncio.to_thread(_contracts, config, parent)
    inputs = await asyncio.to_thread(_inputs, config, parent)

    facts = await _describe_models(host, config)
    if isinstance(facts, Fault):
        return PrepareResult(fault=facts, patience_seconds=config.limits.provider_patience_seconds)
    roles = {name: _frozen(config.roles[name], request.prompts[name], facts.get(name)) for name in _ROLES}
    if (expert := config.roles.expert).model:  # It is only ever asked short questions, so it has no prompt of Sklo's.
        roles["expert"] = _frozen(expert, None, facts.get("expert"))
    catalogue = await gather_tools(host.mcp, config.with_roles(roles), parent, plugged)
    no_sandbox = await asyncio.to_thread(sandbox.why_not, config)

    instructions, notes = await asyncio.to_thread(project.instructions, config, roles["worker"].context_size)
    has_commands = "local" in config.sources("worker") and any(tool.name == COMMAND for tool in catalogue.tools)
    rules = sandbox.RULES if has_commands and not no_sandbox else None
    own: dict[RoleName, str | None] = {"worker": paragraphs(rules, instructions)}
    setup = Setup(
        version=__version__,
        config=config.with_roles(roles),
        systems={
            name: "\n\n".join(filter(None, [role.prompt, request.protocols.get(name), own.get(name), role.instruction]))
            for name, role in roles.items()
        },
        inputs=tuple(inputs),
        contracts=contracts,
        tools=tuple(catalogue.tools),
        servers=catalogue.servers,
        plugins=plugged,
        sandboxed=not no_sandbox,
        calibrations={name: calibration.kept(host.store, roles["worker"], found) for name, found in contracts.items()},
        own_prompts=tuple(name for name in roles if roles[name].prompt != request.prompts.get(name)),
        learnt_context=tuple(name for name in facts if not config.roles[name].context_size),
        output_limits={name: known.output_limit for name, known in facts.items() if known.output_limit},
    )
    warnings = [*catalogue.warnings, *_warnings(setup), *cautions(setup, facts), *notes, *project.unenforced(setup)]
    warnings += also_hidden
    return PrepareResult(prepared=await asyncio.to_thread(_summarise, host, setup, facts, warnings))


def _contracts(config: RunConfig, parent: Setup | None) -> dict[str, JsonObject]:
    kept = parent.contracts if parent and parent.config.contracts == config.contracts else {}
    registry = ContractRegistry(config.contracts)
    named = {artifact.contract for artifact in config.artifacts if artifact.contract is not None}
    named |= {name for name in {*registry.paths, *kept} if _is_named(name, config.goal)}
    return {name: kept.get(name) or registry.load(name).documents for name in sorted(named)}


def _is_named(contract: str, goal: str) -> bool:
    """An id that is a plain word, such as "order", is not named by a goal that happens to use that word."""
    has_the_form = bool(re.search(r"\w[._-]\w", contract))
    return has_the_form and bool(re.search(rf"(?<![\w.-]){re.escape(contract)}(?:\.schema\.json)?(?![\w-]|\.\w)", goal))


def _inputs(config: RunConfig, parent: Setup | None) -> list[str]:
    if parent and parent.config.inputs == config.inputs:  # A fork has been told of those that it could not bring along.
        inputs = [name for name in parent.inputs if (work_dir(config) / name).exists()]
    else:
        inputs = find_inputs(config)
    mask = Credentials.of(config).mask
    if secret := next((mask(name) for name in inputs if mask(name) != name), None):
        raise RunError("invalid_config", f"The name of the input {secret} holds a configured credential. Rename it.")
    return inputs


async def _describe_models(host: Host, config: RunConfig) -> dict[RoleName, ModelFacts] | Fault:
    facts: dict[RoleName, ModelFacts] = {}
    known: dict[tuple[str | None, str | None], ModelFacts | Fault] = {}
    for name in config.active_roles:
        role = config.roles[name]
        if not role.model:
            raise RunError("invalid_config", f"The {name} has no model. Set roles.{name}.model.")
        if (key := (role.endpoint, role.model)) not in known:
            known[key] = await describe(host.http, role)
        if isinstance(answer := known[key], Fault):
            # A server that is down matters now only if the worker's context size has to be learnt from it.
            if name == "worker" and not role.context_size:
                return answer
            answer = ModelFacts()
        facts[name] = answer
    return facts


def _frozen(role: Role, default_prompt: str | None, facts: ModelFacts | None) -> Role:
    context_size = role.context_size or (facts and facts.context_size and max(facts.context_size, 256))
    return role.model_copy(update={"prompt": role.prompt or default_prompt, "context_size": context_size or None})


def _warnings(setup: Setup) -> list[str]:
    config = setup.config
    warnings = [
        f"The {name}'s context size is unknown, so Sklo compacts only once the server reports an overflow. "
        f"Set roles.{name}.context_size."
        for name in config.active_roles
        if not config.roles[name].context_size
    ]
    if config.batch and setup.tools:
        warnings.append(SHARED_FOLDER)
    if config.artifacts and not config.sources("worker") and config.guidance != "on" and not config.only:
        warnings.append("The worker has no tools, so nothing can write the artifacts. Pass --guidance on.")
    return warnings


def _summarise(host: Host, setup: Setup, facts: dict[RoleName, ModelFacts], warnings: list[str]) -> Prepared:
    store, local = host.store, plugins.tools_of(setup)
    declared = {artifact.contract for artifact in setup.config.artifacts}
    definitions = [tool.model_dump(include={"name", "description", "parameters", "changes"}) for tool in setup.tools]
    return Prepared(
        setup=store.save(setup),
        version=setup.version,
        config=setup.config,
        inputs=setup.inputs,
        contracts={name: digest(jsontext.compact(found).encode()) for name, found in setup.contracts.items()},
        schemas={name: jsontext.compact(Contract(name, found).inlined()) for name, found in setup.contracts.items()},
        tools={tool.name: traits(tool, local.get(tool.name)) for tool in setup.tools},
        plugins={plugin.name: plugin.sha256 or "" for plugin in setup.plugins},
        tool_definitions=store.body(jsontext.compact(definitions)),
        overhead_tokens={
            name: estimate_tokens(len(system) + len(jsontext.compact(function_tools(setup.offered(name)))))
            for name, system in setup.systems.items()
        },
        sandboxed=setup.sandboxed,
        toolless=tuple(name for name, known in facts.items() if known.supports_tools is False),
        small=tuple(name for name, known in facts.items() if known.is_small),
        calibrations=setup.calibrations,
        named_contracts=tuple(name for name in setup.contracts if name not in declared),
        validator_score=planted.kept(store, setup.config.roles.validator),
        other_hosts=other_hosts(setup, facts),
        warnings=tuple(warnings[:50]),
    )
