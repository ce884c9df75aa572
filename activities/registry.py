"""Binds each operation to the function that does it."""

from collections.abc import Awaitable, Callable
from typing import Any

import structlog
from temporalio import activity
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError

from activities.checks.runs import check_assertions, recheck_hashes
from activities.diagnosis import inspection
from activities.fanout import trials
from activities.fanout.batches import collect, set_up_item, watch_item, watch_waiting
from activities.fanout.following import draw_audit, set_up_audit, table_item
from activities.inquiries import drafting, judging, reviewing
from activities.inquiries.judging import exhibits
from activities.inquiries.reviewing.sources import find_sources
from activities.lifecycle import checkpoints, notifications
from activities.lifecycle.handover import hand_over
from activities.model import attempt, compaction
from activities.runtime.heartbeats import beating
from activities.runtime.host import Host
from activities.setup import preparation, survey
from activities.tools import call
from sklo.batches.records import COLLECT, DRAW_AUDIT, SET_UP_AUDIT, SET_UP_ITEM, TABLE_ITEM, WATCH_ITEM, WATCH_WAITING
from sklo.errors import RunError, SkloError
from sklo.evals.records import SCORE_TRIAL, SET_UP_TRIAL, WATCH_TRIAL
from sklo.history import operations as ops
from sklo.history.operations import Operation, Request, Result

log = structlog.get_logger()

_WORTH_RETRYING = ("workspace_unavailable", "store_unavailable")
"""Another worker may see the folder, and a disk may clear in a moment."""
_ATTEMPTS = 6


def activities(host: Host) -> list[Callable[..., Any]]:
    return [
        _bind(host, ops.PREPARE, preparation.prepare),
        _bind(host, ops.SURVEY, survey.survey),
        _bind(host, ops.DRAFT, drafting.draft),
        _bind(host, ops.READ_GOAL, drafting.read_goal),
        _bind(host, ops.JUDGE, judging.judge),
        _bind(host, ops.TAKE_REVIEW, reviewing.take_review),
        _bind(host, ops.AMEND, reviewing.amend),
        _bind(host, ops.FIND_SOURCES, find_sources),
        _bind(host, ops.CALL_MODEL, attempt.call_model),
        _bind(host, ops.COMPACT, compaction.compact),
        _bind(host, ops.CALL_TOOL, call.call_tool),
        _bind(host, ops.PREVIEW, call.preview),
        _bind(host, ops.ASSERT, check_assertions),
        _bind(host, ops.LAY_OUT, exhibits.lay_out),
        _bind(host, ops.RECHECK, recheck_hashes),
        _bind(host, ops.BASELINE, checkpoints.checkpoint),
        _bind(host, ops.CHECKPOINT, checkpoints.checkpoint),
        _bind(host, ops.FINISH, checkpoints.finish),
        _bind(host, ops.NOTIFY, notifications.notify),
        _bind(host, ops.DELIVER, notifications.deliver),
        _bind(host, ops.INSPECT, inspection.inspect),
        _bind(host, SET_UP_TRIAL, trials.set_up_trial),
        _bind(host, WATCH_TRIAL, trials.watch_trial),
        _bind(host, SCORE_TRIAL, trials.score_trial),
        _bind(host, SET_UP_ITEM, set_up_item),
        _bind(host, WATCH_ITEM, watch_item),
        _bind(host, WATCH_WAITING, watch_waiting),
        _bind(host, DRAW_AUDIT, draw_audit),
        _bind(host, SET_UP_AUDIT, set_up_audit),
        _bind(host, TABLE_ITEM, table_item),
        _bind(host, COLLECT, collect),
        hand_over(host),
    ]


def _bind(
    host: Host, operation: Operation[Request, Result], function: Callable[[Host, Request], Awaitable[Result]]
) -> Callable[..., Any]:
    """An activity that heartbeats, and whose every failure carries one of Sklo's error codes."""

    async def run(request: Request) -> Result:
        info = activity.info()
        with beating(), structlog.contextvars.bound_contextvars(run=info.workflow_id, activity=operation.name):
            try:
                async with host.store.batch():
                    return await function(host, request)
            except SkloError as error:
                code = error.code if isinstance(error, RunError) else "invalid_config"
                log.warning("activity.failed", code=code, message=str(error))
                final = code not in _WORTH_RETRYING or info.attempt >= _ATTEMPTS
                raise ApplicationError(host.mask(str(error)), type=code, non_retryable=final) from None
            except Exception as error:
                log.exception("activity.crashed")
                message = f"{operation.name} crashed with {error!r:.1000}. This is a bug; the worker's log has more."
                raise ApplicationError(host.mask(message), type="internal_error", non_retryable=True) from None

    async def run_at_safe_point(request: Request, _changes: RawValue) -> Result:
        return await run(request)

    bound: Callable[..., Any] = run_at_safe_point if operation.is_safe_point else run
    bound.__annotations__ |= {"request": operation.request, "return": operation.result}
    return activity.defn(name=operation.name)(bound)
