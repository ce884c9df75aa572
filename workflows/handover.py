"""Keeps histories of other formats from running, and takes over from an execution that was handed over."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

from sklo import __version__
from sklo.history.events import RunHandedOver, SignalReceived
from sklo.upgrades.formats import PATCH
from sklo.upgrades.records import HAND_OVER, Handover, HandoverResult, failed_write
from workflows import calls, signals, turn
from workflows.runtime import Runtime


class Takeover:
    """A run that this version began goes straight through."""

    def __init__(self, run: Runtime) -> None:
        self._run = run
        self._early: list[SignalReceived] | None = []
        self._handover: Handover | None = None

    def receive(self, signal: SignalReceived) -> None:
        """A signal waits until the run has the state that it applies to."""
        if self._early is None:
            signals.receive(self._run, signal)
        else:
            self._early.append(signal)

    async def begin(self) -> None:
        """An error here fails only the workflow task, which leaves the run as it is."""
        if not workflow.patched(PATCH):
            raise RuntimeError("another version of Sklo began it, and it has not been handed over yet")
        found = await _look_back() if _was_reset() else HandoverResult()
        if found.handover:
            self._take(found.handover)
        if found.plan:
            self._run.note(found.plan)
        early, self._early = self._early or [], None
        for signal in early[found.shared_signals :]:
            self.receive(signal)

    def _take(self, handover: Handover) -> None:
        run, resume, self._handover = self._run, handover.resume, handover
        run.resume, run.state, run.frozen = resume, resume.state, resume.prepared
        run.held_call, run.decision, run.replied = handover.held_call, handover.decision, handover.replied
        run.begun = {(run.state.turn, begun.call.id): begun for begun in handover.begun}
        run.note(RunHandedOver(version=__version__))
        for signal in handover.signals:
            signals.receive(run, signal)

    async def catch_up(self) -> None:
        """Does what the old execution was in the middle of, up to a point from which the loop can go on."""
        if not (handover := self._handover):
            return
        run, state = self._run, self._run.state
        if handover.write:
            drafted = list(state.help.drafted)  # It counts this write already, and any write takes its file out.
            if (outcome := await calls.make(run, state.worker, handover.write)).ok:
                state.help.drafted = drafted
            else:
                state.inbox.append(failed_write(outcome))
        if handover.claim:
            await turn.finish(run, handover.claim)
        elif handover.checkpoint_due:
            await turn.checkpoint(run)


def _was_reset() -> bool:
    """Whether it was reset to its first task. A later reset changes the id too, so a replay goes by the marker."""
    info = workflow.info()
    may_be = workflow.unsafe.is_replaying() or info.run_id != info.original_execution_run_id
    return may_be and workflow.patched("reset")


async def _look_back() -> HandoverResult:
    """Not even a cancel stops this: a run that ended without its state could not be retried from where it was."""
    looking: asyncio.Future[HandoverResult] = workflow.start_activity(
        HAND_OVER.name,
        result_type=HAND_OVER.result,
        summary="take over from the execution before",
        start_to_close_timeout=timedelta(hours=1),
        heartbeat_timeout=timedelta(seconds=4),
        retry_policy=RetryPolicy(timedelta(seconds=0.2), maximum_interval=timedelta(seconds=30)),
    )
    while not looking.done():
        with suppress(asyncio.CancelledError):
            await workflow.wait_condition(looking.done)
    return looking.result()
