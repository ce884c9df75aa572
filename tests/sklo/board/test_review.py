"""Doubts, values and their sources, in a real browser."""

import base64
import io
import json
import re

from PIL import Image
from playwright.async_api import expect
from python_calamine import CalamineWorkbook

from sklo.batches import batches
from sklo.client import reviews
from sklo.services.notices import Notices
from sklo.settings import resolve
from sklo.testing import call, write
from tests import pages
from tests.harness import DONE, until
from tests.small_model import over_http, reading
from tests.workflows.test_review import BILL, CONTRACT, SURE, UNSURE, bill

READING_MS = 350
"""A doubt takes no answer before it can have been read."""
MARKUP = "<img src=x onerror=alert(1)>"
LINES = [*BILL.splitlines(), "<b>Thank you</b>"]
PDF = pages.pdf(
    pages.write(60, 780, "Terms"), "".join(pages.write(60, 421 - 20 * n, line) for n, line in enumerate(LINES))
)


async def give(page, *keys):
    await page.wait_for_timeout(READING_MS)
    for key in (*keys, "Enter"):
        await page.keyboard.press(key)


async def test_the_keyboard_answers_a_batchs_doubts_beside_their_pages_and_the_table_follows(sklo, board):
    page, pane = board.page, board.page.get_by_role("dialog")
    for name in "abcd":
        (sklo.work / f"{name}.pdf").write_bytes(PDF)
    sklo.contract("bill", CONTRACT)
    files = {"goal": "Record {item}.", "artifacts": [{"path": "out/{stem}.json", "contract": "bill"}]}
    layer = sklo.layer(lambda asked: (SURE if "a.pdf" in asked.prompt else UNSURE)(asked), guidance="on", **files)
    batch, _ = await batches.start(resolve(layer), "*.pdf", Notices(), batch_id=sklo.id)

    async def is_waiting():
        return (await batch.report()).status == "waiting"

    await until(is_waiting)
    await board.open(f"batches/{sklo.id}")
    totals = page.locator(".results td:nth-child(3)")
    await expect(totals).to_have_class(["sure", "doubt", "doubt", "doubt"])
    await expect(page.locator(".batch .notice")).to_contain_text("2 values passed unseen")
    await board.press("Review 3 items", "link")

    candidates, heading = page.get_by_role("radio"), page.locator(".asking h2")
    await expect(heading).to_have_text("/total of out/b.json")
    await expect(page.locator(".asking")).to_contain_text("scripted model")
    right = ["120" in text for text in await candidates.locator("b").all_text_contents()].index(True)
    await page.keyboard.press(str(right + 1))
    await expect(page.locator(".cited mark")).to_have_text("120.00")
    await expect(page.locator(".passage")).to_contain_text("<b>Thank you</b>")
    box, picture = [await one.bounding_box() for one in (page.locator(".box"), page.get_by_alt_text("Page 2"))]
    assert box["y"] < picture["y"] + picture["height"] * (842 - 365) / 842 < box["y"] + box["height"]
    await board.press("Previous")
    await expect(page.get_by_alt_text("Page 1")).to_be_visible()
    await expect(page.locator(".box")).to_have_count(0)
    await candidates.nth(right).click()
    await give(page)

    await expect(heading).to_have_text("/total of out/c.json")
    await give(page, "e", *"9001")
    await expect(page.get_by_role("alert")).to_contain_text("breaks the contract")
    await give(page, *["Backspace"] * 4, *"7.5")

    await expect(heading).to_have_text("/total of out/d.json")
    other = await sklo.runs.open((await batch.report()).items[3].run)
    await reviews.answer(sklo.runs, other, {"/total": 20})
    await expect(page.locator(".queue h1")).to_have_text("0 doubts")
    await give(page)
    await expect(page.get_by_role("alert")).to_contain_text("the first answer stands")

    await board.open(f"batches/{sklo.id}")
    await expect(totals).to_have_text(["120", "120", "7.5", "20"])
    await expect(totals).to_have_class(["sure", "person", "person", "person"])
    await totals.first.get_by_role("button").click()
    await expect(pane.locator(".cited")).to_contain_text("Total 120.00 EUR")
    await give(page, "e", *"121")
    await expect(totals.first).to_have_text("121")
    await board.press("total")
    await expect(totals).to_have_text(["7.5", "20", "120", "121"])
    await page.get_by_label("Filter the rows").fill("C.PDF")
    await expect(totals).to_have_text(["7.5"])

    await board.has_status("Completed", ".batch")
    saved = {}
    for label in ("CSV", "Workbook"):
        async with page.expect_download() as download:
            await board.press(label)
        saved[label] = await (await download.value).path()
    assert "a.pdf,KX-4471,121\nb.pdf,KX-4471,120\n" in saved["CSV"].read_text()
    with saved["Workbook"].open("rb") as file:
        assert CalamineWorkbook.from_filelike(file).sheet_names == ["Results", "Sources"]

    sklo.id = (await batch.report()).items[2].run
    (sklo.work / "c.pdf").unlink()
    async for _ in board.live_and_exported(sklo):
        await board.select(board.row("Review"))
        await expect(board.section("What people gave")).to_contain_text("7.5")
        await board.tab("Artifacts")
        await page.get_by_role("button", name="/number").click()
        await expect(pane.locator("mark")).to_have_text("KX-4471")
        await expect(pane.get_by_alt_text("Page 2")).to_be_visible()
    await expect(pane.get_by_role("textbox")).to_have_count(0)


