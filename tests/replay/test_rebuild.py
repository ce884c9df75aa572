"""An upgrade can find a run at any event of its history, so each recording of an older format is cut at every one."""

import json
from functools import cache

import pytest

from sklo.history.calls import ToolRequest
from sklo.history.checkpoints import CheckpointRequest
from sklo.history.rounds import ModelRequest
from sklo.history.setup import Resume
from sklo.store import Store
from sklo.store.transcripts import Transcripts
from sklo.upgrades.executions import is_cancelled, is_older
from sklo.upgrades.rebuild import Rebuild
from sklo.upgrades.records import Handover
from tests.replay.recording import RECORDED, Recording

each_recording = pytest.mark.parametrize(
    "name", sorted(str(path.relative_to(RECORDED))[:-8] for path in RECORDED.glob("0.[12].0/*.json.gz"))
)
each_format = pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])


@cache
def recording(name):
    return Recording.load(RECORDED / f"{name}.json.gz")


@cache
def cuts(name):
    """Each part of an execution that Temporal could have stored, the events that follow it, and what it rebuilds to."""
    found = []
    for history in recording(name).histories():
        events = history.events
        for length in range(5, len(events) + 1):
            before, after = events[:length], events[length:]
            if not (after and is_a_command(after[0])) and not is_the_end(before[-1]):
                assert is_older(before)
                found.append((before, after, Rebuild(before).handover()))
    return found


def attributes(event):
    return getattr(event, event.WhichOneof("attributes"))


def is_a_command(event):
    """A workflow task's commands are stored together with its completion."""
    return hasattr(attributes(event), "workflow_task_completed_event_id")


def is_the_end(event):
    return is_a_command(event) and event.WhichOneof("attributes").startswith("workflow_execution_")


def requests(events, name, kind):
    scheduled = [event.activity_task_scheduled_event_attributes for event in events]
    return [kind.model_validate_json(s.input.payloads[0].data) for s in scheduled if s.activity_type.name == name]


def finished(events):
    ended = {event.activity_task_completed_event_attributes.scheduled_event_id for event in events}
    return [event for event in events if event.event_id in ended]


def finished_calls(events):
    return {request.call.id for request in requests(finished(events), "call_tool", ToolRequest)}


@each_recording
def test_every_call_is_either_answered_in_the_transcript_or_still_to_be_made(name):
    store = Store()
    for text in recording(name).objects.values():
        store.put(text.encode())
    for before, _, handover in cuts(name):
        talk = handover.resume.state.worker
        messages = [message for _, message in Transcripts(store).read(talk.transcript.head)]
        asked = [call.id for message in messages for call in message.calls or ()]
        answered, pending = [m.call_id for m in messages if m.role == "tool"], [call.id for call in talk.calls]
        assert asked == answered + pending
        to_make = {*pending, *(begun.call.id for begun in handover.begun if not begun.outcome)}
        assert not to_make & finished_calls(before)
        assert handover.held_call in (None, *to_make)
        assert Handover.model_validate_json(handover.encode()) == handover


@each_recording
def test_the_state_is_the_one_that_the_old_workflow_next_wrote_down(name):
    """Just before a checkpoint or a continue-as-new, only the turn's reply lies between the two."""
    for _, after, handover in cuts(name):
        if len(after) < 2 or not after[0].HasField("workflow_task_completed_event_attributes"):
            continue
        commands = after[1 : next((n for n, event in enumerate(after[1:], 1) if not is_a_command(event)), None)]
        state, same = handover.resume.state, {"step", "turn", "written", "inputs", "signals", "spent", "tokens"}
        same |= {"heard", "acted", "snapshot", "toolless", "guided", "baseline", "seen", "opened"}
        same |= {"gates", "contracts"}
        if checkpoints := requests(commands, "checkpoint", CheckpointRequest):
            true = checkpoints[0].state
            if true.claim.by == "model":
                assert handover.claim == true.claim
            same |= set() if true.guided else {"unread", "steps", "inbox", "must_hear"}
        elif commands and commands[-1].HasField("workflow_execution_continued_as_new_event_attributes"):
            true = Resume.model_validate_json(attributes(commands[-1]).input.payloads[1].data).state
        else:
            continue
        assert state.help.model_dump(include={"answers", "drafted"}) == true.help.model_dump(
            include={"answers", "drafted"}
        )
        assert state.model_dump(include=same) == true.model_dump(include=same)
        assert [record.deeds for record in state.records.values() if record.deeds] == [
            record.deeds for record in true.records.values() if record.deeds
        ]
        if not true.guided:
            apart = {"repeats", "warned"} | ({"compacted"} if name.startswith("0.1.0") else set())
            assert state.worker.model_dump(exclude=apart) == true.worker.model_dump(exclude=apart)


