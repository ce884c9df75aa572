"""Backing off from a model server that is down, busy or still loading."""

from temporalio import workflow

from sklo.errors import RunError
from sklo.history.events import ProviderWaiting
from sklo.history.rounds import Fault, Position
from sklo.text import count
from workflows.runtime import Runtime, heed_cancel

_FIRST_SECONDS, _LONGEST_SECONDS = 0.25, 10.0
_MOST_ATTEMPTS = 1000
_FOR_NO_ANSWER = "Check that it is running, or raise limits.provider_patience_seconds."
_FOR_BROKEN_STREAMS = "See the server's log. If the model repeats itself, try another temperature or seed."


def delay(failures: int, retry_after: float | None) -> float:
    return max(retry_after or 0, min(_FIRST_SECONDS * 2.0 ** min(failures - 1, 10), _LONGEST_SECONDS))


class Patience:
    def __init__(self, run: Runtime) -> None:
        self._run, self._failures, self._spent = run, 0, 0.0

    async def wait(
        self, fault: Fault, limit_seconds: float, server: str, at: Position | None = None, took_seconds: float = 0
    ) -> None:
        """Sleeps before the next attempt, or gives up. A negative limit means that waiting won't help."""
        heed_cancel()
        self._failures += 1
        seconds = delay(self._failures, fault.retry_after)
        self._spent += seconds + (took_seconds if self._failures > 1 else 0)
        if self._spent > limit_seconds or self._failures >= _MOST_ATTEMPTS:
            asked = f" It asks for a wait of {fault.retry_after:.0f} s." if fault.retry_after else ""
            cure = _FOR_BROKEN_STREAMS if limit_seconds < 0 else _FOR_NO_ANSWER
            tried = f"{server} gave no reply in {count(self._failures, 'attempt')}"
            raise RunError("provider_unavailable", f"{tried}: {fault.message.rstrip('.')}.{asked} {cure}")
        where = at.model_dump() if at else {}
        self._run.note(ProviderWaiting(reason=fault.message, attempt=self._failures, seconds=seconds, **where))
        await workflow.sleep(seconds, summary="back off from the model server")
