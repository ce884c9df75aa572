"""Forks, comparisons, evals and batches, in a real browser."""

import json
import threading

from playwright.async_api import expect

from sklo.batches import batches
from sklo.board.address import eval_link
from sklo.evals import evals, suite
from sklo.services.notices import Notices
from sklo.settings import merge, resolve
from sklo.testing import ScriptedModel, call, turn, write
from tests.harness import DONE, until
from tests.suites import write_task


async def test_a_fork_from_a_turn_is_compared_with_its_origin(sklo, board):
    page, folder = board.page, sklo.root / "fork"
    script = [write("notes.md", "early\n"), turn("continue"), write("notes.md", "late\n"), DONE]
    await sklo.run(script, artifacts=["notes.md"])
    sklo.model.scripts["other"] = [write("notes.md", "forked\n"), DONE]
    await board.open(f"runs/{sklo.id}/trace/turn-1")
    await board.press("Fork from here")
    await page.get_by_label("Folder").fill(str(sklo.work))
    await page.get_by_role("textbox", name="Model").fill("other")
    await board.press("Fork")
    await expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("a fork needs a folder of its own")
    await page.get_by_label("Folder").fill(str(folder))
    await board.press("Fork")

    await expect(board.fact("Forked from", ".outcome")).to_have_text(f"{sklo.id}, turn 1")
    await board.has_status("Completed")
    assert [(path / "notes.md").read_text() for path in (sklo.work, folder)] == ["late\n", "forked\n"]

    await board.press("Compare with origin", "link")
    setting = board.section("Config differences").locator("tr", has_text="roles.worker.model")
    await expect(setting.locator("td")).to_have_text(["roles.worker.model", "scripted-worker", "other"])
    parting = board.section("Where they part, after 2 rounds alike")
    await expect(parting.locator("pre")).to_contain_text(["late", "forked"])
    await expect(board.section("Artifacts").locator(".removed span, .added span")).to_have_text(["-late", "+forked"])
    await expect(board.section("Metrics").locator("tr", has_text="Rounds").locator("td")).to_have_text(
        ["Rounds", "4", "2"]
    )
    await parting.get_by_role("link").first.click()
    await expect(board.detail.locator("h2")).to_have_text("Turn 2, worker round 0")

    await board.open(f"?text={sklo.root}")
    await expect(page.get_by_role("checkbox")).to_have_count(2)
    for box in await page.get_by_role("checkbox").all():
        await box.check()
    await board.press("Compare")
    await expect(board.section("Artifacts").locator(".added span")).to_have_text("+late")


async def test_an_evals_cells_open_its_runs(sklo, board):
    def answering(host):
        return lambda request: DONE if request.tool_results else write("answer.json", json.dumps({"host": host}))

    page, root = board.page, sklo.root / "suite"
    write_task(root, "find-host")
    sklo.model = ScriptedModel(worker=answering("zeus7"), sloppy=answering("hera2"))
    careful = merge(sklo.model.settings(), {"guidance": "off", "validation": "off"})
    configs = {"careful": careful, "sloppy": merge(careful, {"roles": {"worker": {"model": "sloppy"}}})}
    await evals.start(root, suite.load(root), configs, Notices(), eval_id=sklo.id)
    await board.open("evals")
    await board.press(sklo.id, "link")

    await expect(page.locator(".trials a")).to_have_text(["right", "completed but wrong"])
    assert page.url.partition("#")[2] == eval_link(sklo.id).split()[0].partition("#")[2]
    scores = board.section("Scores").locator("tbody tr")
    await expect(scores.first).to_contain_text("scripted model")
    await expect(scores.locator("td:nth-child(3) b")).to_have_text(["100%", "0%"])
    await expect(board.section("What went wrong")).to_contain_text('has "hera2" at /host')
    assert await page.locator(".scores .scrolls").evaluate("box => box.scrollWidth <= box.clientWidth")
    await expect(page.locator(".curve circle")).to_have_count(2)
    await board.press("completed but wrong", "link")
    await expect(board.row("write_file")).to_contain_text("hera2")
    verdict = page.locator(".origin")
    await expect(verdict).to_contain_text("completed but wrong")
    run = await page.locator(".crumbs span").last.text_content()
    await verdict.get_by_role("link").click()
    await expect(scores).to_have_count(2)

    go_on = threading.Event()
    sklo.model.scripts["sloppy"] = lambda _: go_on.wait(120) and DONE
    stopped = await evals.start(root, suite.load(root), {"slow": configs["sloppy"]}, Notices())
    await board.open(f"evals/{stopped.plan.id}")
    await expect(page.locator(".trials a")).to_have_text("running")
    await stopped.cancel()
    await expect(page.locator(".trials a")).to_have_text("stopped, not scored")
    go_on.set()

    sklo.id = run
    await board.open_export(sklo)
    await expect(verdict).to_contain_text('has "hera2" at /host')


async def test_a_batch_is_one_row_that_opens_to_its_items_and_retries_the_failed(sklo, board):
    page, hopeless = board.page, ["b.txt"]

    def worker(request):
        name = "b.txt" if "b.txt" in request.prompt else "a.txt"
        if name in hopeless:
            return turn("fail", "It is smudged.")
        return DONE if request.tool_results else call("read_file", path=name)

    for name in ("a.txt", "b.txt"):
        (sklo.work / name).write_text("A letter.\n")
    await batches.start(resolve(sklo.layer(worker, goal=f"Read for {sklo.id}.")), "*.txt", Notices(), batch_id=sklo.id)
    await board.open()
    row = page.locator(".runs tr", has_text=sklo.id)
    await expect(row).to_contain_text("1 failed")
    await expect(row.locator(".status")).to_have_text("Failed")
    await row.get_by_role("link").click()
    await expect(page.locator(".items .status")).to_have_text(["Failed", "Completed"])
    await expect(page.locator(".items .meta").first).to_contain_text("It is smudged.")
    await board.press("b.txt", "link")
    await page.locator(".origin").get_by_role("link").click()

    hopeless.clear()
    await board.press("Retry")
    await board.press("Retry it")
    await expect(page.locator(".items .status")).to_have_text(["Completed", "Completed"])


async def test_an_item_that_is_retried_by_itself_is_failed_no_more(sklo, api):
    (sklo.work / "a.txt").write_text("A letter.\n")
    script = [turn("fail", "It is smudged."), turn("wait", signal="GO"), call("read_file", path="a.txt"), DONE]
    await batches.start(resolve(sklo.layer(script)), "*.txt", Notices(), batch_id=sklo.id)

    async def stands(listed, item):
        async def found():
            report = (await api.get("/api/batch", params={"id": sklo.id})).json()
            row = next((one for one in (await api.get("/api/runs")).json()["batches"] if one["id"] == sklo.id), {})
            return (row.get("status"), report["items"][0]["status"]) == (listed, item) and report["items"][0]["run"]

        return await until(found)

    run = await stands("failed", "failed")
    await sklo.runs.retry(await sklo.runs.open(run))
    await stands("failed", "waiting")
    await sklo.runs.client.get_workflow_handle(run).signal("GO")
    await stands("completed", "completed")
