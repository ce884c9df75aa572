"""The Board shows what happened and nothing else, live and in the export."""

import json
import re
import threading

from playwright.async_api import expect

from sklo.testing import Raw, Reply, call, fail_verdict, pass_verdict, say, turn, write
from tests.harness import DONE, TEXT, until

ORDER = {"type": "object", "properties": {"sku": {"type": "string"}}, "required": ["sku"]}
ORDER_FILE = [{"path": "order.json", "contract": "order.v1"}]
HUGE = 9007199254740993


async def test_skipped_checks_refused_versions_retries_and_late_messages_are_drawn_as_they_were(sklo, board):
    go_on, order = threading.Event(), json.dumps({"sku": "GL-7"})
    replies = iter([write("order.json", "sku: GL-7"), DONE, write("order.json", order), DONE, DONE])

    def worker(_):
        go_on.wait(120)
        return next(replies)

    sklo.contract("order.v1", ORDER)
    validator = [fail_verdict("order.json", "Not that article.", "Look again."), pass_verdict()]
    await sklo.start(worker, validator=validator, artifacts=ORDER_FILE, budget={"repairs": 1})
    await until(sklo.asked)
    await sklo.runs.say(await sklo.trace(), "Mind the date.")
    await board.open(f"runs/{sklo.id}")
    labels = board.page.locator(".row .label")
    await expect(labels).to_have_text(["Overview", "Step 1", "Turn 1", "Round 0", "Message"])
    await board.page.get_by_label("Search the run").fill("not that article")
    await expect(board.page.locator(".found")).to_have_text("0 rows")
    go_on.set()
    await board.has_status("Failed")
    await expect(board.page.locator(".found")).to_have_text("3 rows")
    await board.page.keyboard.press("Escape")
    await expect(board.detail.get_by_role("link", name="order.json").first).to_contain_text("validator: fail")
    await sklo.wait()
    await sklo.runs.retry(sklo.reader)
    await board.has_status("Completed")

    async for _ in board.live_and_exported(sklo):
        await expect(labels).to_have_text(
            [
                *("Overview", "Step 1"),
                *("Turn 1", "Round 0", "write_file", "Message", "Round 1", "complete"),
                *("Turn 2", "Round 0", "write_file", "Round 1", "complete", "Round 0", "Failed", "Retried"),
                *("Turn 3", "Round 0", "complete", "Round 0", "Completed"),
            ]
        )
        await board.select(board.row("Mind the date."))
        await expect(board.fact("Sent to the worker")).to_have_text("Turn 1, worker round 1")

        await board.select(board.row("refused").first)
        await expect(board.detail.locator(".check.skipped .mono")).to_have_text(["contract"])
        await expect(board.detail.locator(".passed")).not_to_contain_text("contract")
        await expect(board.section("The validator's verdict")).to_contain_text("wasn't asked")
        await expect(board.section("what the worker was told")).to_contain_text("Sent in Turn 2, worker round 0")

        await board.select(board.row("refused").last)
        await expect(board.section("what the worker was told")).to_contain_text("Not that article.")
        await expect(board.detail).not_to_contain_text("No repair followed")
        await board.section("Assertions").get_by_role("link", name="order.json").click()
        await board.page.reload()
        versions = board.page.locator(".panel .switcher").first
        await expect(versions.get_by_role("tab")).to_have_text(["✕ Turn 1", "✕ Turn 2", "✓ Turn 3"])
        await expect(versions.get_by_role("tab", selected=True)).to_have_text("✕ Turn 2")

        await board.page.evaluate("id => (location.hash = `#/runs/${id}/artifacts/other.json`)", sklo.id)
        await expect(board.page.get_by_role("alert")).to_have_text("This run has no artifact other.json.")


