"""How long an activity may go without a heartbeat, which depends on how far the worker is from its server."""

import os
from datetime import timedelta
from typing import Any

from temporalio import worker, workflow

from sklo.errors import SkloError
from sklo.proxies import is_loopback

REMOTE_SECONDS = 30
_VARIABLE = "SKLO_HEARTBEAT_SECONDS"


def pacing(address: str) -> list[worker.Interceptor]:
    """The worker's interceptors. On loopback there are no gaps, and the workflows' own short timeout stands."""
    if not (written := os.environ.get(_VARIABLE, "").strip()):
        return [] if is_loopback(address) else [_Pacing(REMOTE_SECONDS)]
    if not (written.isdecimal() and 2 <= int(written) <= 3600):
        raise SkloError(f"{_VARIABLE} must be a whole number of seconds from 2 to 3600, not {written!r}.")
    return [_Pacing(int(written))]


class _Pacing(worker.Interceptor):
    """Replay doesn't compare an activity's timeouts, so workers may differ in this and it can change in mid-run."""

    def __init__(self, seconds: int) -> None:
        class Outbound(worker.WorkflowOutboundInterceptor):
            def start_activity(self, input: worker.StartActivityInput) -> workflow.ActivityHandle[Any]:
                input.heartbeat_timeout = timedelta(seconds=seconds)
                return super().start_activity(input)

        class Inbound(worker.WorkflowInboundInterceptor):
            def init(self, outbound: worker.WorkflowOutboundInterceptor) -> None:
                super().init(Outbound(outbound))

        self._inbound = Inbound

    def workflow_interceptor_class(
        self, input: worker.WorkflowInterceptorClassInput
    ) -> type[worker.WorkflowInboundInterceptor]:
        return self._inbound
