from datetime import UTC, datetime, timedelta

from sklo.board.outline import Outline
from sklo.board.tabs import time_spent
from sklo.history import events as ev
from sklo.history.review import Doubt, Reviewed
from sklo.history.rounds import Fault
from sklo.record import Body


def at(number, turn=1, role="worker"):
    return {"role": role, "turn": turn, "round": number}


def started(turn):
    return ev.TurnStarted(step=1, step_text="Work.", **at(0, turn))


def asked(where, attempt=1, **reply):
    return [ev.ProviderRequest(attempt=attempt, **where), ev.ProviderResponse(attempt=attempt, **where, **reply)]


def called(name, where, by="model", seconds=0):
    result = ev.ToolReturned(call_id=name, name=name, ok=True, output=Body(text=""), seconds=seconds, by=by, **where)
    return [ev.ToolCalled(type=f"{by}.tool_call", call_id=name, name=name, **where), result]


def claimed(turn):
    return ev.TurnFinished(action="complete", summary="Done.", **at(0, turn))


def outline_of(*events):
    outline = Outline()
    for event in events:
        outline.feed(event)
    return outline


def parents(outline):
    return {key: node.parent and node.parent.key for key, node in outline.nodes.items()}


def test_each_event_goes_under_what_caused_it():
    outline = outline_of(
        *asked(at(0, 0, "planner")),
        started(1),
        *asked(at(0), seconds=2),
        *called("a", at(0), seconds=1),
        *called("b", at(0), "runtime"),
        *asked(at(1)),
        claimed(1),
        *called("check", at(1), "runtime"),
        *asked(at(0, 1, "validator"), seconds=4),
        ev.AssertionsChecked(artifacts=(), violations=(), total=0, turn=1),
        ev.VerdictGiven(verdict="fail", turn=1),
        ev.ClaimRefused(action="complete", by="model", turn=1),
        started(2),
    )
    assert parents(outline) == {
        "plan": None,
        "planner-0.0": "plan",
        "step-1": None,
        "turn-1": "step-1",
        "worker-1.0": "turn-1",
        "call-a": "worker-1.0",
        "call-b": "turn-1",
        "worker-1.1": "turn-1",
        "completion-1": "turn-1",
        "call-check": "completion-1",
        "validator-1.0": "completion-1",
        "turn-2": "step-1",
    }
    sequels = {key: node.sequel.key for key, node in outline.nodes.items() if node.sequel}
    assert sequels == {"call-a": "worker-1.1", "completion-1": "turn-2"}
    assert [outline.nodes[key].seconds for key in ("worker-1.0", "step-1")] == [3, 7]


def test_a_round_that_came_right_on_its_second_attempt_keeps_its_mark():
    outline = outline_of(started(1), *asked(at(0), fault=Fault(kind="transient", message="busy")), *asked(at(0), 2))
    assert (outline.nodes["worker-1.0"].tone, outline.nodes["worker-1.0"].fault) == ("warn", "Attempt 1 failed: busy")


def test_a_round_in_flight_already_has_the_key_that_it_will_keep_even_after_a_retry():
    hearing = asked(at(0, 1, "validator"))
    outline = outline_of(started(1), claimed(1), *hearing, ev.RunFinished(status="cancelled"), ev.RunRetried())
    (pending,) = outline.pending(hearing[0])
    assert pending.key not in outline.nodes
    outline.feed(hearing[0])
    assert parents(outline)[pending.key] == parents(outline)["validator-1.0"] == "completion-1"


def test_only_a_round_in_the_transcript_reacts_to_a_call_and_guidance_is_no_mode():
    aside = ev.ProviderRequest(attempt=1, aside=True, **at(1))
    guidance = ev.GuidanceStarted(reason="stalled", turn=1)
    outline = outline_of(started(1), *asked(at(0)), *called("a", at(0)), guidance, aside)
    assert (outline.nodes["call-a"].sequel, outline.nodes["worker-1.1"].form) == (None, "aside")
    for event in (guidance, *asked(at(2)), claimed(1), started(2)):
        outline.feed(event)
    assert outline.nodes["call-a"].sequel.key == "worker-1.2"
    assert [outline.nodes[key].by for key in ("turn-1", "turn-2")] == ["model", None]


def test_a_turn_that_is_held_again_after_a_termination_has_rounds_of_its_own():
    attempt = [started(1), *asked(at(0))]
    outline = outline_of(*attempt, ev.RunFinished(status="cancelled"), ev.RunRetried(), *attempt)
    assert [node.label for node in outline.nodes["turn-1"].children] == ["Round 0", "Cancelled", "Retried"]
    assert parents(outline)["worker-1.0~2"] == "turn-1~2"


def test_a_review_is_one_row_and_a_draft_that_asks_the_validator_is_no_completion():
    first, second = (Doubt(artifact="out.json", pointer=pointer, reason="unsure") for pointer in ("/a", "/b"))

    def answered(doubt):
        answer = Reviewed(artifact=doubt.artifact, pointer=doubt.pointer)
        return [ev.SignalReceived(name="review", kind="review"), ev.ReviewTaken(answers=(answer,), sender="ana")]

    outline = outline_of(
        started(1),
        *asked(at(0, role="validator")),
        ev.ReviewRequested(doubts=(first, second), files=()),
        *answered(first),
        ev.ReviewRequested(doubts=(second,), files=()),
        *answered(second),
        claimed(1),
        ev.RunFinished(status="completed"),
        ev.RunRetried(reason="correction"),
        answered(first)[1],
    )
    rows = outline.nodes["turn-1"].children
    assert [node.label for node in rows] == ["Round 0", "Review", "complete", "Completed", "Reopened", "Correction"]
    assert (rows[1].tone, rows[1].note) == ("good", "by ana")


def test_an_event_of_an_unknown_kind_gets_a_plain_row():
    (row,) = outline_of(started(1), ev.Event(type="run.moved")).nodes["turn-1"].children
    assert (row.kind, row.label) == ("note", "run.moved")


def test_the_parts_of_a_runs_time_add_up_to_its_duration():
    timeline = [
        (0, ev.RunCreated(config={})),
        (10, ev.ProviderResponse(attempt=1, seconds=8, ttft_seconds=3)),
        (10, ev.SignalAwaited(name="GO", summary="")),
        (20, ev.SignalReceived(name="say", kind="say")),
        (40, ev.SignalReceived(name="GO", kind="signal")),
        (45, called("a", at(0), seconds=4)[1]),
        (50, ev.RunFinished(status="completed")),
    ]
    start = datetime(2030, 1, 1, tzinfo=UTC)
    events = [event.model_copy(update={"time": (start + timedelta(seconds=s)).isoformat()}) for s, event in timeline]
    assert time_spent(events) == {"prompt": 3, "generation": 5, "tools": 4, "people": 30, "other": 8}
