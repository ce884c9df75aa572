"""The tutorial's own files fail and are cured as it says, on a scripted model."""

import json
import re

from sklo import settings
from sklo.testing import call, write
from tests.harness import DONE, ROOT, outcome

BLOCKS = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL))


def order(article):
    return write("order.json", json.dumps({"article": article, "quantity": 240, "deliver_by": "2026-04-15"}))


async def test_the_tutorial(sklo):
    (contract := sklo.work / "contracts" / "order.schema.json").parent.mkdir()
    contract.write_text(BLOCKS["json"])
    (sklo.work / "mail.txt").write_text(BLOCKS["text"])
    (sklo.work / "run.toml").write_text(BLOCKS["toml"])

    async def run(*script):
        scripted = sklo.layer([call("read_file", path="mail.txt"), *script])
        model = {key: scripted[key] for key in ("roles", "scripted", "validation", "guidance")}
        await sklo.runs.start(settings.resolve(settings.run_file(sklo.work), model), sklo.id)
        return outcome(await sklo.wait())

    assert await run(order("GL-10475"), DONE, order("GL-1047"), DONE) == "repair_loop"
    too_long, cut_down, *_ = (event["violations"][0] for event in await sklo.events("assertions.checked"))
    assert too_long["message"] == "'GL-10475' does not match '^GL-[0-9]{4}$'" and cut_down["assertion"] == "grounded"

    contract.write_text(BLOCKS["json"].replace("{4}", "{4,5}"))
    sklo.model.close()
    sklo.id, sklo.reader = f"{sklo.id}-cured", None
    assert await run(order("GL-10475"), DONE) == "completed"
