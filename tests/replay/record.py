"""Records the main paths on a scripted model, for this version: `python -m tests.replay.record`.

Later versions must still replay and open these runs, so a released version's folder is never recorded again.
"""

import asyncio
import json
import os
import re
import shutil
import socket
import sys
from pathlib import Path

from sklo import __version__
from sklo.client.runs import Runs
from sklo.testing import Raw, Reply, call, fail_verdict, pass_verdict, say, turn, write
from sklo.trace.references import References
from tests.harness import DONE, ROOT, TEXT, Driver, Stack, outcome
from tests.replay.recording import RECORDED, Recording

FOLDER = Path("/tmp/sklo-recording")
WAIT = turn("wait", "May I?", signal="GO", memory={"host": "zeus"})


async def repair(sklo):
    worker = [DONE, Reply(text="Finished!"), turn("continue"), write("out.md", TEXT), DONE]
    verdicts = [fail_verdict("out.md", "It names no date."), pass_verdict()]
    await sklo.run(worker, planner=[say(steps=["Write it."])], validator=verdicts, artifacts=["out.md"])


async def waiting(sklo):
    await sklo.start([Raw(b"{}", 503), WAIT, write("out.md", TEXT), DONE], required_signals=["GO"])
    await sklo.waiting()
    await sklo.runs.say(await sklo.trace(), "Be brief.")
    await sklo.runs.decide_signal(await sklo.trace(), "GO", granted=True, message="Go ahead.")
    await sklo.wait()


async def approval(sklo):
    await sklo.start([write("a.md", TEXT), write("b.md", TEXT * 300), DONE], approval="changes")
    for approved in (False, True):
        await sklo.waiting()
        await sklo.runs.decide_call(await sklo.trace(), None, approved=approved)
        await sklo.until_event("approval.decided")
    await sklo.wait()


async def guidance(sklo):
    sklo.contract("order.v1", {"type": "object", "properties": {"sku": {"type": "string"}}, "required": ["sku"]})
    (sklo.work / "mail.txt").write_text("Please send glasses, article GL-7.\n")
    order = {"path": "order.json", "contract": "order.v1"}
    await sklo.run([say(sku="GL-7")], guidance="on", inputs=["mail.txt"], artifacts=[order])


async def continue_as_new(sklo):
    for number in range(6):
        (sklo.work / f"{number}.txt").write_text(f"{number}. {TEXT}" * 25)
    reads = [call("read_file", path=f"{number}.txt") for number in range(6)]
    await sklo.run([*reads, DONE], limits={"history_events": 40}, roles={"worker": {"context_size": 4000}})


async def cancel_and_retry(sklo):
    await sklo.start([WAIT, DONE])
    await sklo.waiting()
    await sklo.runs.cancel(await sklo.trace())
    await sklo.wait()
    await sklo.runs.retry(sklo.reader)
    await sklo.signal("GO")
    await sklo.wait()


async def still_open(sklo):
    await sklo.start([call("list_files"), WAIT], budget={"signal_timeout_seconds": 3600})
    await sklo.waiting()


async def record(scenario, runs):
    (FOLDER / scenario.__name__).mkdir()
    sklo = Driver(FOLDER / scenario.__name__, runs)
    sklo.id = scenario.__name__
    await scenario(sklo)
    report, trace, references = await sklo.report(), await sklo.trace(), References(runs.store)
    assert outcome(report) == ("waiting" if scenario is still_open else "completed"), report.error
    references.add(trace)
    executions = []
    for execution in trace.executions:
        text = (await runs.client.get_workflow_handle(sklo.id, run_id=execution).fetch_history()).to_json()
        executions.append(json.loads(re.sub(rf"\d+@{re.escape(socket.gethostname())}", "worker", text)))
    objects = {ref: runs.store.get(ref).decode() for ref in sorted(references.found)}
    recording = Recording(report.status, [event.type for event in trace.events], executions, objects)
    everything = f"{objects} {[history.events for history in recording.histories()]}"
    for private in (f"@{socket.gethostname()}", str(ROOT), str(Path.home()), sys.prefix):
        assert private not in everything, f"{sklo.id} would hold {private}"
    recording.save(RECORDED / __version__ / f"{sklo.id}.json.gz")


async def main():
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    with Stack(FOLDER, SKLO_USER="operator@example.org") as stack:
        os.environ.update(stack.variables)
        runs = await Runs.connect()
        for scenario in (repair, waiting, approval, guidance, continue_as_new, cancel_and_retry, still_open):
            await record(scenario, runs)
            print("recorded", scenario.__name__)
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    asyncio.run(main())
