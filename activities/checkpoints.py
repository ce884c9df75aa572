"""The end of a turn, and the end of a run."""

import asyncio
import stat
from itertools import islice

from temporalio import activity

from activities.host import Host
from activities.tools.workspace import UNLISTED
from sklo.config.inputs import work_dir
from sklo.history.work import Checkpoint, CheckpointRequest, FinishRequest
from sklo.record import Record
from sklo.store import snapshots
from sklo.store.receipts import Receipts
from sklo.store.snapshots import MAX_FILES, Snapshot


async def checkpoint(host: Host, request: CheckpointRequest) -> Checkpoint:
    """Snapshots the workspace. The state itself is kept by history, as this activity's input."""
    run, state = host.run(request.setup), request.state

    def work() -> Checkpoint:
        root = work_dir(run.setup.config)
        found = dict(islice(run.workspace.walk(), MAX_FILES + 1))
        unseen = {name: "not entered" for name in found if name.rpartition("/")[2] in UNLISTED}
        if len(found) > MAX_FILES:
            unseen["…"] = f"the folder has more than {MAX_FILES:,} entries"
        snapshot = snapshots.take(
            host.store,
            root,
            (item for item in found.items() if item[0] not in unseen),
            previous=host.store.load(Snapshot, state.snapshot) if state.snapshot else Snapshot(),
            first={*state.owed, *state.written},
            limit_bytes=run.setup.config.limits.snapshot_bytes,
            is_secret=lambda data: run.credentials.mask_bytes(data) != data,
        )
        snapshot.left_out.update(unseen)
        files = sum(not stat.S_ISDIR(found[name].st_mode) for name in snapshot.entries)
        return Checkpoint(snapshot=host.store.save(snapshot), files=files, left_out=len(snapshot.left_out))

    return await asyncio.to_thread(work)


async def finish(host: Host, request: FinishRequest) -> Record:
    """Lets go of what the run held. A run that may yet be retried keeps its receipts."""
    await host.mcp.close()
    host.transcripts.forget(request.state.worker.transcript.head)
    host.requests.forget(request.state.worker.transcript.request)
    if request.completed:
        await asyncio.to_thread(Receipts(host.store, activity.info().workflow_id or "").clear)
    return Record()
