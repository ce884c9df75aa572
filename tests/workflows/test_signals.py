import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from temporalio.api.history.v1 import HistoryEvent

from sklo.errors import SkloError
from sklo.history.signals import interpret
from sklo.testing import call, turn, write
from sklo.trace.projection import Trace
from sklo.upgrades import joining
from tests.harness import DONE, TEXT, outcome, until

WAIT = turn("wait", "May I?", signal="GO")


def read(name, payload):
    return interpret(name, [json.dumps(payload).encode()])


@pytest.mark.parametrize(
    "payload",
    [None, True, "Yes!", "ok", "approved", "go", {}, {"by": "ops", "message": "m"}, {"approved": True, "n": 7}],
)
def test_what_grants(payload):
    assert read("GO", payload).granted and interpret("GO", []).granted


@pytest.mark.parametrize(
    "payload", ["nie", "no, not yet", "", 0, 1, [], {"approved": "nie"}, {"approved": None}, {"approve": False}]
)
def test_what_is_neither_a_yes_nor_a_no(payload):
    assert (read("GO", payload).kind, read("GO", payload).granted) == ("unclear", None)
    assert not isinstance(payload, dict) or read("approve", payload).kind == "unclear"


@pytest.mark.parametrize(("patches", "granted"), [([], True), (["format-2"], True), (["format-3"], None)])
def test_an_old_history_shows_what_its_signal_meant_then(patches, granted):
    events = [HistoryEvent(event_id=number) for number in range(1, 4 + len(patches))]
    events[0].workflow_execution_started_event_attributes.SetInParent()
    events[1].workflow_execution_signaled_event_attributes.signal_name = "GO"
    events[1].workflow_execution_signaled_event_attributes.input.payloads.add(data=b'"ship it"')
    events[2].workflow_task_completed_event_attributes.SetInParent()
    for patch in patches:
        details = events[3].marker_recorded_event_attributes.details
        details["patch-data"].payloads.add(data=json.dumps({"id": patch}).encode())
    joining.feed(trace := Trace("old"), "execution", events)
    assert (trace.events[-1].granted, trace.events[-1].message, trace.answers.get("GO")) == (
        granted,
        "ship it",
        granted,
    )


@pytest.mark.parametrize("payload", [False, "false", {"approved": False}, {"approved": "No"}, {"approved": 0}])
def test_what_rejects(payload):
    assert read("GO", payload).granted is False


@given(st.sampled_from(["GO", "say", "approve", "deny", "reject"]), st.lists(st.binary() | st.text().map(str.encode)))
def test_whatever_is_sent_can_be_recorded(name, payloads):
    assert interpret(name, payloads).encode()


async def test_a_signal_from_temporals_own_cli_wakes_the_run_and_others_dont(sklo, stack):
    await sklo.start([WAIT, DONE])
    waiting = await sklo.waiting()
    assert (waiting["kind"], waiting["name"], waiting["summary"]) == ("signal", "GO", "May I?")
    for name in ("go", "approve", "say"):
        await sklo.signal(name)
    await sklo.signal("GO", "no, not yet")
    await sklo.until_event("run.warning")
    report = await sklo.report()
    assert report.status == "waiting" and "neither a yes nor a no" in report.warnings[-1]
    assert stack.temporal("workflow", "signal", "-w", sklo.id, "--name", "GO").returncode == 0
    assert (outcome(await sklo.wait()), len(sklo.asked())) == ("completed", 2)


async def test_the_sender_and_the_message_reach_the_worker_and_the_trace(sklo, monkeypatch):
    monkeypatch.setenv("SKLO_USER", "ops@example.org")
    await sklo.start([WAIT, DONE])
    await sklo.waiting()
    await sklo.runs.decide_signal(await sklo.trace(), "GO", granted=True, message="Only the staging host.")
    await sklo.wait()
    assert "Only the staging host." in sklo.asked()[-1].prompt
    assert [event["sender"] for event in await sklo.events("signal.received")] == ["ops@example.org"]


