"""A note that a changing call has begun, and then how it ended, so that a crash never makes it run twice."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from sklo.history.calls import ToolOutcome
from sklo.record import Record
from sklo.store.changes import Edits
from sklo.store.objects import Store, digest
from sklo.store.snapshots import Snapshot


class Receipt(Record):
    began_ns: int
    intended_sha256: str | None = None
    """For a file write, the hash of the file once it is done."""
    replaced: Edits | None = None
    """For a file write, what was there."""
    before: Snapshot | None = None
    """For any other call, the workspace as it found it, until its edits are on record."""
    outcome: ToolOutcome | None = None


class Receipts:
    def __init__(self, store: Store, run_id: str) -> None:
        self._store = store
        self._folder = store.root / "receipts" / digest(run_id.encode())[:32]

    def read(self, call_id: str) -> Receipt | None:
        """A receipt that can't be read still says that the call began."""
        try:
            return Receipt.model_validate_json(self._path(call_id).read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            return Receipt(began_ns=time.time_ns())

    def begin(self, call_id: str, receipt: Receipt) -> bool:
        """True for only the first to ask, even if a worker that was given up for dead asks too."""
        return self._store.create(self._path(call_id), receipt.encode())

    def write(self, call_id: str, receipt: Receipt) -> None:
        self._store.write(self._path(call_id), receipt.encode())

    def take_unsettled(self) -> Snapshot | None:
        """The workspace before the last call, if that never ended. The caller puts its edits on record."""
        paths = sorted(self._folder.glob("[!.]*"), key=lambda path: path.stat().st_mtime_ns)
        with suppress(ValueError):
            if paths and (receipt := Receipt.model_validate_json(paths[-1].read_bytes())).before:
                self._store.write(paths[-1], receipt.model_copy(update={"before": None}).encode())
                return receipt.before
        return None

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, call_id: str) -> Path:
        return self._folder / digest(call_id.encode())[:32]
