"""Holds files that are already there to a config's assertions, with no run, store or service."""

import asyncio

from activities.checks.inspection import Inspected, inspect
from activities.checks.opening import require_applicable
from activities.evidence.sources import Evidence
from activities.tools.workspace import Workspace
from sklo import __version__
from sklo.config import RunConfig
from sklo.config.inputs import find_inputs
from sklo.errors import RunError
from sklo.history.plugins import Plugin
from sklo.history.setup import Setup
from sklo.record import JsonObject


def check_files(config: RunConfig) -> list[Inspected]:
    """One for each artifact of the config and of its steps. It runs no check command and asks no validator.

    It blocks, and needs a thread with no event loop. A config that can't be applied raises RunError.
    """
    require_applicable(config)
    paths = dict.fromkeys([*(a.path for a in config.artifacts), *(p for step in config.steps for p in step.artifacts)])
    setup = Setup(
        version=__version__,
        config=config.model_copy(update={"only": "check"}),
        inputs=tuple(find_inputs(config)),
        contracts=_contracts(config) if any(artifact.contract for artifact in config.artifacts) else {},
        plugins=_plugins(config) if any(artifact.assertions for artifact in config.artifacts) else (),
        systems={},
        tools=(),
        servers={},
        sandboxed=False,
    )
    seconds, said = config.limits.tool_seconds, [config.goal, *(step.text for step in config.steps)]
    evidence = Evidence(Workspace(config, setup.inputs), seconds, said, artifacts=paths)
    try:
        return [inspect(setup, evidence, config.artifact(path)) for path in paths]
    except TimeoutError:
        message = f"Searching the evidence took over {seconds:g} s. Name fewer inputs, or raise limits.tool_seconds."
        raise RunError("invalid_config", message) from None


def _contracts(config: RunConfig) -> dict[str, JsonObject]:
    from sklo.contracts.registry import ContractRegistry  # jsonschema takes a tenth of a check's time to load.

    registry = ContractRegistry(config.contracts)
    return {a.contract: registry.load(a.contract).documents for a in config.artifacts if a.contract}


def _plugins(config: RunConfig) -> tuple[Plugin, ...]:
    from activities.tools import plugins  # It loads every tool, which `sklo check` has no time for.

    return asyncio.run(plugins.freeze(config))
