"""Runs that start by the clock, as Temporal Schedules."""

import asyncio
import re
from dataclasses import replace
from datetime import datetime
from zoneinfo import available_timezones

from temporalio.client import (
    Client,
    Schedule,
    ScheduleActionExecutionStartWorkflow,
    ScheduleActionStartWorkflow,
    ScheduleAlreadyRunningError,
    ScheduleDescription,
    ScheduleListActionStartWorkflow,
    ScheduleSpec,
    ScheduleUpdate,
    ScheduleUpdateInput,
)
from temporalio.service import RPCError, RPCStatusCode

from sklo import temporal
from sklo.client import cron
from sklo.config import RunConfig
from sklo.errors import SkloError
from sklo.history.events import Headline
from sklo.record import Record
from sklo.text import suggestion

MAX_CONFIG_BYTES = 200_000
_NAME = re.compile(r"\w[\w.-]{0,99}")


class Timing(Record):
    """As it was written. Temporal keeps only the calendar that it makes of it."""

    cron: str
    timezone: str = "UTC"


class Scheduled(Timing):
    name: str
    goal: str
    work_dir: str
    next: datetime | None = None
    last_run: str | None = None
    skipped: int = 0
    """How often it was due while its last run was still at work, or waited for a signal."""


def check(name: str, timing: Timing, config: RunConfig) -> None:
    """Finds what is wrong before any service is started for it."""
    if not _NAME.fullmatch(name):
        raise SkloError(f"{name[:50]!r} can't be a schedule's name. Use up to 100 letters, digits, '.', '-' and '_'.")
    if timing.timezone != "UTC" and timing.timezone not in (zones := available_timezones()):
        hint = suggestion(timing.timezone, zones) or " Name one such as 'Europe/Bratislava'."
        raise SkloError(f"There is no time zone {timing.timezone[:50]!r}.{hint}")
    cron.for_temporal(timing.cron)
    if len(config.model_dump_json().encode()) > MAX_CONFIG_BYTES:
        raise SkloError("A schedule's config has at most 200 KB. Move long texts to files and name them as inputs.")


async def add(client: Client, name: str, timing: Timing, config: RunConfig) -> Scheduled:
    headline = Headline.of(config)
    action = _action(name, config.model_dump(mode="json"), temporal.task_queue())
    spec = ScheduleSpec(cron_expressions=cron.for_temporal(timing.cron), time_zone_name=timing.timezone)
    try:
        await client.create_schedule(name, Schedule(action, spec), memo={"timing": timing, "headline": headline})
    except ScheduleAlreadyRunningError:
        raise SkloError(f"There is already a schedule {name!r}. `sklo schedule remove {name}` removes it.") from None
    except RPCError as error:
        if error.status != RPCStatusCode.INVALID_ARGUMENT:
            raise
        raise SkloError(f"--cron {timing.cron[:100]!r} is refused: {error.message}. {cron.HELP}") from None
    handle = client.get_schedule_handle(name)
    added = await _scheduled(described := await handle.describe())
    try:
        if added.next is None:
            raise SkloError(f"--cron {timing.cron[:100]!r} names a time that never comes. {cron.HELP}")
        if timing.timezone != "UTC":
            cron.check_clock_changes(timing.cron, timing.timezone, described.schedule.spec.calendars)
    except SkloError:
        await handle.delete()
        raise
    return added


def _action(name: str, config: object, task_queue: str) -> ScheduleActionStartWorkflow:
    due = temporal.DUE_PREFIX + name  # Temporal adds the time.
    return ScheduleActionStartWorkflow(temporal.DUE_WORKFLOW, config, id=due, task_queue=task_queue)


async def upgrade(client: Client, task_queue: str) -> None:
    """A schedule of format 2 starts its runs itself, so one that waits in review would hold up the next."""

    def upgraded(found: ScheduleUpdateInput) -> ScheduleUpdate | None:
        schedule = found.description.schedule
        action = schedule.action
        if not isinstance(action, ScheduleActionStartWorkflow) or action.task_queue != task_queue:
            return None
        return ScheduleUpdate(replace(schedule, action=_action(found.description.id, action.args[0], task_queue)))

    async for entry in await client.list_schedules():
        action = entry.schedule.action if entry.schedule else None
        is_old = isinstance(action, ScheduleListActionStartWorkflow) and action.workflow == temporal.RUN_WORKFLOW
        if is_old and await find(client, entry.id):
            await client.get_schedule_handle(entry.id).update(upgraded)


async def every(client: Client) -> list[Scheduled]:
    """Sklo's schedules by name. Temporal's list lags, so each is looked up."""
    names = sorted([entry.id async for entry in await client.list_schedules()])
    return [found for found in await asyncio.gather(*(find(client, name) for name in names)) if found]


async def remove(client: Client, name: str) -> None:
    """Its runs stay, and one that is open goes on."""
    if not await find(client, name):
        hint = suggestion(name, [schedule.name for schedule in await every(client)])
        raise SkloError(f"There is no schedule {name!r}.{hint} `sklo schedule list` shows them.")
    await client.get_schedule_handle(name).delete()


async def find(client: Client, name: str) -> Scheduled | None:
    """The schedule of this name, unless it is another program's."""
    try:
        described = await client.get_schedule_handle(name).describe()
    except RPCError as error:
        if error.status in (RPCStatusCode.NOT_FOUND, RPCStatusCode.INVALID_ARGUMENT):
            return None
        raise
    is_ours = {"timing", "headline"} <= described.raw_description.memo.fields.keys()
    return await _scheduled(described) if is_ours else None


async def _scheduled(described: ScheduleDescription) -> Scheduled:
    timing = await described.memo_value("timing", type_hint=Timing)
    headline = await described.memo_value("headline", type_hint=Headline)
    info = described.info
    last = info.recent_actions[-1].action if info.recent_actions else None
    return Scheduled(
        **dict(timing),
        name=described.id,
        goal=headline.goal,
        work_dir=headline.work_dir,
        next=next(iter(info.next_action_times), None),
        last_run=last.workflow_id.removeprefix(temporal.DUE_PREFIX)
        if isinstance(last, ScheduleActionExecutionStartWorkflow)
        else None,
        skipped=info.num_actions_skipped_overlap,
    )