async def test_a_run_in_review_shows_its_doubts_also_in_an_export_and_on_a_phone(sklo, board):
    page, config = board.page, bill(sklo)
    (sklo.work / "bill.txt").write_text(f"{MARKUP}\n{BILL}")
    await sklo.start(UNSURE, **config)
    await sklo.waiting()
    await page.set_viewport_size({"width": 360, "height": 700})
    await board.open(f"review?run={sklo.id}")
    await expect(page.locator(".passage")).to_contain_text(MARKUP)
    assert await page.locator(".page").evaluate("box => box.scrollWidth <= box.clientWidth")
    await board.open()
    await board.press("New run")
    assert await page.get_by_role("dialog").evaluate("box => box.scrollWidth <= box.clientWidth")
    await board.press("Close")
    async for _ in board.live_and_exported(sklo):
        await page.get_by_role("region", name="Needs a review").get_by_role("button", name="/total").click()
        await expect(page.get_by_role("radio")).to_have_count(2)
        await expect(page.locator(".passage")).to_contain_text(MARKUP)
    await sklo.runs.cancel(await sklo.trace())


async def test_a_doubted_statement_is_removed_and_a_file_in_doubt_is_let_stand(sklo, board):
    page, kept = board.page, "# Night\n\n- Ana opened the gate (a.log:1).\n"
    (sklo.work / "a.log").write_text("ana opened the gate\n")
    validator = over_http(reading(None, supports=lambda prompt: "no" if "stole" in prompt else "yes"))
    files = {"inputs": ["a.log"], "artifacts": [{"path": "out.md", "cites_evidence": True}]}
    script = [call("read_file", path="a.log"), write("out.md", f"{kept}- Ana stole the van (a.log:1).\n"), DONE]
    await sklo.start(script, validator=validator, judging="statements", review="all", **files)
    await board.open(f"review?run={sklo.id}")
    await expect(page.locator(".asking h2")).to_have_text("line 4 of out.md")
    await expect(page.locator(".passage .cited")).to_contain_text("ana opened the gate")
    await page.wait_for_timeout(READING_MS)
    await board.press("Remove the statement")
    await expect(page.locator(".shown pre")).to_contain_text("Ana opened the gate")

    async def is_let_stand():  # It is asked about the file again once the statement is out.
        await give(page)
        return not (await sklo.report()).is_open

    await until(is_let_stand)
    await expect(page.get_by_text("Nothing is in doubt")).to_be_visible()
    assert (sklo.work / "out.md").read_text() == kept


