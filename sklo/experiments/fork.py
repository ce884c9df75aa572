"""A new run from the end of another's turn: the same transcript, plan, memory and files, and no approval."""

import asyncio
import fcntl
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sklo import settings
from sklo.atomic import TEMPORARY_PREFIX
from sklo.client import launch
from sklo.client.inheriting import config_under
from sklo.client.runs import Runs, checked_id
from sklo.config import RunConfig
from sklo.errors import SkloError
from sklo.history.setup import Origin, Resume, Setup
from sklo.history.state import Help, RunState
from sklo.services.notices import Notices
from sklo.settings import Layer
from sklo.store import snapshots
from sklo.store.snapshots import Snapshot
from sklo.text import count
from sklo.trace.projection import Trace
from sklo.trace.report import ending

_IN_THE_TRANSCRIPT = ("goal", "inputs", "artifacts", "steps", "planning", "ask")
"""The worker has been told of these, and the plan rests on them."""
_CLAIM = f"{TEMPORARY_PREFIX}fork"
_MOST_MISSING = 200
_MISSING_NAMED = 10


@dataclass(frozen=True)
class Forked:
    id: str
    missing: tuple[str, ...]
    """Each path that the snapshot could not bring back, with the reason."""
    warnings: list[str]
    """All that the user should be told, the missing files included."""


async def fork(
    runs: Runs,
    trace: Trace,
    turn: int | None,
    work_dir: Path,
    changes: Layer,
    notices: Notices,
    run_id: str | None = None,
) -> Forked:
    """Starts a fork from the end of `turn`, or of the last one. If it can't start, `work_dir` is left as it was."""
    run_id = run_id if run_id is None else checked_id(run_id)
    state = _checkpoint(trace, turn)
    assert trace.prepared and state.snapshot
    setup, snapshot = runs.store.load(Setup, trace.prepared.setup), runs.store.load(Snapshot, state.snapshot)
    work_dir, original = settings.absolute(work_dir, Path.cwd()), Path(setup.config.work_dir)
    warnings = _check_folder(work_dir, original, is_open=not ending(trace))
    config = changed_config(setup, work_dir, changes)
    missing = _missing(snapshot)
    with _claimed(work_dir, snapshot) as release:
        launch.check(config.model_copy(update={"inputs": ()}))  # They are inherited, even those that are missing.
        await asyncio.to_thread(snapshots.restore, runs.store, snapshot, work_dir, original)
        ready = await launch.get_ready(config, notices)
        resume = Resume(
            reason="fork",
            state=inherited_state(state, setup.config, ready.config, missing),
            origin=Origin(run=trace.id, turn=state.turn, missing=missing),
            inherit=trace.prepared.setup,
        )
        release()
        run_id = await ready.runs.start(ready.config, run_id, resume)
    if _claims_the_end(state) and "worker" in changes.get("roles", {}):
        warnings.append(
            f"Turn {state.turn} ended by claiming the goal, so the changed worker is asked only if the checks refuse "
            "that claim. Fork an earlier turn, or start a new run, to have it do the work."
        )
    if missing:
        warnings.append(f"The fork lacks {count(len(snapshot.left_out), 'path')}: {_some(missing)}.")
    return Forked(run_id, missing, [*warnings, *ready.warnings])


def _checkpoint(trace: Trace, turn: int | None) -> RunState:
    if not (turns := trace.checkpoint_turns) or not trace.prepared:
        raise SkloError(f"The run {trace.id} has no checkpoint: `sklo run` makes one at its start and after each turn.")
    if state := trace.checkpoint(turns[-1] if turn is None else turn):
        return state if state.turn else state.model_copy(update={"baseline": state.snapshot})
    has = f"turns {turns[0]} to {turns[-1]}" if len(turns) > 1 else f"turn {turns[0]}"
    origin = trace.origin.origin if trace.origin else None
    earlier = f" For an earlier one, fork {origin.run}." if origin else ""
    raise SkloError(f"The run {trace.id} has no checkpoint after turn {turn}. Choose from {has}.{earlier}")


def _claims_the_end(state: RunState) -> bool:
    ends_step = state.claim is not None and state.claim.reply.action in ("complete", "step_done")
    return ends_step and state.step == len(state.steps) - 1


