import json
import re

import pytest

from sklo.testing import Reply, call
from tests.harness import DONE, outcome
from workflows.prompts import NEARLY_FULL


@pytest.mark.parametrize("limit", [{}, {"prediction_limit": 512}], ids=["default", "prediction_limit"])
async def test_a_worker_that_saves_when_it_is_warned_loses_no_total(sklo, limit):
    for n in range(30):
        (sklo.work / f"{n}.txt").write_text(f"total={7000 + n}\n" + "one line of an invoice\n" * 60)
    reads = iter([*(call("read_file", path=f"{n}.txt") for n in range(30)), DONE])

    def worker(request):
        if request.json["messages"][-1]["content"].endswith(NEARLY_FULL):
            totals = " ".join(sorted(set(re.findall(r"total=\d+", request.raw.decode()))))
            return Reply(text=json.dumps({"memory": {"totals": totals}}))
        return next(reads)

    report = await sklo.run(worker, roles={"worker": {"context_size": 8192, **limit}}, budget={"rounds_per_turn": 50})

    assert (outcome(report), report.metrics.turns) == ("completed", 1)
    assert len(set(re.findall(r"total=\d+", sklo.asked()[-1].raw.decode()))) == 30
    compactions, saves = len(await sklo.events("context.compacted")), len(await sklo.events("memory.saved"))
    assert compactions and saves - compactions in (0, 1)
