import asyncio
import signal
import sys
import threading
from pathlib import Path

from benchmarks import chaos
from sklo import settings
from sklo.testing import ScriptedModel, call, turn
from sklo.trace.report import NO_WORKER
from tests.activities.tools.servers import servers
from tests.harness import DONE, outcome, until

TILL = {"command": sys.executable, "args": [str(Path(__file__).with_name("till.py"))]}


def ledger(folder):
    return path.read_text().split() if (path := folder / "ledger").exists() else []


async def test_the_incident_survives_a_little_chaos(fragile, own_stack):
    tally = await chaos.wreak(own_stack, kills=3, seed=1)
    assert tally.kills == 3 and tally.dropped_streams and tally.executions > tally.runs


async def test_a_second_worker_takes_over_and_repeats_nothing_that_was_cut_off(sklo, workers):
    """One kill cuts off a command, an MCP call and a model call, each of another run."""
    asked, killed = threading.Event(), threading.Event()

    def pondering(request):
        if not request.tool_results:
            return call("run_command", command="echo paid >> ledger")
        asked.set()
        return killed.wait(60) and DONE

    scripts = {
        "command": [call("run_command", command="echo paid >> ledger; sleep 20"), DONE],
        "mcp": [call("till__pay"), DONE],
        "model": pondering,
    }
    await workers.start("first")
    layer = sklo.layer([DONE], approval="none")
    with ScriptedModel(**scripts) as model:
        for name in scripts:
            (sklo.work / name).mkdir()
            role = {"endpoint": f"{model.url}/v1", "model": f"scripted-{name}"}
            own = {"work_dir": str(sklo.work / name), "roles": {"worker": role}}
            mcp = {"mcp_config": servers(sklo, till=TILL)} if name == "mcp" else {}
            await sklo.runs.start(settings.resolve(layer, own, mcp), f"{sklo.id}-{name}")
        await until(lambda: asked.is_set() and all(ledger(sklo.work / name) for name in scripts))
        await workers.start("second")
        workers.kill("first")
        killed.set()
        await asyncio.gather(*(sklo.runs.client.get_workflow_handle(f"{sklo.id}-{name}").result() for name in scripts))

    assert [ledger(sklo.work / name) for name in scripts] == [["paid"]] * 3
    assert ["outcome is unknown" in model.requests[name][-1].prompt for name in scripts] == [True, True, False]
    _, lost, again = model.requests["model"]
    assert lost.raw == again.raw
    sklo.id += "-model"
    assert [(e["round"], e["attempt"], e["body"]) for e in await sklo.events("provider.request")][1:] == [
        (1, attempt, lost.raw.decode()) for attempt in (1, 2)
    ]


async def test_a_worker_that_is_told_to_stop_finishes_its_call_and_the_run_needs_none_to_be_read(sklo, workers):
    process = await workers.start()
    command = "echo began >> ledger; until [ -e go ]; do sleep 0.05; done; echo ended"
    await sklo.start([call("run_command", command=command), turn("wait", signal="GO"), DONE], approval="none")
    await until(lambda: ledger(sklo.work))
    process.terminate()
    await until(lambda: "worker.draining" in workers.log())
    (sklo.work / "go").touch()
    assert workers.kill("first", 0) == 0
    assert "ended" in (await sklo.events("tool.result"))[0]["output"]

    async def says_no_worker():
        return (await sklo.report()).doing == NO_WORKER

    await sklo.signal("GO")
    await until(says_no_worker)
    assert not await sklo.runs.workers()
    await workers.start("second")
    assert outcome(await sklo.wait()) == "completed"


async def test_a_call_that_outlasts_the_grace_is_stopped_and_not_repeated(sklo, workers):
    await workers.start("first", "--grace", "0.1")
    await sklo.start([call("run_command", command="echo paid >> ledger; sleep 600"), DONE], approval="none")
    await until(lambda: ledger(sklo.work))
    assert workers.kill("first", signal.SIGTERM) == 0
    await workers.start("second")
    assert outcome(await sklo.wait()) == "completed"
    assert ledger(sklo.work) == ["paid"] and "outcome is unknown" in sklo.asked()[-1].prompt


async def test_a_check_that_a_crash_cut_short_is_run_again_and_not_held_against_the_model(fragile, own_stack):
    check = "test -e started || { touch started; sleep 60; }"
    await fragile.start([DONE], checks=[check], approval="none", budget={"repairs": 0})
    await until((fragile.work / "started").exists)
    own_stack.kill("worker")
    own_stack.start_worker()
    report = await fragile.wait()
    assert (outcome(report), report.metrics.false_claims) == ("completed", 0)
