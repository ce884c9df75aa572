"""The run loop's budgets and guards, and how a run is cancelled and retried."""

import threading
import time

import pytest
from temporalio.client import WorkflowExecutionStatus

from sklo import temporal
from sklo.client.retrying import CUT_SHORT
from sklo.errors import SkloError
from sklo.testing import Raw, call, turn, write
from tests.harness import DONE, TEXT, outcome, until


async def temporal_status(sklo):
    handle = sklo.runs.client.get_workflow_handle(sklo.id)

    async def closed():
        return (status := (await handle.describe()).status) != WorkflowExecutionStatus.RUNNING and status.name

    return await until(closed)


async def retry(sklo):
    await temporal_status(sklo)
    await sklo.runs.retry(await sklo.runs.open(sklo.id))
    return await sklo.wait()


async def test_the_turns_run_out_and_a_retry_has_a_fresh_budget_and_the_same_trace(sklo):
    script = [turn("continue", memory={"host": "zeus"}), turn("continue"), turn("continue"), DONE]
    assert outcome(await sklo.run(script, budget={"turns": 2})) == "budget_exhausted"
    assert await temporal_status(sklo) == "FAILED"
    report = await retry(sklo)
    assert (outcome(report), report.memory, report.metrics.turns) == ("completed", {"host": "zeus"}, 4)
    kinds = [event["type"] for event in await sklo.events() if event["type"].startswith("run.")]
    assert kinds == ["run.created", "run.finished", "run.retried", "run.finished"]
    assert [listing.id for listing in await sklo.runs.list()].count(sklo.id) == 1
    with pytest.raises(SkloError, match="has completed"):
        await sklo.runs.retry(sklo.reader)


@pytest.mark.parametrize(("repairs", "code", "claims"), [(5, "repair_loop", 3), (1, "budget_exhausted", 2)])
async def test_false_claims_end_the_run(sklo, repairs, code, claims):
    report = await sklo.run([DONE], artifacts=["out.md"], budget={"repairs": repairs})
    assert (outcome(report), report.metrics.false_claims) == (code, claims)
    assert "out.md" in report.error.message


async def test_a_worker_that_gives_up_is_quoted(sklo):
    report = await sklo.run([turn("fail", "The disk is gone.")])
    assert outcome(report) == "worker_gave_up" and "The disk is gone" in report.error.message


@pytest.mark.parametrize("arguments", [[], ["a goal"], [{"gaol": "x"}]])
async def test_bad_input_from_another_client_fails_the_run_instead_of_wedging_it(sklo, arguments):
    await sklo.runs.client.start_workflow("AgentRun", args=arguments, id=sklo.id, task_queue=temporal.task_queue())
    assert outcome(await sklo.wait()) == "invalid_config"


async def test_cancel_hangs_up_on_a_stream_keeps_what_had_arrived_and_can_be_retried(sklo):
    streaming, hung_up = threading.Event(), threading.Event()

    def endless():
        try:
            while True:
                yield b'data: {"choices": [{"delta": {"content": "on and "}}]}\n\n'
                streaming.set()
                time.sleep(0.05)
        finally:
            hung_up.set()

    await sklo.start(lambda _: DONE if hung_up.is_set() else Raw(endless(), 200, {"Content-Type": "text/event-stream"}))
    await until(streaming.is_set)
    with pytest.raises(SkloError, match="still open"):
        await sklo.runs.retry(await sklo.runs.open(sklo.id))
    await sklo.runs.cancel(await sklo.trace())
    assert (outcome(await sklo.wait()), await temporal_status(sklo)) == ("cancelled", "CANCELED")
    await until(hung_up.is_set)
    assert "on and on" in (await sklo.events("provider.response"))[0]["text"]
    assert outcome(await retry(sklo)) == "completed"


async def test_a_retry_doesnt_repeat_the_command_that_a_cancel_cut_off(sklo):
    await sklo.start([call("run_command", command="echo paid >> ledger; sleep 600"), DONE], approval="none")
    ledger = sklo.work / "ledger"
    await until(lambda: ledger.exists() and ledger.read_text())
    await sklo.runs.cancel(await sklo.trace())
    assert outcome(await retry(sklo)) == "completed"
    assert ledger.read_text() == "paid\n" and "outcome is unknown" in sklo.asked()[-1].tool_results[0]


async def test_a_retry_goes_on_after_the_last_finished_call_with_its_credit_and_its_signals(sklo):
    script = [write("out.md", TEXT), Raw(b'{"error": "bad key"}', 401), DONE]
    await sklo.start(script, artifacts=["out.md"], required_signals=["GO"])
    await sklo.signal("GO")
    assert outcome(await sklo.wait()) == "provider_rejected"
    report = await retry(sklo)
    assert (outcome(report), report.metrics.tool_calls) == ("completed", 1)
    assert sklo.asked()[1].raw == sklo.asked()[2].raw


async def test_a_terminated_run_goes_on_from_its_checkpoint_and_the_worker_is_warned(sklo):
    script = [turn("wait", signal="GO", memory={"host": "zeus"}), turn("wait", signal="NEVER"), DONE]
    held = threading.Event()
    await sklo.start(lambda _: script[len(sklo.asked()) - 1] if len(sklo.asked()) != 2 or held.wait(60) else DONE)
    await sklo.waiting()
    await sklo.signal("GO")
    await until(lambda: len(sklo.asked()) == 2)
    await sklo.runs.client.get_workflow_handle(sklo.id).terminate(reason="by mistake")
    held.set()
    assert "by mistake" in (await sklo.wait()).assurance
    report = await retry(sklo)
    assert (outcome(report), report.memory) == ("completed", {"host": "zeus"})
    assert CUT_SHORT in sklo.asked()[-1].prompt
    assert len(await sklo.events("signal.awaited")) == 1
