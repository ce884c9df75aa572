import pytest

from sklo.testing import Reply, call, write
from tests.harness import DONE, outcome


@pytest.fixture
def config(sklo):
    (sklo.work / "docs").mkdir()
    for n in range(30):
        (sklo.work / f"docs/{n}.txt").write_text(f"Room {n} has a window.\n")
    (sklo.work / "docs/7.txt").write_text("Dear guest,\nthe gates are opened by the code GX-4471.\n")
    return {"goal": "Which code opens the gate?", "library": ["docs"]}


@pytest.mark.parametrize(("code", "ending"), [("GX-4471", "completed"), ("GX-4417", "repair_loop")])
async def test_a_worker_searches_the_library_and_is_held_to_it(sklo, config, code, ending):
    script = [call("find_passages", query="gate code"), write("out.md", f"It is {code} (docs/7.txt:2).\n"), DONE]
    report = await sklo.run(script, artifacts=[{"path": "out.md", "cites_evidence": True}], **config)

    assert outcome(report) == ending and "Library, to search with find_passages: docs" in sklo.asked()[0].prompt
    assert "docs/7.txt:2: the gates" in (await sklo.events("tool.result"))[0]["output"]


async def test_a_guided_model_is_given_the_passages(sklo, config):
    def worker(request):
        return Reply(text="The code GX-4471 opens the gates." if "GX-4471" in request.prompt else "Nothing is known.")

    report = await sklo.run(worker, guidance="on", artifacts=[{"path": "out.md", "grounded": True}], **config)

    assert outcome(report) == "completed" and "GX-4471" in (sklo.work / "out.md").read_text()
    assert not any("Room 12" in request.prompt for request in sklo.asked())
