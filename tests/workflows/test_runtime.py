"""Continue-as-new, made to happen every few rounds."""

import asyncio
from functools import partial

from sklo.testing import call, write
from tests.harness import DONE, TEXT, outcome, until

SHORT = {"history_events": 30}


def searching(rounds):
    def script(request):
        done = len(request.tool_results)
        return call("search_files", pattern=f"word{done}") if done < rounds else DONE

    return script


async def test_a_renewed_run_reads_as_one_that_never_was(sklo):
    def story(events):
        return [(e["type"], e.get("turn"), e.get("round"), e.get("output")) for e in events]

    await sklo.run(searching(6))
    plain = await sklo.events()
    sklo.model.close()
    sklo.id, sklo.reader = f"{sklo.id}-renewed", None
    report = await sklo.run(searching(6), limits=SHORT)
    assert len((await sklo.trace()).executions) > 2
    assert story(followed := await sklo.events()) == story(plain)
    sklo.reader = None
    assert await sklo.events() == followed
    (listing,) = [listing for listing in await sklo.runs.list() if listing.id == sklo.id]
    assert listing.started[:19] <= followed[2]["time"][:19] and report.metrics.rounds == 7


async def test_no_message_is_lost_or_doubled_across_renewals(sklo):
    def script(request):
        return DONE if "<last>" in request.prompt else searching(1000)(request)

    await sklo.start(script, limits=SHORT, budget={"rounds_per_turn": 1000})
    sent = []
    while len((await sklo.trace()).executions) < 5:
        sent.append(f"<{len(sent)}>")
        await sklo.signal("say", sent[-1])
        await asyncio.sleep(0.05)
    await sklo.signal("say", "<last>")
    assert outcome(await sklo.wait()) == "completed"
    assert [sklo.asked()[-1].prompt.count(text) for text in sent] == [1] * len(sent)


async def test_held_calls_and_granted_signals_outlast_renewals(sklo):
    async def is_held(path):
        return (await sklo.waiting())["arguments"]["path"] == path

    script = [*(write(f"{number}.md", TEXT) for number in range(3)), DONE]
    await sklo.start(script, limits=SHORT, approval="changes", required_signals=["GO"])
    await sklo.signal("GO")
    for number in range(3):
        await until(partial(is_held, f"{number}.md"))
        for _ in range(10):  # History passes its limit while the call is held.
            await sklo.signal("approve", "another call")
        await sklo.runs.decide_call(await sklo.trace(), None, approved=True)
    assert outcome(await sklo.wait()) == "completed"
    assert len((await sklo.trace()).executions) > 3 and len(list(sklo.work.iterdir())) == 3