async def test_a_source_shows_only_a_copy_that_has_its_quote_and_a_query_its_own_rows(sklo, api):
    (sklo.work / "sales.csv").write_text("shop,amount\nnorth,10.25\nsouth,2.25\n")
    (sklo.root / "outside.txt").write_text("private\n")
    sql = "select sum(amount) as total from 'sales.csv'"
    script = [call("query_files", sql=sql), write("totals.json", '{"sum": 12.50}'), DONE]
    await sklo.run(script, inputs=["sales.csv"], artifacts=["totals.json"])
    (sklo.work / "sales.csv").write_text("shop,amount\nwest,1\n")

    async def get(what, **query):
        return (await api.get(f"/api/run/{what}", params={"id": sklo.id, **query})).json()

    async def passage(path, line, quote):
        return await get("passage", source=json.dumps([path, line, line, quote]))

    kept, now = await passage("sales.csv", 2, "north,10.25"), await passage("sales.csv", 2, "west")
    assert (kept["is_kept"], len(kept["lines"]), now["is_kept"], len(now["lines"])) == (True, 3, False, 2)
    for source in (("sales.csv", 2, "south"), ("sales.csv", 0, ""), ("../outside.txt", 1, "private")):
        assert "no copy" in (await passage(*source))["error"]
    assert (await passage("", 1, ""))["path"] == "sales.csv"
    assert "A source is" in (await get("passage", source="[1]"))["error"]
    assert re.search(r"total\n12\.5", (await get("query", sql=sql))["text"])
    assert (await get("query", sql="select shop from 'sales.csv'"))["rows"] == [["west"]]


async def test_a_scan_is_shown_upright_and_a_page_with_a_credential_is_withheld(sklo, api, monkeypatch):
    scan = pages.paper("Total\t120.00").rotate(90, expand=True)
    (exif := scan.getexif())[0x0112] = 6
    (sklo.work / "scan.jpg").write_bytes(pages.saved(scan, "JPEG", exif=exif))
    (sklo.work / "key.pdf").write_bytes(pages.pdf(pages.write(60, 780, "The key is sk-proj-40417733")))
    await sklo.run([DONE], roles={"validator": {"api_key_env": "UNUSED_KEY"}})
    monkeypatch.setenv("UNUSED_KEY", "sk-proj-40417733")

    async def get(what, path, line):
        query = {"id": sklo.id, "source": json.dumps([path, line, line, ""])}
        return (await api.get(f"/api/run/{what}", params=query)).json()

    picture = base64.b64decode((await get("page", "scan.jpg", 1))["picture"].partition(",")[2])
    assert Image.open(io.BytesIO(picture)).size == scan.size[::-1] and (await get("passage", "scan.jpg", 1))["boxes"]
    assert "credential" in (await get("page", "key.pdf", 2))["error"]
    assert "40417733" not in json.dumps((await get("passage", "key.pdf", 2))["lines"])


async def test_a_version_that_a_check_refused_stays_refused_beside_the_one_that_passed(sklo, api):
    config = {"artifacts": ["out.json"], "checks": ["test -f ready"], "budget": {"repairs": 0}}
    await sklo.run([write("out.json", '{"a": 1}'), DONE, DONE], **config)
    (sklo.work / "ready").touch()
    await sklo.runs.retry(sklo.reader)
    await sklo.wait()
    refused, passed = (await api.get("/api/run/artifacts", params={"id": sklo.id})).json()["versions"]["out.json"]
    assert [one["assertion"] for one in refused["violations"]] == ["check"] and not passed["violations"]
    assert not set(refused["checks"]) & set(passed["checks"])
