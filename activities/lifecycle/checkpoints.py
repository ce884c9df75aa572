"""The workspace before the first turn and after each, and the end of a run."""

import asyncio
from collections import Counter
from collections.abc import Collection

from temporalio import activity

from activities.runtime import telemetry
from activities.runtime.host import Host, Run
from activities.tools.effects import Watch, record
from sklo.history.checkpoints import Checkpoint, CheckpointRequest, Finished, FinishRequest
from sklo.record import Ref
from sklo.store import Store
from sklo.store.changes import Edits
from sklo.store.journals import Journal
from sklo.store.overlaps import Overlaps
from sklo.store.receipts import Receipts
from sklo.store.snapshots import MAX_FILES, SECRET_NAME, TOO_LARGE, Snapshot
from sklo.text import count, one_line

_NAMED = 3


def snapshot_now(store: Store, run: Run, previous: Ref | None, first: Collection[str] = ()) -> Snapshot:
    """The workspace as it is. Only files that differ from `previous` are read, and those in `first` get room first.

    It blocks. The contents are in the store afterwards, and the snapshot itself is once the caller saves it.
    """
    return Watch(store, run.workspace, run.credentials, first).snapshot(previous)


async def checkpoint(host: Host, request: CheckpointRequest) -> Checkpoint:
    """Snapshots the workspace. The state itself is kept by history, as this activity's input."""
    run, state = host.run(request.setup), request.state

    def work() -> Checkpoint:
        first = {*state.owed, *state.written} if state.baseline else {*run.setup.inputs}
        snapshot = snapshot_now(host.store, run, state.snapshot, first)
        return Checkpoint(
            snapshot=host.store.save(snapshot),
            files=sum(not entry.is_folder for entry in snapshot.entries.values()),
            left_out=len(snapshot.left_out),
            warnings=() if state.baseline else unprotected(snapshot),
        )

    return await asyncio.to_thread(work)


def unprotected(snapshot: Snapshot) -> tuple[str, ...]:
    """What a person should know beforehand of the changes that could not be undone."""
    warnings = []
    if snapshot.depth is not None:
        warnings.append(
            f"The folder is too large to protect: it has more than {MAX_FILES:,} entries, so what a command changes "
            "in the deepest can't be seen or undone. Choose a smaller work_dir, or name folders in `hidden`."
        )
    reasons = Counter(entry.unkept for entry in snapshot.unkept.values() if not entry.is_folder)
    reasons.update(why for why in snapshot.left_out.values() if why == SECRET_NAME)
    for why, number in reasons.most_common(_NAMED):
        names = [name for name, reason in snapshot.left_out.items() if reason == why][:_NAMED]
        listed = one_line(", ".join(names), 300) + (", …" if number > _NAMED else "")
        warning = f"What a command does to {count(number, 'file')} can't be undone ({why}): {listed}."
        warnings.append(f"The folder is too large to protect whole. {warning}" if why == TOO_LARGE else warning)
    return tuple(warnings)


async def finish(host: Host, request: FinishRequest) -> Finished:
    """Lets go of what the run held. A run that may yet be retried keeps its receipts."""
    telemetry.end_run(request)
    await host.mcp.close()
    host.transcripts.forget(request.state.worker.transcript.head)
    host.requests.forget(request.state.worker.transcript.request)
    run_id = activity.info().workflow_id or ""
    if request.completed:
        await asyncio.to_thread(Receipts(host.store, run_id).clear)
    elif request.setup:
        run = host.run(request.setup)
        return Finished(edits=await asyncio.to_thread(_cut_short, host.store, run, run_id, request.state.turn))
    return Finished()


def _cut_short(store: Store, run: Run, run_id: str, turn: int) -> Ref | None:
    """The edits of a call whose worker died, in a run that ended before the call was taken up again."""
    if not (before := Receipts(store, run_id).take_unsettled()):
        return None
    seen = Watch(store, run.workspace, run.credentials).since(before)
    edits = Overlaps(store, run.workspace.root, run_id).end_command(seen, watched_throughout=False)
    return record(store, Journal(store, run_id), Edits(edits=tuple(edits)), turn)
