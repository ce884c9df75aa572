"""A later version must find a run's state at whatever event it meets the run."""

import json
from copy import deepcopy

from hypothesis import given
from hypothesis import strategies as st

from sklo.history.checkpoints import CheckpointRequest
from sklo.history.rounds import ModelRequest
from sklo.history.setup import Resume
from sklo.store.transcripts import Transcripts
from sklo.testing import Reply, call, turn, write
from sklo.upgrades.differences import apply, difference
from sklo.upgrades.formats import FORMAT
from sklo.upgrades.safe_points import last_safe_point
from tests.harness import DONE, TEXT
from tests.replay.recording import RECORDED, Recording
from tests.replay.test_rebuild import finished, finished_calls, is_a_command, requests

keys = st.sampled_from("abc")
values = st.recursive(
    st.none() | st.integers(2, 4) | keys, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=12
)


@given(st.dictionaries(keys, values), st.dictionaries(keys, values))
def test_the_changes_lead_from_one_document_to_the_other(old, new):
    document = deepcopy(old)
    apply(document, json.loads(json.dumps(difference(old, new))))
    assert document == new


def test_a_full_list_costs_only_its_new_item():
    old = {"lines": list(range(40))}
    assert difference(old, {"lines": [*range(20), *range(21, 41)]}) == [[("lines",), 20, 21, [40]]]


def test_a_state_of_any_format_is_read_as_todays():
    for version in ("0.1.0", "0.2.0"):
        trace = Recording.load(RECORDED / version / "guidance.json.gz").trace()
        state = trace.last_state()
        assert (state.format, trace.prepared.tools["run_command"].reach) == (FORMAT, "sandbox")
        assert bool(state.worker.transcript.unsent) == (version == "0.2.0")
        assert Resume.model_validate_json(Resume(reason="retry", state=state).encode()).state == state


async def test_at_every_event_the_work_so_far_is_found(sklo):
    (sklo.work / "notes.txt").write_text(TEXT)
    both = Reply(calls=[*call("read_file", path="notes.txt").calls, *write("out.md", TEXT).calls])
    await sklo.start([both, turn("wait", signal="GO", memory={"host": "zeus"}), DONE], approval="changes")
    await sklo.runs.decide_call(await sklo.trace(), (await sklo.waiting())["call_id"], approved=True)
    await sklo.until_event("signal.awaited")
    await sklo.signal("GO", {"message": "Go ahead."})
    await sklo.wait()
    events = (await sklo.runs.client.get_workflow_handle(sklo.id).fetch_history()).events

    for length in (length for length in range(5, len(events)) if not is_a_command(events[length])):
        before = events[:length]
        found = last_safe_point(before)
        state, talk = found.resume.state, found.resume.state.worker
        messages = [message for _, message in Transcripts(sklo.runs.store).read(talk.transcript.head)]
        answered = {message.call_id for message in messages if message.role == "tool"}
        assert answered | {begun.call.id for begun in found.begun if begun.result} == finished_calls(before)
        asked = requests(finished(before), "call_model", ModelRequest)
        is_kept = bool(asked) and found.replied.answers(asked[-1].model_copy(update={"transcript": talk.transcript}))
        assert sum(message.role == "assistant" for message in messages) + is_kept == len(asked)
        sent = sum(event.workflow_execution_signaled_event_attributes.signal_name == "GO" for event in before)
        assert ("GO" in state.signals) + sum(signal.name == "GO" for signal in found.signals) == sent
        if found.checkpoint_due:
            assert state == requests(before, "checkpoint", CheckpointRequest)[-1].state
    assert state.memory == {"host": "zeus"} and state.baseline and found.resume.prepared
