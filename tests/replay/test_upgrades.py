"""Runs that a real release began go on under this version. Starting workers is slow, so runs share an upgrade."""

import asyncio
import json
import os
import signal
import threading

import psutil
import pytest
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import ResetWorkflowExecutionRequest

from sklo import __version__
from sklo.batches import batches
from sklo.client import upkeep
from sklo.client.runs import Runs, list_executions
from sklo.evals import evals
from sklo.services import embedded
from sklo.services.service import Service
from sklo.temporal import RUN_WORKFLOW, TASK_TIMEOUT
from sklo.testing import Reply, call, say, turn, write
from sklo.trace.projection import Trace
from sklo.trace.report import report
from sklo.upgrades import joining
from sklo.upgrades.executions import first_task
from sklo.upgrades.sweeper import Sweeper
from tests.harness import DONE, TEXT, Driver, cli, outcome, toml, until
from tests.replay.conftest import RELEASES
from tests.sklo.batches.test_batches import TASK, clerk, mail, orders, reaches
from tests.suites import write_task

PAY = call("run_command", command="echo paid >> ledger.txt")
WAIT = turn("wait", signal="GO", memory={"host": "zeus"})


@pytest.fixture
async def begin(sklo, workers):
    """Starts a run from a plain input, which whatever worker polls completes in its own way."""
    drivers = []

    async def begin(name, script, **config):
        (sklo.root / name).mkdir()
        drivers.append(run := Driver(sklo.root / name, sklo.runs))
        (run.work / "notes.txt").write_text(TEXT)
        given = run.layer(script, **config)
        start = sklo.runs.client.start_workflow
        await start(RUN_WORKFLOW, given, id=run.id, task_queue=workers.queue, task_timeout=TASK_TIMEOUT)
        return run

    yield begin
    for run in drivers:
        run.model.close()


def when(event, *replies):
    """A script whose last reply is held back until `event` is set."""
    said = []

    def script(_):
        said.append(None)
        if len(said) >= len(replies):
            event.wait(120)
        return replies[min(len(said), len(replies)) - 1]

    return script


async def decide(run, **decision):
    held = (await run.waiting())["call_id"]
    await run.runs.decide_call(await run.trace(), held, **{"approved": True, **decision})
    return held


async def kinds(run):
    return [event["type"] for event in await run.events()]


async def read_afresh(run):
    followed, run.reader = await run.events(), None
    assert await run.events() == followed
    return followed


async def reset(run, task):
    """As a person does in Temporal Web."""
    history = await run.runs.client.get_workflow_handle(run.id).fetch_history()
    request = ResetWorkflowExecutionRequest(
        namespace=run.runs.connection.namespace,
        workflow_execution=WorkflowExecution(workflow_id=run.id),
        reason="Once more",
        workflow_task_finish_event_id=task(history.events).event_id,
        request_id=history.run_id + str(len(history.events)),
    )
    await run.runs.connection.workflow_service.reset_workflow_execution(request)


def last_task(events):
    return first_task(events[::-1])