async def test_a_search_finds_text_as_it_was_written_and_shows_it_and_numbers_keep_their_digits(sklo, board):
    page, box = board.page, board.page.get_by_label("Search the run")
    script = [Reply(calls=[("read_file", {"path": "D:\\logs", "offset": HUGE})]), turn("continue"), DONE]
    await sklo.run(script, goal="Look in C:\\temp for žeriav.", roles={"worker": {"seed": HUGE}})
    counts = []
    async for _ in board.live_and_exported(sklo):
        for query in ('"continue"', "C:\\temp", "ŽERIAV", "d:\\logs", '"action": "continue"'):
            await box.fill(query)
            await box.press("Enter")
            await expect(board.section("Matches")).to_contain_text(re.compile(re.escape(query), re.IGNORECASE))
            assert await page.evaluate("() => CSS.highlights.get('found').size") > 0
            await expect(board.row("Round").locator("visible=true").first).to_be_visible()
            counts.append(await page.locator(".found").text_content())
            await page.keyboard.press("f")
            await expect(page.locator(".row[aria-selected]")).to_be_visible()
            await box.press("Escape")
            await expect(page.locator(".row[hidden]")).to_have_count(0)
            await expect(board.section("Matches")).to_have_count(0)

        await board.select(board.row("read_file"))
        await expect(board.section("Parsed arguments")).to_contain_text(str(HUGE))
        await board.select(board.row("Round 0").first)
        await board.press("Options", "tab")
        await expect(board.detail.locator("dt:text-is('seed') + dd pre")).to_have_text(str(HUGE))
        await board.tab("Config")
        for title in ("Roles", "The effective config"):
            await expect(board.section(title)).to_contain_text(str(HUGE))
    assert counts[:5] == counts[5:]


async def test_a_guided_repair_shows_only_text_that_a_request_held(sklo, api):
    sklo.contract("order.v1", ORDER)
    (sklo.work / "mail.txt").write_text("Please send article GL-7.\n")
    await sklo.run([say(sku="GL-7")], guidance="on", inputs=["mail.txt"], artifacts=ORDER_FILE, checks=["false"])
    told = (await api.get("/api/run/node", params={"id": sklo.id, "key": "completion-1"})).json()["told"]
    drafted = (await sklo.events("repair.requested"))[0]["message"]
    assert bool(told and told["verbatim"]) == any(drafted in request.prompt for request in sklo.asked())


async def test_a_rejection_after_a_grant_is_refused_and_one_that_slips_through_is_marked(sklo, board):
    await sklo.start([turn("wait", signal="GO"), turn("wait", signal="SHIP"), DONE])
    await board.open(f"runs/{sklo.id}")
    pinned = board.page.locator(".pinned")
    await expect(pinned).to_contain_text("GO")
    await board.page.route("**/api/run?*", lambda route: route.abort())
    await expect(board.page.locator(".banner")).to_contain_text("isn't answering")
    await sklo.signal("GO")
    await board.press("Reject")
    await board.page.unroute_all()
    await expect(pinned).to_contain_text("SHIP")
    await expect(board.page.get_by_role("dialog")).to_contain_text(re.compile("already been granted.*cancel"))
    await board.press("Close")
    await sklo.signal("reject", "GO")
    await expect(board.row("too late")).to_contain_text("GO")

    await board.page.context.set_offline(True)
    await board.press("Grant")
    await expect(pinned.get_by_role("alert")).to_contain_text("isn't answering")
    await board.page.context.set_offline(False)
    await expect(pinned.get_by_role("alert")).to_have_count(0)
    await board.press("Grant")
    await board.has_status("Completed")
    await expect(await board.tab("Signals")).not_to_contain_text("rejected")


