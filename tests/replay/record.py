"""Records the main paths on a scripted model, for this version: `python -m tests.replay.record`.

Later versions must still open these runs and take them over, so a recording that exists is never made again.
Name scenarios to record only those.
"""

import asyncio
import gzip
import json
import os
import re
import shutil
import socket
import sys
from pathlib import Path

from sklo import __version__
from sklo.client import reviews
from sklo.client.runs import Runs
from sklo.evals import evals, suite
from sklo.services.notices import Notices
from sklo.testing import Raw, Reply, call, fail_verdict, pass_verdict, say, turn, write
from sklo.trace.references import References
from tests.harness import DONE, ROOT, TEXT, Driver, Stack, until
from tests.replay.recording import RECORDED, Recording
from tests.suites import write_task
from tests.workflows.test_review import UNSURE, bill

FOLDER = Path("/tmp/sklo-recording")
WAIT = turn("wait", "May I?", signal="GO", memory={"host": "zeus"})
PAY = call("run_command", command="echo paid >> ledger.txt")


async def repair(sklo):
    worker = [DONE, Reply(text="Finished!"), turn("continue"), write("out.md", TEXT), DONE]
    worker += [write("out.md", f"{TEXT}It was on 4 May.\n"), DONE]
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
    await sklo.run([*reads(sklo), DONE], limits={"history_events": 40}, roles={"worker": {"context_size": 4000}})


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


async def calls(sklo):
    """Several calls in one reply, with people speaking in between."""
    (sklo.work / "notes.txt").write_text(TEXT)
    several = [*call("read_file", path="notes.txt").calls, *PAY.calls, *write("out.md", TEXT).calls]
    script = [Reply(calls=several), call("edit_file", path="out.md", old="night", new="dawn"), DONE]
    await sklo.start(script, inputs=["notes.txt"], artifacts=["out.md"], approval="changes", required_signals=["GO"])
    await sklo.waiting()
    await sklo.runs.say(await sklo.trace(), "Pay only once.")
    await sklo.signal("GO")
    await approve_all(sklo, message="Carefully.")


async def checks(sklo):
    script = [DONE, write("out.md", TEXT), DONE]
    await sklo.start(script, checks=["echo checked >> checks.txt", "test -f out.md"], sandbox="off")
    await approve_all(sklo)


async def planner(sklo):
    (sklo.work / "notes.txt").write_text(TEXT)
    plan = say(steps=["Read it.", {"text": "Write it.", "artifacts": ["out.md"]}, "End."], inputs=["notes.txt", "no"])
    step = turn("step_done", memory={"key": "spare"})
    worker = [call("read_file", path="notes.txt"), step, step, write("out.md", TEXT), step, DONE]
    verdicts = [call("read_file", path="out.md"), pass_verdict()]
    await sklo.run(worker, planner=[Reply(text="Let me think."), plan], validator=verdicts)


async def compaction(sklo):
    await sklo.run([*reads(sklo), DONE], roles={"worker": {"context_size": 4000}})


async def wrap_up(sklo):
    looks = [call("list_files")] * 3
    await sklo.run([*looks, write("out.md", TEXT), DONE], artifacts=["out.md"], budget={"rounds_per_turn": 2})


async def ask(sklo):
    await sklo.run([call("list_files"), Reply(text="The folder is empty.")], ask=True)


async def failed(sklo):
    await sklo.run([write("out.md", TEXT), turn("fail", "I can't.")])


async def fork(sklo):
    await sklo.run([write("out.md", TEXT), turn("continue", memory={"host": "zeus"}), call("list_files"), DONE])
    done = sklo.cli("fork", sklo.id, "--turn", 1, "--work-dir", "second", "--id", "forked")
    assert done.returncode == 0, done.stderr
    sklo.id, sklo.reader = "forked", None


async def open_held_call(sklo):
    await sklo.start([Reply(calls=[*call("list_files").calls, *PAY.calls, *PAY.calls])], approval="changes")
    await sklo.runs.decide_call(await sklo.trace(), (await sklo.waiting())["call_id"], approved=True)
    await sklo.until_event("approval.decided")
    await sklo.waiting()


