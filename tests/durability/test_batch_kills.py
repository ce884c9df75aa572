import re
from collections import Counter

from sklo import settings
from sklo.batches import batches
from sklo.services.notices import Notices
from sklo.testing import call, turn
from tests.harness import DONE, expire_first_execution, until


async def test_a_batch_outlives_its_worker_and_its_first_execution_with_an_item_waiting(sklo, workers):
    for number in range(52):
        (sklo.work / f"{number:02}.txt").write_text(f"Order {number}\n")

    def worker(request):
        name = re.search(r"Read (\d+\.txt)", request.prompt)[1]
        script = [call("read_file", path=name), *([turn("wait", signal="GO")] if name == "00.txt" else []), DONE]
        return script[sum(message["role"] == "assistant" for message in request.json["messages"])]

    async def stands(**fields):
        report = await batch.report()
        return report if all(holds(getattr(report, name)) for name, holds in fields.items()) else None

    await workers.start()
    config = settings.resolve(sklo.layer(worker, goal="Read {item}."))
    batch, _ = await batches.start(config, "*.txt", Notices(), parallel=3)
    await until(lambda: stands(done=lambda done: done >= 5))
    workers.kill()
    await workers.start("second")
    report = await until(lambda: stands(status=lambda status: status != "running"), 300)
    assert (report.status, report.done) == ("waiting", 51)

    await expire_first_execution(sklo, batch.id)
    batch = batches.Batch(sklo.runs, batch.id)
    assert (await batch.report()).items[1:] == report.items[1:]
    assert (await batch.report()).status == "waiting"

    await sklo.runs.client.get_workflow_handle(report.items[0].run).signal("GO")
    report = await until(lambda: stands(is_open=lambda is_open: not is_open))
    assert Counter(item.status for item in report.items) == {"completed": 52}
    assert len(sklo.asked()) <= 52 * 2 + 1 + 3  # Only a request in flight is sent again.
