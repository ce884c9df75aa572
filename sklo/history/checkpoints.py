"""The workspace between two turns, and at a run's end."""

from sklo.history.state import StoredState
from sklo.record import Record, Ref


class CheckpointRequest(Record):
    setup: Ref
    state: StoredState


class Checkpoint(Record):
    snapshot: Ref
    files: int
    left_out: int
    warnings: tuple[str, ...] = ()


class FinishRequest(Record):
    """Its presence in history is what lets a failed run be retried, even if the store is what failed."""

    state: StoredState
    completed: bool
    setup: Ref | None = None


class Finished(Record):
    edits: Ref | None = None
    """What a call that was cut short had done to the workspace."""
