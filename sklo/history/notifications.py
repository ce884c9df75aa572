"""What crosses Temporal when a run tells someone that it waits or has ended."""

from sklo.config import RunConfig
from sklo.history.events import RunFinished
from sklo.record import Record

REDELIVERY_WORKFLOW = "Redelivery"


class NotifyRequest(Record):
    ending: RunFinished | None = None
    """How the run is about to end. Without it, the run waits."""


class Notified(Record):
    warnings: tuple[str, ...] = ()


class Delivery(Record):
    config: RunConfig
    recipient: int
    """Its place in `notify`."""
    run: str
    status: str
    report: str


class Delivered(Record):
    problem: str | None = None