async def open_after_continue_as_new(sklo):
    await sklo.start([*reads(sklo), WAIT], limits={"history_events": 40})
    await sklo.waiting()
    await sklo.runs.say(await sklo.trace(), "Still there?")


async def open_in_review(sklo):
    await sklo.start(UNSURE, **bill(sklo))
    await sklo.waiting()


async def corrected(sklo):
    await open_in_review(sklo)
    for total in (120, 121):
        await reviews.answer(sklo.runs, sklo.reader, {"/total": total})
        await sklo.wait()


async def open_trial(sklo):
    """A run of an eval, and the eval, after one trial has been scored."""
    for name in ("first", "second"):
        write_task(sklo.root / "suite", name, run={"required_signals": ["GO"]}, signals=["GO"])
    answer = write("answer.json", '{"host": "zeus7"}')
    layer = sklo.layer([answer, DONE, answer, Reply(text="{}", seconds=600)])
    config = {key: layer[key] for key in ("roles", "scripted", "guidance", "validation")}
    evaluation = await evals.start(sklo.root / "suite", suite.load(sklo.root / "suite"), {"only": config}, Notices())
    await until(lambda: len(sklo.asked()) == 4)
    sklo.id = evaluation.plan.run_id(1)
    return evaluation.plan.id


def reads(sklo):
    for number in range(6):
        (sklo.work / f"{number}.txt").write_text(f"{number}. {TEXT}" * 25)
    return [call("read_file", path=f"{number}.txt") for number in range(6)]


async def approve_all(sklo, message=None):
    async def ended():
        report = await sklo.report()
        if report.waiting_for:
            await sklo.runs.decide_call(await sklo.trace(), None, approved=True, message=message)
        return not report.is_open

    await until(ended)


async def anonymous_history(runs, workflow_id, execution=None):
    text = (await runs.client.get_workflow_handle(workflow_id, run_id=execution).fetch_history()).to_json()
    return json.loads(re.sub(rf"\d+@{re.escape(socket.gethostname())}", "worker", text), object_hook=without_paths)


def without_paths(fields):
    return {name: value for name, value in fields.items() if name != "stackTrace"}


SCENARIOS = [
    *(repair, waiting, approval, guidance, continue_as_new, cancel_and_retry, calls, checks, planner, compaction),
    *(wrap_up, ask, failed, fork, still_open, open_held_call, open_after_continue_as_new, open_trial),
    *(open_in_review, corrected),
]


async def record(scenario, runs, path):
    (FOLDER / scenario.__name__).mkdir()
    sklo = Driver(FOLDER / scenario.__name__, runs)
    sklo.id = scenario.__name__
    parent = await scenario(sklo)
    report, trace, references = await sklo.report(), await sklo.trace(), References(runs.store)
    assert report.is_open == ("open" in scenario.__name__), report.status
    assert (report.status == "failed") == (scenario is failed), report.error
    references.add(trace)
    executions = [await anonymous_history(runs, sklo.id, execution) for execution in trace.executions]
    objects = {ref: runs.store.get(ref).decode() for ref in sorted(references.found)}
    recording = Recording(report.status, [event.type for event in trace.events], executions, objects)
    everything = f"{objects} {[history.events for history in recording.histories()]}"
    for private in (f"@{socket.gethostname()}", str(ROOT), str(Path.home()), sys.prefix):
        assert private not in everything, f"{sklo.id} would hold {private}"
    if parent:
        history = json.dumps(await anonymous_history(runs, parent))
        path.with_name("eval.history.gz").write_bytes(gzip.compress(history.encode(), mtime=0))
    recording.save(path)


async def main():
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    with Stack(FOLDER, SKLO_USER="operator@example.org") as stack:
        os.environ.update(stack.variables, PATH=os.defpath)  # A run keeps the PATH that it was started with.
        runs = await Runs.connect()
        (RECORDED / __version__).mkdir(exist_ok=True)
        for scenario in SCENARIOS:
            path = RECORDED / __version__ / f"{scenario.__name__}.json.gz"
            if not path.exists() and scenario.__name__ in (sys.argv[1:] or [scenario.__name__]):
                await record(scenario, runs, path)
                print("recorded", scenario.__name__)
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    asyncio.run(main())