async def test_waiting_runs_go_on_with_what_was_sent_while_no_worker_ran(sklo, workers, start_old_worker, begin):
    early = await begin("early", [WAIT, turn("wait", signal="MORE"), DONE])
    await early.signal("say", "Said before any worker saw the run.")
    await start_old_worker()
    payments = [Reply(calls=[*PAY.calls, *PAY.calls, *write("out.md", TEXT).calls]), DONE]
    unseen, meanwhile = [await begin(name, payments, approval="changes") for name in ("unseen", "meanwhile")]
    checked = await begin("checked", [DONE], checks=["echo once >> ledger.txt", "true"], sandbox="off")
    guided = await begin("guided", [Reply(text=TEXT)], guidance="on", artifacts=["out.md"], approval="changes")
    looks = [call("list_files"), call("read_file", path="notes.txt"), call("search_files", pattern="key")]
    long = await begin("long", [*looks, WAIT, DONE], limits={"history_events": 30})
    cancelled = await begin("cancelled", [PAY, WAIT, DONE], approval="none")
    runs = (early, unseen, meanwhile, checked, guided, long, cancelled)
    for run in (unseen, meanwhile, checked):
        await decide(run)
    waits = {run: await run.waiting() for run in runs}
    before = {run: await run.events() for run in runs}
    asked = {run: len(run.asked()) for run in runs}
    baseline = (await meanwhile.trace()).checkpoint(0)
    workers.kill("old")

    await early.signal("GO", "Go ahead.")
    await decide(unseen, message="Last time.")
    await sklo.runs.cancel(await cancelled.trace())
    await Sweeper(sklo.runs, workers.queue).clear_the_way()  # As by a worker that then dies.
    assert await meanwhile.waiting() == waits[meanwhile]
    await decide(meanwhile, approved=False)
    await workers.start("new")

    assert (await early.waiting())["name"] == "MORE"
    await early.signal("MORE")
    assert (await early.wait()).memory == {"host": "zeus"}
    assert [early.asked()[-1].prompt.count(text) for text in ("Said before", "Go ahead.")] == [1, 1]
    for run, paid in ((unseen, 2), (meanwhile, 1)):
        await decide(run)
        await run.wait()
        assert (run.work / "ledger.txt").read_text() == "paid\n" * paid
        assert len(run.asked()) == 2 and len(run.asked()[-1].tool_results) == 3
    assert not baseline or (await meanwhile.trace()).last_state().baseline == baseline.snapshot  # 0.1.0 took none.
    assert "Last time." in unseen.asked()[-1].prompt
    for run in (checked, guided):
        await run.until_event("run.handed_over")
        assert await decide(run) == waits[run]["call_id"]
        await run.wait()
        assert len(run.asked()) == asked[run]
    assert ((checked.work / "ledger.txt").read_text(), (guided.work / "out.md").read_text()) == ("once\n", TEXT)
    await long.signal("GO")
    assert outcome(await cancelled.wait()) == "cancelled"
    await sklo.runs.retry(cancelled.reader)
    await cancelled.signal("GO")

    for run in runs:
        assert outcome(await run.wait()) == "completed"
        events = await read_afresh(run)
        assert events[: len(before[run])] == before[run]
        assert [event["version"] for event in events if event["type"] == "run.handed_over"] == [__version__]
        assert (await kinds(run)).count("run.finished") == (2 if run is cancelled else 1)
    assert (cancelled.work / "ledger.txt").read_text() == "paid\n" and len(long.asked()) == 5

    async def listed():
        return [listing.status for listing in await sklo.runs.list() if listing.id in {run.id for run in runs}]

    async def all_completed():
        return await listed() == ["completed"] * len(runs)

    await until(all_completed)
    alone, history = Trace(early.id), await sklo.runs.client.get_workflow_handle(early.id).fetch_history()
    joining.feed(alone, history.run_id, history.events)  # As when the old execution has expired.
    remains = report(alone, sklo.runs.store)
    assert (remains.status, remains.memory) == ("completed", {"host": "zeus"}) and "retention" in remains.warnings[-1]
    found = await upkeep.verify(sklo.runs, await unseen.trace())
    assert (found.executions, found.not_replayed, found.problems) == (2, 1, [])
    assert "Not replayed" in long.cli("verify", long.id).stdout
    assert early.cli("export", early.id, "-o", "run.html").returncode == 0
    forked = unseen.cli("fork", unseen.id, "--work-dir", "second", "--json")
    assert json.loads(forked.stdout)["status"] == "completed"

    async def gone():
        return not await list_executions(sklo.runs.connection, f"WorkflowId = '{long.id}'")

    await upkeep.delete(sklo.runs, await long.trace())
    await until(gone)