async def test_an_early_signal_is_kept_and_the_first_answer_stands(sklo):
    sent = threading.Event()
    await sklo.start(lambda _: sent.wait(60) and (WAIT if len(sklo.asked()) == 1 else DONE), required_signals=["GO"])
    await sklo.signal("GO")
    await sklo.signal("reject", "GO")
    sent.set()
    assert outcome(await sklo.wait()) == "completed"
    assert not await sklo.events("signal.awaited")


@pytest.mark.parametrize("signal", [("reject", "GO", {"message": "Not today"}), ("GO", {"approved": False})])
async def test_a_rejection_fails_the_run_before_the_held_call_and_a_retry_asks_again(sklo, signal):
    await sklo.start([write("out.md", TEXT), DONE], required_signals=["GO"])
    held = (await sklo.waiting())["held_call"]
    await sklo.signal(*signal)
    assert outcome(await sklo.wait()) == "signal_rejected"
    assert not (sklo.work / "out.md").exists()
    await sklo.runs.retry(sklo.reader)
    assert (await sklo.waiting())["held_call"] == held
    await sklo.signal("GO")
    assert (outcome(await sklo.wait()), (sklo.work / "out.md").read_text()) == ("completed", TEXT)


async def test_a_run_cant_complete_before_every_required_signal(sklo):
    await sklo.start([DONE], required_signals=["LEGAL", "GO"])
    assert (await sklo.waiting())["name"] == "LEGAL"
    await sklo.signal("LEGAL")
    assert (await sklo.waiting())["name"] == "GO"
    await sklo.signal("GO")
    assert outcome(await sklo.wait()) == "completed"


async def test_a_wait_has_a_time_limit(sklo):
    report = await sklo.run([WAIT], budget={"signal_timeout_seconds": 0.2})
    assert outcome(report) == "signal_timeout" and "'GO'" in report.error.message


async def test_waiting_for_a_granted_signal_again_and_again_is_no_progress(sklo):
    await sklo.start([WAIT])
    await sklo.signal("GO")
    assert outcome(await sklo.wait()) == "no_progress"


async def test_an_early_approval_is_not_kept_and_a_bare_one_means_the_held_call(sklo):
    sent = threading.Event()
    script = [write("a.md", TEXT), write("b.md", TEXT), DONE]
    await sklo.start(lambda request: sent.wait(60) and script[len(request.tool_results)], approval="changes")
    await sklo.signal("approve")
    sent.set()
    assert (await sklo.waiting())["arguments"]["path"] == "a.md"
    await sklo.signal("deny")
    assert (await sklo.waiting())["arguments"]["path"] == "b.md"
    await sklo.signal("approve")
    await sklo.wait()
    assert [path.name for path in sklo.work.iterdir()] == ["b.md"]


async def test_what_is_said_during_the_last_round_is_heard_before_the_run_completes(sklo):
    said = threading.Event()
    await sklo.start(lambda _: said.wait(60) and DONE)
    await until(sklo.asked)
    await sklo.runs.say(await sklo.trace(), "Mention the spare key.")
    said.set()
    assert outcome(await sklo.wait()) == "completed"
    assert ["Mention the spare key." in request.prompt for request in sklo.asked()] == [False, True]


async def test_steering_that_cant_apply_says_what_would(sklo):
    await sklo.start([call("pwd"), WAIT, DONE])
    await sklo.waiting()
    trace, runs = await sklo.trace(), sklo.runs
    for steer, words in [
        (runs.decide_call(trace, None, approved=True), "Use `sklo signal`"),
        (runs.decide_signal(trace, "approve", granted=True), "not a named signal"),
        (runs.say(trace, " "), "empty"),
        (runs.say(trace, "x" * 30_000), "at most 20,000"),
    ]:
        with pytest.raises(SkloError, match=words):
            await steer
    await sklo.signal("GO")
    await sklo.wait()
    with pytest.raises(SkloError, match="already ended"):
        await runs.say(trace, "Too late.")
