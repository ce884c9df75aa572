import asyncio

import pytest

from activities.runtime.pacing import pacing
from sklo.errors import SkloError
from sklo.testing import call
from tests.harness import DONE, outcome, until


async def test_a_command_outlasts_a_gap_in_its_workers_heartbeats(sklo, workers):
    worker = await workers.start(SKLO_HEARTBEAT_SECONDS="60")
    command = "touch begun; while [ ! -e go ]; do sleep 0.1; done; echo finished"
    await sklo.start([call("run_command", command=command), DONE], approval="none")
    await until((sklo.work / "begun").exists)
    worker.suspend()
    await asyncio.sleep(6)
    worker.resume()
    described = await sklo.runs.client.get_workflow_handle(sklo.id).describe()
    assert [activity.attempt for activity in described.raw_description.pending_activities] == [1]
    (sklo.work / "go").touch()
    assert outcome(await sklo.wait()) == "completed" and "finished" in sklo.asked()[-1].tool_results[0]


def test_only_a_remote_cluster_gets_the_slow_pace_unasked(monkeypatch):
    assert pacing("temporal.example:7233") and not pacing("localhost:7233")
    monkeypatch.setenv("SKLO_HEARTBEAT_SECONDS", "soon")
    with pytest.raises(SkloError, match="SKLO_HEARTBEAT_SECONDS"):
        pacing("localhost:7233")