async def test_a_new_worker_waits_for_the_old_one_and_takes_the_replies_that_it_finished(
    workers, start_old_worker, begin
):
    await start_old_worker()
    go = threading.Event()
    done = await begin("done", when(go, write("out.md", TEXT), DONE), artifacts=["out.md"])
    paying = await begin(
        "paying", lambda request: DONE if request.tool_results else go.wait(120) and PAY, approval="none"
    )
    plan = say(steps=["Read it."], inputs=["notes.txt", "missing.txt"])
    planned = await begin("planned", [call("read_file", path="notes.txt"), DONE], planner=when(go, plan))
    await until(lambda: len(done.asked()) == 2 and paying.asked() and planned.asked("planner"))

    starting = asyncio.create_task(workers.start("new"))
    await asyncio.sleep(0)
    await until(lambda: "handover.waiting" in workers.log("new"))
    assert "worker.started" not in workers.log("new")
    workers.running["old"].send_signal(signal.SIGTERM)
    await until(lambda: "worker.draining" in workers.log("old"))
    await asyncio.sleep(1)
    go.set()
    await starting

    for run in (done, paying, planned):
        assert outcome(await run.wait()) == "completed"
        assert "run.handed_over" in await kinds(run) and len(run.asked()) == 2
    assert (paying.work / "ledger.txt").read_text() == "paid\n"
    assert len(planned.asked("planner")) == 1 and (await planned.events("plan.created"))[0]["inputs"] == ["notes.txt"]


@pytest.mark.parametrize("version", RELEASES)
async def test_an_open_eval_goes_on_with_its_open_run_and_can_stop_it(sklo, workers, release, start_old_worker):
    await start_old_worker()
    for name in ("first", "second"):
        write_task(sklo.root / "suite", name, run={"required_signals": ["GO"]}, signals=["GO"])
    go, never = threading.Event(), threading.Event()

    def script(request):
        (never if request.json.get("seed") == 7 else go).wait(120)
        return DONE if request.tool_results else write("answer.json", '{"host": "zeus7"}')

    layer = sklo.layer(script)
    names = {"goes-on": 1, "stopped": 7}
    for name, seed in names.items():
        layer["roles"]["worker"]["seed"] = seed
        lines = [f"{key} = {toml(layer[key])}\n" for key in ("roles", "scripted", "guidance", "validation")]
        (sklo.root / f"{name}.toml").write_text("".join(lines))
        words = ("eval", "suite", "--config", f"{name}.toml", "--id", f"{sklo.id}-{name}", "--detach")
        started = await asyncio.to_thread(cli, *words, cwd=sklo.root, env=os.environ | release)
        assert started.returncode == 0, started.stderr
    await until(lambda: len(sklo.asked()) == 2)
    workers.kill("old")
    await workers.start("new")
    await until(lambda: len(sklo.asked()) == 4)
    goes_on, stopped = [await evals.open_eval(sklo.runs, f"{sklo.id}-{name}") for name in names]
    await stopped.cancel()
    go.set()

    async def ended():
        return None if (report := await goes_on.report()).status == "running" else report

    assert [trial.result.outcome for trial in (await until(ended)).trials] == ["right", "right"]
    sklo.id = goes_on.plan.run_id(0)
    assert "run.handed_over" in await kinds(sklo)
    sklo.id, sklo.reader = stopped.plan.run_id(0), None
    assert outcome(await sklo.wait()) == "cancelled"
    never.set()