def _check_folder(work_dir: Path, original: Path, *, is_open: bool) -> list[str]:
    is_taken = work_dir.exists() and (not work_dir.is_dir() or any(work_dir.iterdir()))
    if work_dir == original or (is_taken and not (work_dir / _CLAIM).is_file()):
        raise SkloError(f"{work_dir} is in use, and a fork needs a folder of its own. Name a new or an empty one.")
    if not work_dir.is_relative_to(original):
        return []
    if is_open:
        raise SkloError(f"{work_dir} lies inside the folder of the original, which is still at work. Name one outside.")
    return [f"The fork's folder lies inside the original's, {original}, so a retry of that would see its files."]


@contextmanager
def _claimed(work_dir: Path, snapshot: Snapshot) -> Iterator[Callable[[], None]]:
    """Makes the folder, keeps a second fork out of it meanwhile, and puts it back as it was if the fork is refused.

    A claim that nobody holds was left by a fork that was killed. The caller releases its own before the run starts,
    so that no later fork clears a folder in which a run has worked.
    """
    existed, claim = work_dir.exists(), work_dir / _CLAIM
    with ExitStack() as held:
        try:
            work_dir.mkdir(parents=True, exist_ok=True)
            fcntl.flock(held.enter_context(claim.open("a")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SkloError(f"Another fork is filling the folder {work_dir}. Name another.") from None
        except OSError as error:
            raise SkloError(f"Can't take the folder {work_dir}: {error.strerror}. Name another.") from None
        left = (path.relative_to(work_dir).as_posix() for path in work_dir.rglob("*") if path != claim)
        if foreign := next((name for name in left if name not in snapshot.entries), None):
            raise SkloError(f"{work_dir} is in use: it holds {foreign}. Name a new or an empty folder.")
        _empty(work_dir)
        try:
            yield claim.unlink
        except SkloError:
            _empty(work_dir)
            claim.unlink(missing_ok=True)
            if not existed:
                work_dir.rmdir()
            raise


def _empty(work_dir: Path) -> None:
    for path in work_dir.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        elif path.name != _CLAIM:
            path.unlink()


def changed_config(setup: Setup, work_dir: Path, changes: Layer) -> RunConfig:
    """The frozen config under `changes`, with the copy of each protected file protected too."""
    if fixed := next((key for key in _IN_THE_TRANSCRIPT if key in changes), None):
        raise SkloError(f"A fork can't change {fixed}, which its transcript rests on. Start a new run instead.")
    old = setup.config
    protected = [Path(path) for path in (*old.read_only, *old.contracts, old.mcp_config) if path]
    inside = [path.relative_to(old.work_dir) for path in protected if Path(old.work_dir) in path.parents]
    read_only = [*old.read_only, *(str(work_dir / path) for path in inside)]
    return config_under(setup, {"read_only": read_only}, changes, {"work_dir": str(work_dir)})


def inherited_state(state: RunState, old: RunConfig, new: RunConfig, missing: tuple[str, ...]) -> RunState:
    """What a fork knows. It keeps the work, and nothing that was granted to the original or learnt of its models."""
    inbox = [text for text in state.inbox if text in state.heard]
    if granted := [f'"{name}"' for name, decision in state.signals.items() if decision.granted]:
        inbox.append(f"The work goes on in a new run, in which {', '.join(granted)} has to be granted again.")
    if missing:
        inbox.append(f"These could not be brought into this run's folder: {_some(missing)}.")
    before, after = old.roles.worker, new.roles.worker
    same_worker = (before.endpoint, before.model, old.guidance) == (after.endpoint, after.model, new.guidance)
    fresh: Layer = {"signals": {}, "inbox": inbox, "context_sizes": {}, "toolless": [], "started": None, "tokens": None}
    stall = state.help.stall if same_worker else None
    fresh |= {"guided": state.guided and same_worker, "help": Help(drafted=state.help.drafted, stall=stall)}
    fresh |= {"sent_back": [], "reviews": [], "audited": False, "reopened": False}
    return state.model_copy(update=fresh)


def _missing(snapshot: Snapshot) -> tuple[str, ...]:
    listed = [f"{name} ({why})" for name, why in snapshot.left_out.items()]
    more = len(listed) - _MOST_MISSING
    return (*listed[:_MOST_MISSING], f"… and {more:,} more") if more > 0 else tuple(listed)


def _some(missing: tuple[str, ...]) -> str:
    return ", ".join(missing[:_MISSING_NAMED]) + (", and more" if len(missing) > _MISSING_NAMED else "")
