"""An eval's side effects: a fresh workspace for each run, watching it, and holding its files against the oracle."""

import asyncio
import shutil
import stat
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, product
from pathlib import Path

from temporalio import activity
from temporalio.service import RPCError, RPCStatusCode

from activities.runtime.host import Host, Run
from sklo.errors import RunError
from sklo.evals.oracle import Expectation, Read, in_folder, judge
from sklo.evals.records import Answer, Outcome, Sighting, TrialRequest, TrialResult, TrialRun, Verdicts, WatchRequest
from sklo.evals.stored import Plan
from sklo.evals.suite import Rules
from sklo.history import events as ev
from sklo.history.review import Reviewed
from sklo.review.amending import amended
from sklo.store import Store
from sklo.trace.files import recorded_files
from sklo.trace.reader import RunReader
from sklo.trace.report import awaited, ending, report

_POLL_SECONDS = 2
_MOST_PROBLEMS = 10
_MOST_CHOICES = 200


async def set_up_trial(_: Host, request: TrialRequest) -> TrialRun:
    plan, trial = await _plan(), request.trial
    await asyncio.to_thread(copy_afresh, Path(plan.task_of(trial).files), plan.work_dir(trial))
    return TrialRun(run=plan.run_id(trial), config=plan.run_config(trial).model_dump(mode="json"))


def copy_afresh(files: Path, work_dir: Path) -> None:
    """The copy is writable even if the suite is not."""
    try:
        shutil.rmtree(work_dir, ignore_errors=True)
        shutil.copytree(files, work_dir, symlinks=True)
        for path in (work_dir, *work_dir.rglob("*")):
            if not path.is_symlink():
                path.chmod(path.stat().st_mode | stat.S_IWUSR)
    except OSError as error:
        raise RunError("workspace_unavailable", f"Can't copy {files} to {work_dir}: {error}.") from None


async def watch_trial(_: Host, request: WatchRequest) -> Sighting:
    """Returns when the run ends or waits, when the time is up, or when this worker has to stop."""
    plan, began = await _plan(), time.monotonic()
    reader = RunReader(activity.client(), plan.run_id(request.trial))
    while True:
        reached = await _refresh(reader)
        seconds = time.monotonic() - began
        if reached and ending(reader.trace):
            return Sighting(ended=True, seconds=seconds)
        if reached and (wait := awaited(reader.trace)):
            if isinstance(wait, ev.ReviewRequested):
                return Sighting(asked=True, seconds=seconds)
            return Sighting(answer=scripted_answer(plan.task_of(request.trial).rules, wait), seconds=seconds)
        if activity.is_worker_shutdown() or (request.seconds is not None and seconds >= request.seconds):
            return Sighting(seconds=seconds)
        await asyncio.sleep(min(0.1 + seconds / 20, _POLL_SECONDS))  # A local model needs the processor more.


def scripted_answer(rules: Rules, wait: ev.SignalAwaited | ev.ApprovalRequested) -> Answer:
    """Nobody attends an eval, so what the task doesn't grant is refused at once."""
    if isinstance(wait, ev.ApprovalRequested):
        return Answer(name="approve" if wait.tool in rules.approve else "deny", values=(wait.call_id,))
    return Answer(name=wait.name) if wait.name in rules.signals else Answer(name="reject", values=(wait.name,))


async def score_trial(host: Host, request: TrialRequest) -> TrialResult:
    plan, trial = await _plan(), request.trial
    reader, oracle = RunReader(activity.client(), plan.run_id(trial)), plan.task_of(trial).rules.oracle
    while not await _refresh(reader):
        await asyncio.sleep(_POLL_SECONDS)

    def score() -> TrialResult:
        run, problems = report(reader.trace, host.store), judge(oracle, in_folder(plan.work_dir(trial)))
        stopped = run.error.code if run.error else "time_limit" if request.timed_out else "cancelled"
        outcome: Outcome = "failed" if run.status != "completed" else "wrong" if problems else "right"
        confidences, among = [value.confidence for artifact in run.artifacts for value in artifact.values], None
        if request.asked and reader.trace.prepared:
            wait = [event for event in reader.trace.events if isinstance(event, ev.ReviewRequested)][-1]
            tried = _with_candidates(host.store, host.run(reader.trace.prepared.setup), wait, plan.work_dir(trial))
            found = [judge(oracle, read) for read in tried]
            outcome, problems, among = "asked", found[0], not all(found)
            confidences += [doubt.confidence or 0 for doubt in wait.doubts]
        return TrialResult(
            trial=trial,
            outcome=outcome,
            error=stopped if outcome == "failed" else None,
            confidence=min((one for one in confidences if one is not None), default=None),
            among_candidates=among,
            problems=tuple(map(host.mask, problems[:_MOST_PROBLEMS])),
            guided=run.guided,
            false_claims=run.metrics.false_claims,
            verdicts=audit_verdicts(reader.trace.events, oracle, host.store),
            tokens=run.metrics.total_tokens,
            seconds=round(run.metrics.provider_seconds + run.metrics.tool_seconds, 3),
        )

    return await asyncio.to_thread(score)


def _with_candidates(store: Store, run: Run, wait: ev.ReviewRequested, folder: Path) -> Iterator[Read]:
    """The run's files under each choice among its doubts' candidates, the first candidates first."""
    choices = [
        [Reviewed(artifact=doubt.artifact, pointer=doubt.pointer, value=one.value) for one in doubt.candidates]
        for doubt in wait.doubts
        if doubt.candidates and not doubt.line
    ]
    texts = [(file.artifact, store.text(file.content)) for file in wait.files if file.content]
    for answers in islice(product(*choices), _MOST_CHOICES):
        files = {file.path: amended(file.path, text, run.schema(file), answers).encode() for file, text in texts}
        yield partial(_read_from, files, in_folder(folder))


def _read_from(files: Mapping[str, bytes], otherwise: Read, path: str) -> bytes | None:
    return files.get(path) or otherwise(path)


def audit_verdicts(events: Sequence[ev.Event], oracle: Sequence[Expectation], store: Store) -> Verdicts:
    """Holds each verdict against what the oracle says of the files as they were then."""

    def were_right(moment: int) -> bool:
        files = recorded_files(events[:moment], store)
        return not judge(oracle, lambda path: store.get(files[path]) if path in files else None)

    tally = Counter(
        (event.verdict, were_right(moment)) for moment, event in enumerate(events) if isinstance(event, ev.VerdictGiven)
    )
    return Verdicts(
        true_passes=tally["pass", True],
        false_passes=tally["pass", False],
        true_fails=tally["fail", False],
        false_fails=tally["fail", True],
    )


async def _plan() -> Plan:
    return await asyncio.to_thread(Plan.load, activity.info().workflow_id or "")


async def _refresh(reader: RunReader) -> bool:
    """Whether Temporal answered. A server that is restarting must not end the eval."""
    try:
        await reader.refresh()
    except RPCError as error:
        if error.status == RPCStatusCode.NOT_FOUND:
            raise RunError("internal_error", f"The run {reader.trace.id} was deleted before it was scored.") from None
        return False
    return True
