"""Runs that this and earlier versions recorded must go on opening, and those of this format replaying.

If a change to the workflow breaks one, guard it with `workflow.patched`, or raise `sklo.upgrades.formats.FORMAT`.
"""

import gzip
import json

import pytest
from temporalio.worker import Replayer

import worker
from sklo import settings
from sklo.client import upkeep
from sklo.errors import SkloError
from sklo.home import home
from sklo.store import Store
from sklo.temporal.payloads import CONVERTER
from sklo.trace.bodies import Bodies
from sklo.trace.report import report
from sklo.upgrades.formats import FORMAT_SINCE
from tests.harness import DONE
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
async def test_it_replays_or_says_that_it_is_of_an_older_format(path, tmp_path, capsys):
    executions = Recording.load(path).executions
    await replay(executions, tmp_path)
    is_older = tuple(map(int, path.parent.name.split("."))) < FORMAT_SINCE
    assert capsys.readouterr().out.count("was not replayed") == (len(executions) if is_older else 0)


@pytest.mark.parametrize("path", sorted(RECORDED.glob("*/eval.history.gz")), ids=lambda path: path.parent.name)
async def test_an_open_eval_replays(path, tmp_path, capsys):
    await replay([json.loads(gzip.decompress(path.read_bytes()))], tmp_path)
    assert not capsys.readouterr().out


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
    assert trace.last_state().turn > 0 or recording.status in ("running", "waiting")


def test_an_older_input_is_still_a_full_config():
    (home() / "config.toml").write_text('instruction_of_no_version = "Not even read."')
    given = Recording.load(RECORDED / "0.1.0" / "repair.json.gz").trace().input
    assert settings.effective(given).goal == given["goal"]


async def test_an_older_history_fails_its_task_and_never_runs():
    (history,) = Recording.load(RECORDED / "0.1.0" / "still_open.json.gz").histories()
    with pytest.raises(Exception, match="has not been handed over"):
        await Replayer(workflows=worker.WORKFLOWS, data_converter=CONVERTER).replay_workflow(history)


async def test_a_history_that_the_workflow_would_not_have_made_is_refused(sklo, tmp_path):
    await sklo.run([DONE])
    execution = (await sklo.runs.client.get_workflow_handle(sklo.id).fetch_history()).to_json_dict()
    await replay([execution], tmp_path)
    with pytest.raises(SkloError, match=r"does not replay.*call_model"):
        await replay([json.loads(json.dumps(execution).replace('"call_model"', '"call_tool"'))], tmp_path)
