"""Runs that this and earlier versions recorded must go on replaying and opening.

If a change to the workflow breaks one, guard the change with `workflow.patched`.
"""

import json

import pytest

import worker
from sklo import __version__
from sklo.client import upkeep
from sklo.errors import SkloError
from sklo.store import Store
from sklo.trace.bodies import Bodies
from sklo.trace.report import report
from tests.replay.recording import RECORDED, Recording

each_recording = pytest.mark.parametrize(
    "path", sorted(RECORDED.glob("*/*.json.gz")), ids=lambda path: str(path.relative_to(RECORDED))
)


async def replay(executions, folder):
    paths = [folder / f"{number}.json" for number in range(len(executions))]
    for path, execution in zip(paths, executions, strict=True):
        path.write_text(json.dumps(execution))
    await worker.replay(paths)


@each_recording
async def test_it_replays(path, tmp_path):
    await replay(Recording.load(path).executions, tmp_path)


@each_recording
def test_it_opens_with_every_body_whole(path):
    recording, store = Recording.load(path), Store()
    assert [store.put(text.encode()) for text in recording.objects.values()] == list(recording.objects)
    trace, bodies = recording.trace(), Bodies(store)
    events = [bodies.expand(event) for event in trace.events]
    assert [event["type"] for event in events] == recording.event_types
    assert not [event for event in events if "unavailable" in event]
    assert upkeep.check_store(trace, store) == (len(recording.objects), [])
    assert report(trace, store).status == recording.status
    assert trace.last_state().turn > 0


async def test_a_history_that_the_workflow_would_not_have_made_is_refused(tmp_path):
    (execution,) = Recording.load(RECORDED / __version__ / "repair.json.gz").executions
    with pytest.raises(SkloError, match=r"does not replay.*call_model"):
        await replay([json.loads(json.dumps(execution).replace('"call_model"', '"call_tool"'))], tmp_path)
