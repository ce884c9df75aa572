"""How each item of a batch stands, kept in the store, since Temporal deletes a closed history in time."""

import shutil
from collections.abc import Sequence

from sklo.batches.records import BatchPlan, Collected, Drawn, ItemResult
from sklo.record import Record, Ref
from sklo.store import Store
from sklo.store.objects import digest


class _Waited(Record):
    run: str


class Ledger:
    """Any number of threads and processes may read and write one batch's ledger at once."""

    def __init__(self, store: Store, batch_id: str) -> None:
        self._store = store
        self._folder = store.root / "batches" / digest(batch_id.encode())[:32]

    def follow(self, plan: Ref) -> None:
        """Makes this the plan of the batch's latest attempt."""
        if self._read("plan").decode() != plan:
            self._store.write(self._folder / "plan", plan.encode())

    def plan(self) -> BatchPlan | None:
        """None if the batch has been deleted, or has not run since format 2."""
        return self._store.load(BatchPlan, ref) if (ref := self._read("plan").decode()) else None

    def record(self, result: ItemResult) -> None:
        """Replaces the item's result, unless a retry of the batch has given the item another run."""
        self._store.append(self._folder / "results", result)

    def results(self, plan: BatchPlan) -> dict[int, ItemResult]:
        """The latest of each item that has one."""
        return plan.kept | {found.item: found for found in self.every_result() if found.run == plan.run_of(found.item)}

    def every_result(self) -> list[ItemResult]:
        return self._store.appended(ItemResult, self._folder / "results")

    def note_waiting(self, run: str) -> None:
        self._store.append(self._folder / "waited", _Waited(run=run))

    def waited(self) -> set[str]:
        """The runs that the batch left to wait for a person."""
        return {waited.run for waited in self._store.appended(_Waited, self._folder / "waited")}

    def note_drawn(self, items: Sequence[int]) -> None:
        self._store.write(self._folder / "drawn", Drawn(items=tuple(items)).encode())

    def drawn(self) -> list[int] | None:
        """The items of the audit, once they have been drawn."""
        return list(Drawn.model_validate_json(data).items) if (data := self._read("drawn")) else None

    def note_collected(self, plan: BatchPlan, collected: Collected) -> None:
        self._store.write(self._folder / f"collected-{len(plan.earlier)}", collected.encode())

    def collected(self, plan: BatchPlan) -> Collected | None:
        """How this attempt last wrote the table."""
        return Collected.model_validate_json(data) if (data := self._read(f"collected-{len(plan.earlier)}")) else None

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _read(self, name: str) -> bytes:
        try:
            return (self._folder / name).read_bytes()
        except FileNotFoundError:
            return b""
