"""A follow-up: a new run in an ended one's folder, with its transcript and memory, and a new goal."""

import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sklo import settings
from sklo.client import launch
from sklo.client.inheriting import config_under
from sklo.client.runs import Runs, checked_id
from sklo.config import Artifact, RunConfig, Step
from sklo.config.inputs import find_inputs
from sklo.errors import SkloError
from sklo.history.messages import Message, Transcript
from sklo.history.setup import Resume, Setup
from sklo.history.state import Conversation, RunState
from sklo.record import Ref
from sklo.services.notices import Notices
from sklo.settings import Layer
from sklo.store import Store
from sklo.store.sightings import FORGOTTEN, Sightings
from sklo.store.snapshots import Snapshot
from sklo.text import clip
from sklo.trace import journal
from sklo.trace.projection import Trace
from sklo.trace.report import ending

_CUT_SHORT = "Error: the run ended before this call did, so its outcome is unknown."
_UNDONE = "The user has since undone your changes to these files, so that work is gone: {}."
_ADDED_TO = ("inputs", "library", "checks", "required_signals", "contracts", "read_only", "hidden")


@dataclass(frozen=True)
class Continued:
    id: str
    warnings: list[str]


async def continue_run(
    runs: Runs, trace: Trace, goal: str, changes: Layer, notices: Notices, run_id: str | None = None
) -> Continued:
    """Starts the follow-up. Lists in `changes`, such as checks, add to the earlier run's."""
    run_id = run_id if run_id is None else checked_id(run_id)
    if not ending(trace):
        say = f"sklo say {shlex.quote(trace.id)} TEXT"
        raise SkloError(f"The run {trace.id} is still open. Tell it something with `{say}`, or let it end first.")
    if not trace.prepared:
        raise SkloError(f"The run {trace.id} never began, so there is nothing to continue. Start a new run.")
    setup, last = runs.store.load(Setup, trace.prepared.setup), trace.last_state()
    undone = list(dict.fromkeys(path for undo in journal.undos(trace, runs.store) for path in undo.paths))
    config = _config(setup, last, goal, changes, undone)
    launch.check(config)
    launch.check_contracts(config)
    ready = await launch.get_ready(config, notices)
    start = runs.store.load(Snapshot, last.baseline) if last.baseline else Snapshot()
    read = {name for name in (*setup.inputs, *last.inputs) if name not in last.unread and _as_then(config, start, name)}
    state = RunState(
        steps=[] if config.steps or config.planning else [Step(text=clip(config.goal, 500))],
        worker=Conversation(role="worker", transcript=_transcript(setup.config, last, undone)),
        memory=last.memory,
        unread=[name for name in find_inputs(config) if name not in read],
        seen=_forgetting(runs.store, last, undone),
        opened={} if undone else last.opened,
        snapshot=last.snapshot,
    )
    resume = Resume(reason="fork", state=state, continues=trace.id)
    run_id = await ready.runs.start(ready.config, run_id, resume)
    journal.note(trace, runs.store, follow_up=run_id)
    return Continued(run_id, ready.warnings)


def _config(setup: Setup, last: RunState, goal: str, changes: Layer, undone: list[str]) -> RunConfig:
    old = setup.config
    if "goal" in changes or changes.get("work_dir", old.work_dir) != old.work_dir:
        raise SkloError("A follow-up's goal is its text, and it stays in its folder. Leave out --goal and --work-dir.")
    # An input that is gone is no reason to refuse a follow-up, and no pattern may pick up what the run wrote.
    inputs = [name for name in (*setup.inputs, *last.inputs) if Path(old.work_dir, name).is_file()]
    kept = old.model_dump(mode="json", include=set(_ADDED_TO)) | {"inputs": inputs}
    lists = {
        key: list(dict.fromkeys([*before, *added])) if isinstance(added := changes.get(key, []), list) else added
        for key, before in kept.items()
    }
    given = settings.checked(RunConfig, {"goal": goal, "artifacts": changes.get("artifacts", [])}).artifacts
    artifacts = [artifact.model_dump() for artifact in _artifacts(old, last, given, undone)]
    fresh: Layer = {"goal": goal, "steps": [], "planning": False, "ask": old.ask and not (given or lists["checks"])}
    return config_under(setup, fresh, changes, lists, {"artifacts": artifacts})


def _artifacts(old: RunConfig, last: RunState, given: tuple[Artifact, ...], undone: list[str]) -> list[Artifact]:
    """The earlier ones keep their rules, and needn't be written again unless they are named again."""
    found = {}
    for artifact in old.artifacts:
        if artifact.path not in last.written:
            found[artifact.path] = artifact
        elif artifact.path not in undone and Path(old.work_dir, artifact.path).exists():
            found[artifact.path] = artifact.model_copy(update={"may_preexist": True})
    for artifact in given:
        stated = artifact.model_dump(exclude_unset=True)
        found[artifact.path] = old.artifact(artifact.path).model_copy(update={"may_preexist": False, **stated})
    return list(found.values())


def _forgetting(store: Store, last: RunState, undone: list[str]) -> Ref | None:
    """What the worker has seen, without the files that an undo has changed since."""
    if not undone:
        return last.seen
    return Sightings(store, last.seen, last.opened | dict.fromkeys(undone, FORGOTTEN)).save()


def _as_then(config: RunConfig, start: Snapshot, name: str) -> bool:
    with suppress(OSError):
        status, entry = Path(config.work_dir, name).lstat(), start.get(name)
        return entry is not None and entry.signature[:2] == (status.st_size, status.st_mtime_ns)
    return False


def _transcript(old: RunConfig, last: RunState, undone: list[str]) -> Transcript:
    """The old one, with an answer to each call, as providers require. Without one, a note stands in for it."""
    transcript = last.worker.transcript
    if not transcript.head:
        transcript = transcript.tell(f"The goal was: {clip(old.goal, 2000)}\nYour last summary: {last.summary}")
    for call in last.worker.calls:
        result = Message(role="tool", content=_CUT_SHORT, call_id=call.id, tool=call.name, failed=True)
        transcript = transcript.add(result)
    return transcript.tell(_UNDONE.format(clip(", ".join(undone), 1000))) if undone else transcript
