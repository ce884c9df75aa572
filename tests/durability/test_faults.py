"""A fault of the machine fails the run with its cause, and after the cure a retry goes on where it stopped."""

import sys

import psutil
import pytest
from temporalio import workflow
from temporalio.worker import Worker

from sklo import temporal
from sklo.testing import call, turn, write
from tests.harness import DONE, TEXT, outcome, until

SCRIPT = [turn("wait", signal="GO"), write("out.md", TEXT), DONE]


def by_position(request):
    return SCRIPT[sum(message["role"] == "assistant" for message in request.json["messages"])]


async def failure(sklo):
    await sklo.signal("GO")
    return (await sklo.wait()).error


async def assert_a_retry_completes(sklo):
    await sklo.runs.retry(sklo.reader)
    assert (outcome(await sklo.wait()), (sklo.work / "out.md").read_text()) == ("completed", TEXT)
    assert len(sklo.asked()) == len(SCRIPT)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit a process that is running")
async def test_a_disk_that_takes_no_more_not_even_the_log(sklo, workers):
    worker = await workers.start()
    await sklo.start(by_position, goal=sklo.id)
    await sklo.waiting()
    limits = worker.rlimit(psutil.RLIMIT_FSIZE)
    worker.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
    error = await failure(sklo)
    assert error.code == "store_unavailable" and "Free space" in error.message
    assert not list(sklo.runs.store.root.rglob(".sklo-*"))
    worker.rlimit(psutil.RLIMIT_FSIZE, limits)
    await assert_a_retry_completes(sklo)


async def test_a_damaged_object(sklo, workers):
    await workers.start()
    await sklo.start(by_position, goal=sklo.id)
    await sklo.waiting()
    workers.kill()  # It has the transcript in its memory.
    path = sklo.runs.store.path((await sklo.trace()).last_state().worker.transcript.head)
    backup = path.read_bytes()
    path.write_bytes(backup[:-1])
    await workers.start("second")
    error = await failure(sklo)
    assert error.code == "store_unavailable" and "damaged" in error.message and str(path) in error.message
    path.write_bytes(backup)
    await assert_a_retry_completes(sklo)


async def test_a_deleted_work_dir(sklo):
    await sklo.start(by_position)
    await sklo.waiting()
    sklo.work.rmdir()
    error = await failure(sklo)
    assert error.code == "workspace_unavailable" and str(sklo.work) in error.message
    assert not sklo.work.exists()
    sklo.work.mkdir()
    await assert_a_retry_completes(sklo)


async def test_a_folder_that_the_worker_has_never_seen(sklo):
    sklo.work.rmdir()
    report = await sklo.run([write("out.md", TEXT), call("pwd"), DONE])
    assert outcome(report) == "workspace_unavailable" and "mount it" in report.error.message
    assert not sklo.work.exists() and not sklo.asked()
    sklo.work.mkdir()
    await assert_a_retry_completes(sklo)


@workflow.defn(name=temporal.RUN_WORKFLOW, sandboxed=False)
class AnotherVersion:
    @workflow.run
    async def run(self, config):
        await workflow.sleep(60)


async def test_a_worker_that_cant_replay_a_run_stalls_it_and_does_it_no_harm(sklo, workers):
    async def is_stalled():
        return ((await sklo.report()).doing or "").startswith("Stalled")

    await workers.start()
    await sklo.start(by_position)
    await sklo.waiting()
    workers.kill()
    async with Worker(sklo.runs.client, task_queue=workers.queue, workflows=[AnotherVersion]):
        await sklo.signal("GO")
        await until(is_stalled)
    await workers.start("second")
    assert outcome(await sklo.wait()) == "completed"