@pytest.mark.parametrize("version", ["0.2.0"])
async def test_an_open_batch_and_a_schedule_go_on(sklo, workers, release, start_old_worker):
    await start_old_worker()
    mail(sklo, "a", "b", "c")
    go = threading.Event()

    def detour(name):
        return [turn("wait", signal="GO")] if name == "a" else go.wait(120) and []

    def old(*words):
        done = cli(*words, cwd=sklo.root, env=os.environ | release)
        assert done.returncode == 0, done.stderr

    run_file = sklo.run_file(clerk(sklo.work, detour), **TASK)
    words = ("--each", "mail", "--collect", "all.jsonl", "--parallel", 1, "--id", sklo.id, "--detach")
    await asyncio.to_thread(old, "batch", run_file, *words)
    (nightly := sklo.root / "nightly").mkdir()
    scheduled = Driver(nightly, sklo.runs)
    await asyncio.to_thread(old, "schedule", "add", scheduled.id, scheduled.run_file([DONE]), "--cron", "0 3 1 1 *")
    await until(lambda: len(sklo.asked()) == 2)
    workers.kill("old")
    await workers.start("new")
    go.set()

    batch = await batches.open_batch(sklo.runs, sklo.id)
    sklo.id = (await reaches(batch, "waiting")).items[0].run
    await sklo.signal("GO")
    await reaches(batch, "completed")
    assert orders(sklo.work / "all.jsonl") == ["a", "b", "c"] and "run.handed_over" in await kinds(sklo)

    async def started():
        return [listed.id for listed in await sklo.runs.list() if listed.id.startswith(scheduled.id)]

    await (schedule := sklo.runs.client.get_schedule_handle(scheduled.id)).trigger()
    scheduled.id = (await until(started))[0]
    assert outcome(await scheduled.wait()) == "completed"
    await schedule.delete()
    scheduled.model.close()


@pytest.mark.parametrize("version", ["0.1.0"])
async def test_a_run_goes_through_one_upgrade_after_another(sklo, workers, start_old_worker, begin):
    await start_old_worker()
    run = await begin("twice", [Reply(calls=[*PAY.calls, *PAY.calls]), DONE], approval="changes")
    await decide(run)
    await run.until_event("tool.result")
    held = await run.waiting()
    workers.kill("old")
    await run.signal("say", "Said under the first.")
    await start_old_worker("second", "0.2.0")
    await run.until_event("run.handed_over")
    workers.kill("second")
    await run.signal("say", "Said under the second.")
    await workers.start("new")

    assert await decide(run) == held["call_id"]
    assert outcome(await run.wait()) == "completed" and (run.work / "ledger.txt").read_text() == "paid\n" * 2
    assert [run.asked()[-1].prompt.count(f"under the {one}") for one in ("first", "second")] == [1, 1]
    assert [event["version"] for event in await run.events("run.handed_over")] == ["0.2.0", __version__]


@pytest.mark.parametrize("version", ["0.2.0"])
async def test_the_embedded_worker_and_board_are_replaced(tmp_path, release):
    def processes():
        return [psutil.Process(Service(name).running().pid) for name in ("worker", "board")]

    run, installed = Driver(tmp_path, None), tmp_path / "installed"
    installed.symlink_to(release["PYTHONPATH"])
    try:
        variables = os.environ | {"PYTHONPATH": str(installed)}
        started = cli("run", run.run_file([WAIT, DONE]), "--id", run.id, "--detach", env=variables)
        assert started.returncode == 0, started.stderr
        run.runs = await Runs.connect()
        await run.waiting()
        old = processes()
        installed.unlink()  # A new worker keeps the variables of the old one.
        assert cli("up").returncode == 0
        assert not set(old) & set(processes())
        await run.signal("GO")
        assert outcome(await run.wait()) == "completed" and "run.handed_over" in await kinds(run)
    finally:
        embedded.down()
        run.model.close()


async def test_a_persons_own_reset_is_no_hand_over(sklo):
    await sklo.start(lambda request: DONE if "granted" in request.prompt else WAIT)
    await sklo.waiting()
    await reset(sklo, first_task)
    await until(lambda: len(sklo.asked()) == 2)
    await sklo.waiting()
    await reset(sklo, last_task)
    await sklo.signal("GO")

    assert outcome(await sklo.wait()) == "completed" and len(sklo.asked()) == 3
    types = [event["type"] for event in await read_afresh(sklo)]
    assert "run.handed_over" not in types and types.count("turn.started") == 2
    assert (await upkeep.verify(sklo.runs, await sklo.trace())).problems == []