@each_recording
def test_the_next_request_goes_on_from_the_rebuilt_transcript_and_delivers_the_rebuilt_inbox(name):
    for _, after, handover in cuts(name):
        state = handover.resume.state
        task = after[: next((n for n, event in enumerate(after[1:], 1) if not is_a_command(event)), None)]
        for request in requests(task, "call_model", ModelRequest):
            if request.at.role == "worker" and request.system is None and request.attempt == 1:
                assert request.transcript.head == state.worker.transcript.head
                told = [message.content for message in request.transcript.unsent]
                assert told[len(told) - len(state.inbox) :] == state.inbox


@each_format
def test_a_decision_that_no_worker_has_seen_stays_with_its_call(version):
    handovers = [handover for _, _, handover in cuts(f"{version}/approval")]
    decided = {handover.held_call: handover.decision.granted for handover in handovers if handover.decision}
    assert list(decided.values()) == [False, True]
    refusals = {begun.call.id: begun.refusal for handover in handovers for begun in handover.begun if begun.cleared}
    assert {call: not refusal for call, refusal in refusals.items()} == decided


@each_format
def test_a_finished_check_keeps_its_outcome_only_for_its_turn(version):
    outcomes = {
        (handover.resume.state.turn, *(begun.outcome.ok for begun in handover.begun if begun.outcome))
        for _, _, handover in cuts(f"{version}/checks")
    }
    assert outcomes == {(0,), (1,), (1, True), (1, True, False), (2,), (2, True), (2, True, True)}


@each_format
def test_a_plan_that_was_given_is_not_asked_for_again(version):
    plans = [
        Rebuild(before).plan for before, _, handover in cuts(f"{version}/planner") if not handover.resume.state.steps
    ]
    assert plans[0] is None and plans[-1].inputs == ("notes.txt", "no")


def test_a_held_guided_write_is_made_first_and_ends_its_turn():
    handover = cuts("0.1.0/open_guided_write")[-1][2]
    assert handover.held_call == handover.write.id and handover.claim.reply.action == "complete"
    assert json.loads(handover.write.arguments.text)["path"] == "order.json"


def test_a_guided_turn_goes_on_while_it_has_more_to_write():
    writes = {
        json.loads(handover.write.arguments.text)["path"]: handover.claim and handover.claim.reply.action
        for _, _, handover in cuts("0.1.0/guided_steps")
        if handover.write
    }
    assert writes == {"a.md": "step_done", "b.md": None, "c.md": "complete"}


def test_a_guided_worker_is_shown_its_inputs_again():
    state = cuts("0.1.0/open_guided_gate")[-1][2].resume.state
    assert state.unread == ["mail.txt"] and state.in_turn and not state.worker.transcript.head


def test_a_cancel_that_no_worker_has_seen_is_kept():
    first = [is_cancelled(before) for before, _, found in cuts("0.1.0/cancel_and_retry") if not found.resume.earlier]
    assert first[-1] and not first[0]


def test_no_answered_question_is_lost():
    """Each reply is among the stored answers, or is handed over beside them."""
    store = Store()
    for text in recording("0.2.0/guidance").objects.values():
        store.put(text.encode())
    kept = []
    for before, _, handover in cuts("0.2.0/guidance"):
        asked = requests(finished(before), "call_model", ModelRequest)
        kept.append(len(list(Transcripts(store).read(handover.resume.state.help.answers))))
        assert kept[-1] == len(asked) or (kept[-1] == len(asked) - 1 and handover.replied.answers(asked[-1]))
    assert kept[-1] > 1
