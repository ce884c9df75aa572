"""The run loop.

run.created → [plan] → worker turn ⇄ (round → tool calls) → AgentTurn
                 ↑          wait → signal ─┐   complete
                 │                         │      ↓
                 └───── repair step ←── assertions → validator → completed

The loop keeps its place in RunState and nowhere else, so it starts as readily from the middle of a run as from
nothing. That is all there is to continue-as-new, retry and fork.
"""

import asyncio
from collections.abc import Sequence
from typing import Any

from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError

from sklo.errors import RunError
from sklo.history.events import ClaimRefused, RepairRequested, RunFinished, StepFinished
from sklo.history.setup import Resume
from sklo.history.signals import interpret
from sklo.history.state import Claim, Repeats
from sklo.record import Failure
from sklo.temporal import RUN_WORKFLOW
from workflows import completion, endings, guards, lifecycle, planning, plans, signals
from workflows.completion import Refusal
from workflows.handover import Takeover
from workflows.runtime import Runtime, current_run
from workflows.turn import take_turn


@workflow.defn(name=RUN_WORKFLOW, sandboxed=False)
class AgentRun:
    @workflow.init
    def __init__(self, config: Any = None, resume: Resume | None = None) -> None:
        self._run = Runtime(config, resume)
        self._takeover = Takeover(self._run)

    @workflow.signal(dynamic=True)
    def receive(self, name: str, payloads: Sequence[RawValue]) -> None:
        """One handler for every name and any payload: a typed one would drop a wrong payload without a word."""
        self._takeover.receive(interpret(name, [raw.payload.data for raw in payloads]))

    @workflow.run
    async def run(self, config: Any = None, resume: Resume | None = None) -> RunFinished:
        current_run.set(self._run)
        await self._takeover.begin()
        try:
            await lifecycle.begin(self._run)
            await self._takeover.catch_up()
            ending = await work(self._run)
        except asyncio.CancelledError:
            await lifecycle.end(self._run, RunFinished(status="cancelled"))
            raise
        except Exception as error:
            failure = _as_failure(error)
            await lifecycle.end(self._run, RunFinished(status="failed", error=failure))
            raise ApplicationError(failure.message, type=failure.code, non_retryable=True) from None
        await lifecycle.end(self._run, ending)
        return ending


async def work(run: Runtime) -> RunFinished:
    """Takes turns and acts on their claims. A claim stays in the state until then, so a retry takes it up again."""
    state = run.state
    if run.config.only == "check":
        return await completion.check_only(run)
    if not state.steps:
        await planning.plan(run)
    if not state.turn:
        await plans.apply_named_contracts(run)
    if run.config.only == "plan":
        return RunFinished(status="completed", assurance=endings.PLANNED)
    is_small = "worker" in run.prepared.small
    while True:
        claim = state.claim or await take_turn(run)
        ending = None
        match claim.reply.action:
            case "continue" if claim.by == "model" and guards.is_idle(state.worker.repeats, is_small=is_small):
                state.help.stall = "the worker keeps ending turns without a tool call"
            case "wait":
                await signals.answer_wait(run, claim.reply.signal or "")
            case "step_done" | "complete":
                ending = await end_step(run, claim)
            case "fail":
                state.claim = None
                raise RunError("worker_gave_up", endings.gave_up(claim.reply.summary))
        if ending:
            return ending
        state.claim = None


async def end_step(run: Runtime, claim: Claim) -> RunFinished | None:
    """Ends the current step if its checks pass, and with the last step the run. A refusal becomes a repair."""
    state = run.state
    outcome = await (completion.check_run(run, claim) if run.on_last_step else completion.check_step(run))
    if isinstance(outcome, Refusal):
        request_repair(run, claim, outcome)
        return None
    state.objections.clear()
    if run.on_last_step and state.must_hear:
        return None  # Someone has said something that the worker has not seen.
    run.note(StepFinished(step=state.step + 1, step_text=run.step.text, turn=state.turn))
    if not run.on_last_step:
        state.step += 1
        state.worker.repeats = Repeats()
    return outcome


def request_repair(run: Runtime, claim: Claim, refusal: Refusal) -> None:
    state, budget = run.state, run.config.budget
    run.note(ClaimRefused(action=claim.reply.action, by=claim.by, turn=state.turn))
    state.claim, state.repair, state.objections = None, refusal.message, list(refusal.objections)
    for found in refusal.objections:
        state.help.drop(*([found.artifact] if found.artifact else state.owed))
    # A check may fail for a reason that no model can mend, and then the worker's own account is what a person needs.
    fails_a_check = any(found.assertion == "check" for found in refusal.objections)
    account = claim.reply.summary if fails_a_check and claim.by == "model" else None
    times = guards.count_refusal(state.worker.repeats, refusal.gist)
    if times >= guards.SAME_REFUSALS:
        raise RunError("repair_loop", endings.repair_loop(times, refusal.headline, account))
    if state.spent.repairs >= budget.repairs:
        raise RunError("budget_exhausted", endings.out_of_repairs(budget.repairs, refusal.headline, account))
    if (times > 1 or "worker" in run.prepared.small) and not state.acted and not fails_a_check:
        state.help.stall = "the worker's claim was refused, and it had changed nothing"
    if times == 1 and "worker" in run.prepared.small and fails_a_check and claim.by == "runtime":
        state.help.stall = "a check refused the draft in a new way"
    state.spent.repairs += 1
    run.note(RepairRequested(message=refusal.message, turn=state.turn))


def _as_failure(error: Exception) -> Failure:
    """A bug in this code ends the run. Left to Temporal, it would leave the run looking alive for ever."""
    if isinstance(error, RunError):
        return Failure(code=error.code, message=str(error))
    workflow.logger.exception("run.crashed")
    return Failure(code="internal_error", message=f"The run crashed with {error!r:.1000}. This is a bug in Sklo.")