async def test_a_fork_whose_model_is_never_asked_says_so_before_and_after(sklo, board):
    page = board.page
    await sklo.run([write("out.md", TEXT), DONE], artifacts=["out.md"])
    sklo.model.scripts["other"] = [call("pwd"), write("out.md", TEXT), DONE]

    async def fork(model, *, from_start):
        await board.open(f"runs/{sklo.id}/trace/turn-1")
        await board.press("Fork from here")
        await expect(page.get_by_role("dialog")).to_contain_text("won't be asked")
        await page.get_by_label("Folder").fill(str(sklo.root / model))
        await page.get_by_role("textbox", name="Model").fill(model)
        await page.get_by_label("Start at turn 0").set_checked(from_start)
        await board.press("Fork")
        await expect(board.fact("Forked from", ".outcome")).to_have_text(f"{sklo.id}, turn {0 if from_start else 1}")
        await board.has_status("Completed")

    await fork("no-such-model", from_start=False)
    await expect(page.locator(".reason")).to_contain_text("no-such-model wasn't asked")
    await expect(board.fact("Model", ".outcome")).to_have_text("no-such-model (not asked)")
    await board.press("Compare with origin", "link")
    await page.set_viewport_size({"width": 680, "height": 900})
    await expect(page.locator(".compare .notice")).to_contain_text("its own model wasn't asked")
    await expect(board.section("Metrics")).not_to_contain_text("%")
    assert (await page.locator(".sides a.mono").first.bounding_box())["height"] < 25

    await fork("other", from_start=True)
    await expect(board.fact("Model", ".outcome")).to_have_text("other")
    await board.open(f"?text={sklo.id}")
    await expect(page.locator(".meta", has_text="fork of")).to_contain_text(["turn 0", "turn 1"])
    await expect(page.locator("td.models", has_text="no-such-model")).to_contain_text("not asked")


async def test_the_list_says_what_holds_a_run_up_and_why_it_failed_even_when_narrow(sklo, board):
    page, answers = board.page, [Raw(b'{"error": {"message": "still loading"}}', 503, {"Retry-After": "1"})]
    await sklo.start(lambda _: answers[-1])
    await page.set_viewport_size({"width": 680, "height": 600})
    await board.open(f"?text={sklo.id}")
    await expect(page.locator(".meta")).to_contain_text("Waiting for the model server")
    answers.append(turn("wait", signal="APPROVE THE WHOLE REMEDIATION"))
    await expect(page.get_by_text("Needs you")).to_be_in_viewport(ratio=1)
    await sklo.signal("reject", "APPROVE THE WHOLE REMEDIATION", {"message": f"Not on a {sklo.id[::-1]}."})
    await board.open(f"?text={sklo.id[::-1]}")
    await expect(page.locator(".meta")).to_contain_text("signal_rejected")


async def test_the_form_shows_where_a_run_will_work_and_keeps_no_folder_from_the_last_one(sklo, board):
    page, other = board.page, sklo.root / "other"
    form, preview = page.get_by_role("dialog"), page.get_by_role("region", name="What will start")
    run_file = sklo.run_file(lambda asked: DONE if asked.tool_results else write("out.md", TEXT), artifacts=["out.md"])
    other.mkdir()
    (other / "out.md").write_text("mine")
    await board.open()
    await board.press("New run")
    await form.get_by_role("textbox", name="Run file optional").fill(str(run_file))
    await form.get_by_label("Folder").fill(str(other))
    await expect(preview).to_contain_text(f"{other}")
    await expect(preview).to_contain_text("out.md exists, and may be overwritten")
    await board.press("Start")
    await board.has_status("Completed")
    (other / "out.md").write_text("mine")

    await board.open()
    await board.press("New run")
    await form.get_by_role("textbox", name="Run file optional").fill(str(run_file))
    await form.get_by_label("Settings").fill("nonsense")
    await expect(preview).to_contain_text("Settings takes KEY=VALUE")
    await form.get_by_label("Settings").clear()
    await form.get_by_label("Artifacts").fill("order.json:no.such.v1")
    await form.get_by_label("Model").fill("no-such-model")
    await form.get_by_label("Model").blur()
    await expect(preview.locator(".notice")).to_contain_text(["no.such.v1", "doesn't list the model no-such-model"])
    await board.press("Start")
    await expect(form.get_by_role("alert")).to_contain_text("no.such.v1")
    for _ in range(3):
        await page.keyboard.press("Escape")
    await form.get_by_label("Artifacts").clear()
    await form.get_by_label("Model").clear()
    await expect(preview).to_contain_text(str(sklo.work))
    await board.press("Start")
    await board.has_status("Completed")
    assert [(folder / "out.md").read_text() for folder in (sklo.work, other)] == [TEXT, "mine"]
