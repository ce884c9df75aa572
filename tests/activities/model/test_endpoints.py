import asyncio
import threading

from activities.model.endpoints import Line, Lines
from sklo import settings
from tests.harness import DONE, until


async def test_requests_go_in_order_and_a_cancelled_one_gives_up_its_place():
    line, entered, gate = Line(), [], asyncio.Event()

    async def request(name, limit):
        async with line.turn(limit):
            entered.append(name)
            await gate.wait()

    limits = {"first": 2, "cancelled": 1, "second": 2, "third": 2, "roomy but late": 9}
    tasks = {name: asyncio.create_task(request(name, limit)) for name, limit in limits.items()}
    await until(lambda: entered)
    assert entered == ["first"]
    tasks.pop("cancelled").cancel()
    await until(lambda: len(entered) > 1)
    assert entered == ["first", "second"]
    gate.set()
    await asyncio.gather(*tasks.values())
    assert entered == list(tasks)


def test_one_server_has_one_line_under_all_its_names():
    lines = Lines()
    assert lines["http://localhost:11434"] is lines["http://127.0.0.1:11434/v1"] is not lines["http://127.0.0.1:8080"]


async def test_runs_queue_for_their_model_server_and_say_so(sklo):
    release = threading.Event()
    layer = sklo.layer(lambda _: release.wait(60) and DONE, limits={"requests_per_endpoint": 1})
    first = await sklo.runs.start(settings.resolve(layer))
    await until(sklo.asked)
    await sklo.runs.start(settings.resolve(layer), sklo.id)

    async def is_queued():
        return "Queued behind" in ((await sklo.report()).doing or "")

    await until(is_queued)
    assert len(sklo.asked()) == 1
    release.set()
    await sklo.runs.client.get_workflow_handle(first).result()
    assert (await sklo.wait()).status == "completed"
