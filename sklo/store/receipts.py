"""A note that a changing call has begun, and then how it ended, so that a crash never makes it run twice."""

import shutil
from pathlib import Path

from sklo.record import Record
from sklo.store.objects import Store, digest
from sklo.work import ToolOutcome


class Receipt(Record):
    began_ns: int
    intended_sha256: str | None = None
    """For a file write, the hash of the file once it is done."""
    outcome: ToolOutcome | None = None


class Receipts:
    def __init__(self, store: Store, run_id: str) -> None:
        self._store = store
        self._folder = store.root / "receipts" / digest(run_id.encode())[:32]

    def read(self, call_id: str) -> Receipt | None:
        path = self._path(call_id)
        return Receipt.model_validate_json(path.read_bytes()) if path.exists() else None

    def write(self, call_id: str, receipt: Receipt) -> None:
        self._store.write(self._path(call_id), receipt.encode())

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, call_id: str) -> Path:
        return self._folder / digest(call_id.encode())[:32]
