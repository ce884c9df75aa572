import json

from hypothesis import given
from hypothesis import strategies as st

from activities.model.compaction import NOTES, shorten
from sklo.history.messages import Message, PastCall
from sklo.testing import Raw, call, turn
from tests.harness import DONE, outcome

OVERFLOW = Raw(json.dumps({"error": {"type": "exceed_context_size_error", "n_ctx": 4096}}).encode(), 400)


def transcript(rounds):
    """Each round is the sizes of its tool results."""
    messages = [Message(role="user", content="Goal.")]
    for number, sizes in enumerate(rounds):
        calls = [
            PastCall(id=f"{number}.{n}", name="read_file", arguments={"path": f"{number}.log"})
            for n in range(len(sizes))
        ]
        messages.append(Message(role="assistant", content="", calls=tuple(calls)))
        messages += [
            Message(role="tool", content="x" * size, call_id=c.id) for c, size in zip(calls, sizes, strict=True)
        ]
    return messages


@given(
    st.lists(st.lists(st.integers(0, 9000), min_size=1, max_size=4), min_size=1, max_size=20), st.integers(3000, 20_000)
)
def test_the_result_fits_keeps_the_goal_and_parts_no_call_from_its_result(rounds, room):
    before = transcript(rounds)
    after = shorten(before, None, room)
    assert sum(message.size for message in after) <= room * 1.05 and after[0].content.startswith("Goal.")
    assert [c.id for m in after for c in m.calls or ()] == [m.call_id for m in after if m.role == "tool"]
    assert after[-1].call_id == before[-1].call_id


def test_old_rounds_become_notes_that_outlast_the_next_compaction():
    once = shorten(transcript([[3000]] * 4), "New opening.", 5000)
    twice = shorten([*once, *transcript([[3000]])[1:]], None, 5000)
    opening, _, notes = twice[0].content.partition(NOTES)
    assert opening == "New opening." and [f"{n}.log" in notes for n in range(4)] == [True] * 4


def test_of_a_round_that_is_too_large_only_the_long_results_are_cut():
    *_, short, long = shorten(transcript([[1500, 50_000]]), None, 5000)
    assert short.content == "x" * 1500 and long.content.endswith("Ask for a smaller part to see it.]")


def logs(sklo, count):
    for n in range(count):
        (sklo.work / f"{n}.log").write_text(f"entry {n} of a dull log\n" * 100)
    return [call("read_file", path=f"{n}.log") for n in range(count)]


async def test_a_context_is_compacted_before_it_fills_and_keeps_goal_and_memory(sklo):
    script = [turn("continue", memory={"lead": "the side door"}), *logs(sklo, 8), DONE]
    report = await sklo.run(script, goal="Find the key.", roles={"worker": {"context_size": 4096}})
    assert outcome(report) == "completed" and await sklo.events("context.compacted")
    assert max(len(request.raw) for request in sklo.asked()) < 4096 * 4
    assert all("Find the key." in request.prompt and "the side door" in request.prompt for request in sklo.asked()[1:])


async def test_an_overflow_error_compacts_and_teaches_the_real_size(sklo):
    script, refused = iter([*logs(sklo, 12), DONE]), []

    def small_server(request):
        refused.append(len(request.raw) > 4096 * 4)
        return OVERFLOW if refused[-1] else next(script)

    assert outcome(await sklo.run(small_server)) == "completed" and sum(refused) == 1


async def test_a_goal_that_cant_fit_fails_rather_than_being_cut(sklo):
    report = await sklo.run([OVERFLOW])
    assert outcome(report) == "context_overflow" and "roles.worker.context_size" in report.error.message
