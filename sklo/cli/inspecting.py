"""Commands that ask the worker what it sees."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import timedelta
from typing import Annotated

from cyclopts import Parameter
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest

from sklo import jsontext, settings, temporal
from sklo.cli import flags
from sklo.cli.flags import ModelFlags, RunFile
from sklo.cli.notices import TerminalNotices
from sklo.cli.output import Json, Tone, indented, print_json, say, warn
from sklo.client import launch
from sklo.client.inspection import inspect
from sklo.client.runs import Runs
from sklo.config import RunConfig
from sklo.config.credentials import needed_variables
from sklo.errors import SkloError
from sklo.history.inspection import Diagnosis, InspectRequest
from sklo.history.messages import estimate_tokens
from sklo.record import RoleName
from sklo.services import embedded, models
from sklo.text import count

_ANY_GOAL = {"goal": "(none)"}
_TONES: dict[str, Tone] = {"ok": "good", "warning": "warn", "fault": "bad"}
_SHORT_RETENTION = timedelta(days=30)
_WORKER_SECONDS = 5


async def tools(
    run_file: RunFile = None,
    /,
    *,
    role: RoleName = "worker",
    model_flags: ModelFlags | None = None,
    as_json: Json = False,
) -> None:
    """Print the tools exactly as a model would be offered them, and what they cost in tokens.

    Parameters
    ----------
    role
        Whose tools.
    """
    config = flags.resolve(run_file, model_flags, defaults=_ANY_GOAL)
    runs = await launch.connect_with_worker(config, TerminalNotices())
    if temporal.is_embedded():
        await embedded.await_worker()
    if not await _has_worker(runs):
        raise SkloError(f"No worker polls the task queue {temporal.task_queue()!r}. Start `sklo-worker`.")
    found = await inspect(runs.client, InspectRequest(config=config, question="tools", role=role))
    costs = [estimate_tokens(len(jsontext.compact(tool))) for tool in found.tools]
    for diagnosis in found.diagnoses:
        warn(diagnosis.detail)
    if as_json:
        print_json({"tools": list(found.tools), "tokens": sum(costs), "tokens_by_tool": costs})
        return
    for tool, cost in zip(found.tools, costs, strict=True):
        function = tool.get("function", tool) if isinstance(tool, dict) else None
        say(f"{function['name'] if isinstance(function, dict) else ''}, about {cost} tokens", "bold")
        say(indented(jsontext.compact(tool), 2))
    say(f"The {role} is offered {count(len(costs), 'tool')}: about {sum(costs):,} tokens in every request.", "bold")


async def doctor(
    run_file: RunFile = None,
    /,
    *,
    probe: Annotated[bool, Parameter(negative="--no-probe")] = True,
    model_flags: ModelFlags | None = None,
    as_json: Json = False,
) -> int:
    """Check Temporal, the worker, the models and the tools, and say how to cure each fault.

    Parameters
    ----------
    probe
        Test the worker's model with two short requests, and measure the validator's on planted errors with 24.
    """
    found = []
    async for diagnosis in _diagnose(flags.resolve(run_file, model_flags, defaults=_ANY_GOAL), probe):
        found.append(diagnosis)
        if not as_json:
            say(f"{diagnosis.status:<8}{diagnosis.check}: {diagnosis.detail}", _TONES[diagnosis.status])
            if diagnosis.cure:
                say(indented(diagnosis.cure, 8))
    faults = [diagnosis for diagnosis in found if diagnosis.status == "fault"]
    if as_json:
        print_json({"ok": not faults, "checks": [diagnosis.model_dump() for diagnosis in found]})
    if found[0] in faults:
        raise SkloError(found[0].detail)
    return int(bool(faults))


async def _diagnose(config: RunConfig, probe: bool) -> AsyncIterator[Diagnosis]:
    try:
        runs = await launch.connect_with_worker(None, TerminalNotices())
        if temporal.is_embedded():
            await embedded.await_worker()
    except SkloError as error:
        yield Diagnosis(check="Temporal", status="fault", detail=str(error))
        return
    yield Diagnosis(check="Temporal", status="ok", detail=f"{temporal.address()}, namespace {runs.client.namespace}")
    yield await _retention(runs)
    if not await _has_worker(runs):
        detail = f"none polls the task queue {temporal.task_queue()!r}, so the models and tools can't be checked"
        yield Diagnosis(
            check="worker", status="fault", detail=detail, cure="Start one with `sklo up` or `sklo-worker`."
        )
        return
    if temporal.is_embedded() and (needed_variables(config) or config.mcp_config):
        with suppress(SkloError):  # The checks below name a variable that is missing.
            await embedded.up(config, TerminalNotices())  # Hands the worker what a run would hand it.
            await embedded.await_worker()
    yield Diagnosis(check="worker", status="ok", detail=", ".join(sorted(await runs.workers())))
    config = _as_a_run_would_have_it(config)
    request = InspectRequest(config=config, question="health", token=runs.store.put(b"sklo doctor\n"))
    health = (await inspect(runs.client, request)).diagnoses
    for diagnosis in health:
        yield diagnosis
    if probe and not any(d.status == "fault" and d.check.endswith(("endpoint", "model", "key")) for d in health):
        for diagnosis in (await inspect(runs.client, InspectRequest(config=config, question="probe"))).diagnoses:
            yield diagnosis


async def _has_worker(runs: Runs) -> bool:
    """Gives a worker that has only just been started a moment to appear."""
    for _ in range(_WORKER_SECONDS * 4):
        if await runs.workers():
            return True
        await asyncio.sleep(0.25)
    return False


async def _retention(runs: Runs) -> Diagnosis:
    namespace = runs.client.namespace
    described = await runs.client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace=namespace))
    kept = described.config.workflow_execution_retention_ttl.ToTimedelta()
    detail = f"a run's history is kept for {count(kept.days, 'day')} after it ends"
    if kept >= _SHORT_RETENTION:
        return Diagnosis(check="retention", status="ok", detail=detail)
    cure = f"Keep it longer: temporal operator namespace update --namespace {namespace} --retention 3650d"
    return Diagnosis(check="retention", status="warning", detail=detail, cure=cure)


def _as_a_run_would_have_it(config: RunConfig) -> RunConfig:
    """With the server and the model that a run would find, but with no model downloaded."""
    models.wake(config, TerminalNotices())
    if not config.roles.worker.endpoint and (worker := models.find(config.roles.worker)):
        config = settings.with_worker(config, worker)
    named = {name: role for name in config.active_roles if (role := config.roles[name]).model}
    return config.with_roles(
        {name: role.model_copy(update={"model": models.name_on_server(role)}) for name, role in named.items()}
    )
