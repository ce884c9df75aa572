"""Sends a run's report to a command or a URL. A failure is a warning, and is tried again."""

import asyncio
from contextlib import suppress

import httpx
import structlog
from temporalio import activity
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError

from activities.lifecycle.traces import with_ending
from activities.runtime.host import Host
from activities.runtime.processes import run_program
from sklo import settings
from sklo.config.credentials import Credentials
from sklo.config.notify import Recipient
from sklo.config.variables import expand
from sklo.errors import SkloError
from sklo.history.notifications import REDELIVERY_WORKFLOW, Delivered, Delivery, Notified, NotifyRequest
from sklo.home import home
from sklo.text import one_line
from sklo.trace.report import report

log = structlog.get_logger()

ATTEMPT_SECONDS = 20
_PRINTED_BYTES = 4000


async def notify(host: Host, request: NotifyRequest) -> Notified:
    try:
        return await _tell_all(host, request)
    except Exception as error:  # The run goes on whatever this is, so it has to show as a warning.
        log.exception("notification.crashed")
        return Notified(warnings=(host.mask(f"Nobody in notify was told: {one_line(str(error), 400)}"),))


async def _tell_all(host: Host, request: NotifyRequest) -> Notified:
    trace = await with_ending(request.ending)
    config = trace.prepared.config if trace.prepared else await asyncio.to_thread(settings.effective, trace.input)
    told = await asyncio.to_thread(report, trace, host.store)
    told.doing = None  # It would be this very activity.
    line = Credentials.of(config).mask(told.model_dump_json()) + "\n"
    deliveries = [
        Delivery(config=config, recipient=number, run=told.id, status=told.status, report=line)
        for number in range(len(config.notify))
    ]
    warnings = await asyncio.gather(*(_first_attempt(host, delivery) for delivery in deliveries))
    return Notified(warnings=tuple(filter(None, warnings)))


async def deliver(host: Host, delivery: Delivery) -> Delivered:
    recipient = delivery.config.notify[delivery.recipient]
    problem = await (_command(recipient.command, delivery) if recipient.command else _post(host, recipient, delivery))
    if problem:
        problem = one_line(Credentials.of(delivery.config).mask_unfinished(problem), 400).rstrip(".")
        log.warning("notification.failed", of=delivery.run, recipient=delivery.recipient, problem=problem)
    return Delivered(problem=problem)


async def _first_attempt(host: Host, delivery: Delivery) -> str | None:
    """The warning, if it fails."""
    if not (problem := (await deliver(host, delivery)).problem):
        return None
    info = activity.info()
    name = f"notify-{info.workflow_run_id}-{info.activity_id}-{delivery.recipient}"
    with suppress(WorkflowAlreadyStartedError):  # By this very activity, before a crash.
        await activity.client().start_workflow(
            REDELIVERY_WORKFLOW,
            delivery,
            id=name,
            task_queue=info.task_queue,
            id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
        )
    return (
        f"notify.{delivery.recipient} failed to take the report ({delivery.status}): {problem}. "
        f"The Temporal workflow {name} tries again for about an hour."
    )


async def _command(command: str, delivery: Delivery) -> str | None:
    """It runs outside work_dir, where the model could have put a script or a module for it to pick up."""
    variables = {"SKLO_RUN": delivery.run, "SKLO_STATUS": delivery.status, "SKLO_WORK_DIR": delivery.config.work_dir}
    if delivery.config.path:
        variables["PATH"] = delivery.config.path
    try:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        ended = await run_program(
            ["/bin/sh", "-c", command],
            delivery.report.encode(),
            cwd=home(),
            variables=variables,
            seconds=ATTEMPT_SECONDS,
            most_bytes=_PRINTED_BYTES,
        )
    except (OSError, ValueError) as error:
        return f"the command can't be started: {error}"
    if ended.code is None:
        return f"the command was stopped after {ATTEMPT_SECONDS} s"
    printed = ended.printed.decode(errors="replace").strip()
    return f"the command exited {ended.code}: {printed}".removesuffix(": ") if ended.code else None


async def _post(host: Host, recipient: Recipient, delivery: Delivery) -> str | None:
    """What it says of a failure never quotes the URL or a header, either of which may be a secret."""
    try:
        url, headers = expand(recipient.url or ""), {name: expand(value) for name, value in recipient.headers.items()}
    except SkloError:
        return f"it needs {' and '.join(sorted(recipient.variables))} to be set where the worker runs"
    try:
        headers = {"content-type": "application/json", **{name.lower(): value for name, value in headers.items()}}
        async with (
            asyncio.timeout(ATTEMPT_SECONDS),
            host.http.stream("POST", url, content=delivery.report, headers=headers) as response,
        ):
            return None if response.is_success else f"the server answered {response.status_code}"
    except TimeoutError:
        return f"the server gave no answer within {ATTEMPT_SECONDS} s"
    except httpx.ConnectError as error:
        return f"the server can't be reached: {error}"
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        return f"the request failed with {type(error).__name__}"
