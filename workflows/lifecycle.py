"""How a run begins, whether afresh, retried or forked, and how it ends."""

import asyncio
from contextlib import suppress

from temporalio import workflow

from sklo.batches.records import TABLE_ITEM, ItemEnded
from sklo.errors import RunError
from sklo.history.checkpoints import CheckpointRequest, FinishRequest
from sklo.history.events import RunFinished, Warned
from sklo.history.operations import BASELINE, FINISH, PREPARE
from sklo.history.setup import PrepareRequest
from sklo.history.state import Repeats, RunState, Spent
from workflows import prompts
from workflows.notifying import notify
from workflows.patience import Patience
from workflows.runtime import Runtime, perform


async def begin(run: Runtime) -> None:
    state, resume = run.state, run.resume
    state.started = state.started or workflow.info().workflow_start_time.isoformat()
    if resume and resume.reason != "continued":
        _refresh(state)
        state.reopened, state.audited = resume.reason == "retry", state.audited or resume.audit
    if not run.frozen:
        await _prepare(run)
        state.unread = [name for name in run.inputs if name in state.unread or not state.steps]
        declared = [artifact.path for artifact in run.config.artifacts]
        if run.config.only == "check":
            declared += [path for step in run.config.steps for path in step.artifacts]
        state.owed = list(dict.fromkeys([*declared, *state.owed]))
        state.toolless = list(run.prepared.toolless)
    run.show()
    if not run.config.ask or run.inputs or state.owed:
        await take_baseline(run)


async def take_baseline(run: Runtime) -> None:
    """Snapshots the workspace as the run found it. A plain question puts this off until it changes something."""
    state = run.state
    if not state.baseline:
        request = CheckpointRequest(setup=run.prepared.setup, state=state)
        state.baseline = state.snapshot = (await perform(BASELINE, request, "checkpoint at the start")).snapshot


async def _prepare(run: Runtime) -> None:
    if not isinstance(run.given, dict):
        raise RunError("invalid_config", 'The input must be a JSON object such as {"goal": "…", "work_dir": "/…"}.')
    request = PrepareRequest(
        config=run.given,
        prompts=prompts.role_prompts(ask=run.given.get("ask") is True),
        protocols=prompts.protocols(ask=run.given.get("ask") is True),
        inherit=run.resume.inherit if run.resume else None,
    )
    patience = Patience(run)
    while (result := await perform(PREPARE, request, "freeze the config, contracts and tools")).fault:
        await patience.wait(result.fault, result.patience_seconds, "The worker's model server")
    run.frozen = result.prepared


def _refresh(state: RunState) -> None:
    """A retry or a fork has a fresh budget, and holds nothing against the worker."""
    talk = state.worker
    state.spent, talk.repeats, talk.rounds_used = Spent(), Repeats(), 0
    talk.correcting = talk.wrapping_up = False
    state.help.answers = state.refusal = None
    if state.claim and state.claim.reply.action == "fail":
        state.claim = None


async def end(run: Runtime, ending: RunFinished) -> None:
    with suppress(RunError, asyncio.CancelledError):
        setup = run.frozen.setup if run.frozen else None
        request = FinishRequest(state=run.state, completed=ending.status == "completed", setup=setup)
        finished = await perform(FINISH, request, f"the run is {ending.status}")
        ending = ending.model_copy(update={"edits": finished.edits})
    await _tell_the_batch(run, ending)
    await notify(run, ending)
    run.note(ending)


async def _tell_the_batch(run: Runtime, ending: RunFinished) -> None:
    """A batch watches only a run's first end, and one that waited only once all others have started."""
    state, batch = run.state, run.frozen.config.batch if run.frozen else None
    if batch and (state.reopened or state.reviewed) and ending.status != "cancelled":
        with suppress(asyncio.CancelledError):
            try:
                told = (await perform(TABLE_ITEM, ItemEnded(batch=batch, ending=ending), "update the table")).warning
            except RunError as error:
                told = str(error)
            if told:
                run.note(Warned(message=told))
