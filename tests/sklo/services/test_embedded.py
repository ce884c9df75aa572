import json
import os
import sys

import psutil
import pytest
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest

from sklo import settings
from sklo.client.runs import Runs
from sklo.errors import SkloError
from sklo.home import home, temporal_port
from sklo.services import embedded
from sklo.services.notices import Notices
from sklo.services.service import Service, answers, exclusively
from sklo.testing import turn
from tests.harness import DONE, Driver, cli, outcome, until


@pytest.fixture(autouse=True)
def nothing_left_running():
    yield
    embedded.down()


def worker():
    children = psutil.Process(Service("worker").running().pid).children()
    return children[0] if children else None


async def test_a_run_outlives_a_dead_worker_new_variables_and_a_down(tmp_path, monkeypatch):
    monkeypatch.setenv("OLD_KEY", "the first key")
    assert json.loads(cli("up", "--json").stdout)["temporal"] == f"127.0.0.1:{temporal_port()}"
    sklo = Driver(tmp_path, runs := await Runs.connect())
    described = await runs.client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace="default"))
    assert described.config.workflow_execution_retention_ttl.ToTimedelta() == embedded.RETENTION

    (first := worker()).kill()
    layer = sklo.layer([turn("wait", signal="GO"), DONE])
    await runs.start(config := settings.resolve(layer), sklo.id)
    await sklo.waiting()
    assert (second := worker()) != first
    await embedded.up(config, Notices())
    assert worker() == second

    keyed = settings.resolve(layer, {"roles": {"worker": {"api_key_env": "NEW_KEY"}}})
    with pytest.raises(SkloError, match="NEW_KEY"):
        await embedded.up(keyed, Notices())
    monkeypatch.delenv("OLD_KEY")
    monkeypatch.setenv("NEW_KEY", "the second key")
    await embedded.up(keyed, Notices())
    assert {"OLD_KEY", "NEW_KEY"} <= (await until(worker)).environ().keys()
    assert not any(b"the second key" in path.read_bytes() for path in home().rglob("*") if path.is_file())

    assert json.loads(cli("down", "--json").stdout)["stopped"] == ["worker", "board", "temporal"]
    assert not answers(temporal_port())
    with pytest.raises(SkloError, match="sklo up"):
        await Runs.connect()
    await embedded.up(None, Notices())
    await sklo.signal("GO")
    assert outcome(await sklo.wait()) == "completed"
    sklo.model.close()


async def test_a_server_and_a_worker_that_someone_else_started_are_left_alone(stack, monkeypatch):
    monkeypatch.setenv("SKLO_PORT", str(stack.port))
    await until((await Runs.connect()).workers)
    await embedded.up(None, Notices())
    assert set(embedded.down()) <= {"board"}
    assert await (await Runs.connect()).workers()


def test_a_service_that_cant_start_shows_its_log():
    service = Service("worker")
    with exclusively():
        service.start([sys.executable, "-c", "exit('no such luck')"], mark="")
    with pytest.raises(SkloError, match="no such luck"):
        service.await_ready(lambda: False)


def test_a_service_that_ignores_the_request_to_stop_is_killed():
    service = Service("worker")
    with exclusively():
        service.start(["sh", "-c", "trap '' TERM; echo ready; sleep 600"], mark="", environment=os.environ)
    service.await_ready(service.log.read_text)
    assert service.stop(grace_seconds=0.1) and not service.running()
