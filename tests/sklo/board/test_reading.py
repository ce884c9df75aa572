"""Reading a finished run, in a real browser."""

import asyncio
import json
import re

import pytest
from playwright.async_api import expect

from sklo.history.events import SignalReceived
from sklo.testing import Raw, Reply, call, fail_verdict, incident, pass_verdict, say, turn, write
from tests.conftest import KEY
from tests.harness import DONE, TEXT

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"


async def run_incident(sklo):
    sklo.model = incident.scripted_model()
    await sklo.runs.start(incident.config(sklo.model, sklo.work), sklo.id)
    await sklo.signal("APPROVE REMEDIATION")
    await sklo.wait()


async def test_the_incident_run_reads_the_same_on_the_board_and_offline(sklo, board):
    await run_incident(sklo)
    async for _ in board.live_and_exported(sklo):
        await read_the_outcome(board)
        await go_through_the_faults(board)
        await search_the_run(board)
        await read_the_tabs(board)
        await board.page.keyboard.press("1")
        await board.select(board.row("Round 0").last)
        await board.press("Raw", "tab")
        await board.section("Request").get_by_role("button", name="Show all").click()
        assert await board.section("Request").locator("pre").text_content() == sklo.asked("validator")[0].raw.decode()
    await expect(board.page.get_by_role("button", name=re.compile("Export|Fork|Retry"))).to_have_count(0)


async def read_the_outcome(board):
    await board.has_status("Completed")
    await expect(board.page.locator(".outcome")).to_contain_text("scripted model")
    for name, value in {"Plan": "6 / 6", "Turns": "12 / 30", "Repairs": "4 / 5", "False claims": "1"}.items():
        await expect(board.fact(name, ".outcome")).to_have_text(value)


async def go_through_the_faults(board):
    await board.page.keyboard.press("f")
    await expect(board.detail.get_by_role("alert")).to_contain_text('"signal" goes with "wait" only')
    await board.page.keyboard.press("f")
    await expect(board.section("The model's claim")).to_contain_text("I have written the report.")
    await expect(board.section("Assertions")).to_contain_text("The file does not exist")
    await expect(board.section("The repair")).to_contain_text("INCIDENT_REPORT.md")
    await expect(board.detail.locator(".heading")).to_contain_text("false claim")
    await board.page.keyboard.press("j")
    await expect(board.selected).to_contain_text("Turn 7")
    await board.page.keyboard.press("h")
    await expect(board.row("[Insert findings").or_(board.row("9 violations")).locator("visible=true")).to_have_count(0)
    await board.page.keyboard.press("f")
    await expect(board.selected).to_contain_text("9 violations")


async def search_the_run(board):
    await board.page.keyboard.press("/")
    await board.page.keyboard.type("PASSWORDauthentication yes")
    await board.page.keyboard.press("Enter")
    await expect(board.row("list_files")).to_be_hidden()
    await board.select(board.row("config/sshd_config").first)
    await expect(board.section("Result")).to_contain_text("PasswordAuthentication yes")
    assert await board.page.evaluate("() => CSS.highlights.get('found').size") == 2
    await board.page.keyboard.press("Escape")
    await expect(board.row("list_files")).to_be_visible()


async def read_the_tabs(board):
    panel = await board.tab("Artifacts")
    await expect(panel.locator(".document").get_by_role("heading", name="Root cause")).to_be_visible()
    await board.press("Changes from the version before", "tab")
    await expect(panel.locator(".line.removed").last).to_contain_text("[Insert findings here]")
    await board.tab("Metrics")
    await expect(board.section("By role").locator("tbody td:first-child")).to_have_text(
        ["worker", "validator", "the run"]
    )
    await expect(board.section("How the context grew").locator("circle")).to_have_count(24)
    await expect(board.section("By turn").locator("tbody tr")).to_have_count(12)
    await expect(await board.tab("Memory")).to_contain_text("CHG-2291 opens password SSH")
    await expect(await board.tab("Signals")).to_contain_text("granted")
    await expect(await board.tab("Config")).to_contain_text("os.incident.remediation.v1")


async def test_a_tool_call_shows_its_raw_arguments_first_and_leads_to_the_round_that_reacted(sklo, board):
    (sklo.work / "notes.txt").write_text("first\nsecond\n")
    await sklo.run([call("read_file", path="notes.txt", offset="2"), DONE])
    (called,) = await sklo.events("model.tool_call")
    await board.open(f"runs/{sklo.id}")
    await board.select(board.row("read_file"))

    titles = ["Raw arguments", "Parsed arguments", "What the runtime changed", "Result", "The round that reacted"]
    await expect(board.detail.locator("h3")).to_contain_text(titles)
    await expect(board.section("Raw arguments").locator("pre")).to_have_text('{"path": "notes.txt", "offset": "2"}')
    await expect(board.section("Parsed arguments").locator("pre")).to_have_text(["notes.txt", "2"])
    await expect(board.section("What the runtime changed")).to_contain_text(called["normalised"][0])
    await board.page.reload()
    await expect(board.fact("Call id")).to_have_text(f"{called['call_id']} replaced")
    assert "token" not in board.page.url

    await board.section("The round that reacted").get_by_role("link").click()
    await expect(board.selected).to_contain_text("Round 1")
    await expect(board.detail.locator(".message.new summary b")).to_have_text(["assistant", "tool"])
    await expect(board.detail.locator(".message.new").last).to_contain_text("second")
    await board.page.go_back()
    await expect(board.selected).to_contain_text("read_file")


@pytest.mark.parametrize(("provider", "header"), [("openai", "authorization"), ("anthropic", "x-api-key")])
async def test_a_round_shows_every_attempt_and_its_curl_sends_the_same_bytes(sklo, board, provider, header):
    busy = Raw(b'{"error": {"message": "overloaded just now"}}', 503, {"Retry-After": "0"})
    done = Reply(text=DONE.text, reasoning="Nothing is left.", prompt_tokens=4000)
    worker = {"api_key_env": "TEST_API_KEY", "context_size": 16000, "temperature": 0.5}
    worker["headers"] = {"X-Team": "it's $5 `a` ${TEST_API_KEY}"}
    goal = "Don't run $(this), `that` or \\n 100%s ž."
    await sklo.run([call("pwd"), busy, done], provider=provider, goal=goal, roles={"worker": worker})
    await board.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    await board.open(f"runs/{sklo.id}/trace/worker-1.1")

    await expect(board.fact("Context")).to_have_text("25% of 16,000")
    await expect(board.detail.locator(".message summary b")).to_have_text(["system", "user", "assistant", "tool"])
    await expect(board.section("Reasoning")).to_contain_text("Nothing is left.")
    await board.press("tools[]", "tab")
    await expect(board.detail.locator("summary b")).to_have_text(sklo.asked()[0].tools)
    await board.press("Options", "tab")
    await expect(board.detail.locator("dt:text-is('temperature') + dd pre")).to_have_text("0.5")
    await board.press("Raw", "tab")
    await expect(board.detail.locator("summary .tag")).to_have_text(["HTTP 503", "HTTP 200"])
    await board.detail.locator("summary").first.click()
    await expect(board.section("Response").first.locator("pre")).to_have_text(busy.body.decode())

    await board.press("Copy as curl")
    await expect(board.detail).to_contain_text("Copied")
    command = await board.page.evaluate("() => navigator.clipboard.readText()")
    assert KEY not in command
    assert await (await asyncio.create_subprocess_shell(f"TEST_API_KEY=mine; {command}")).wait() == 0
    original, replayed = sklo.asked()[-2:]
    assert replayed.raw == original.raw and replayed.headers[header].endswith("mine")
    assert replayed.headers["x-team"] == "it's $5 `a` mine"


async def test_reasoning_that_was_sent_back_shows_in_the_request_of_each_dialect(sklo, board):
    for provider in ("ollama", "openai", "openai-responses", "anthropic"):
        sklo.id, sklo.reader = f"{sklo.id}+", None
        await sklo.run([Reply(reasoning="Where am I?", calls=[("pwd", {})]), DONE], provider=provider)
        await board.open(f"runs/{sklo.id}/trace/worker-1.1")
        await expect(board.page.locator(".crumbs")).to_contain_text(sklo.id)
        await expect(board.detail.locator(".message.new").last).to_contain_text(str(sklo.work))
        carrier = board.detail.locator(".message summary", has=board.page.locator(".tag", has_text="reasoning"))
        await expect(carrier).to_have_count(int(b"Where am I?" in sklo.asked()[1].raw))
        if provider in ("ollama", "openai"):
            await carrier.click()
            await expect(board.section("Reasoning, sent back")).to_contain_text("Where am I?")

    signed = {
        "messages": [{"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm.", "signature": "s"}]}]
    }
    sealed = {"input": [{"type": "reasoning", "summary": [], "encrypted_content": "x"}]}
    read = "async (body) => (await import('./static/wire.js')).readRequest(body).messages[0].reasoning"
    assert await board.page.evaluate(read, json.dumps(signed)) == "Hm."
    assert "opaque" in await board.page.evaluate(read, json.dumps(sealed))


async def test_ollama_is_asked_for_the_prompt_after_the_template_only_on_request(sklo, board):
    rendered = Raw(json.dumps({"_debug_info": {"rendered_template": "<|im_start|>system"}}).encode())
    await sklo.run(lambda request: rendered if "_debug_render_only" in request.json else DONE, provider="ollama")
    await board.open(f"runs/{sklo.id}/trace/worker-1.0")
    await board.press("Template", "tab")
    assert len(sklo.asked()) == 1
    await board.press("Render the prompt")

    await expect(board.detail.locator("pre")).to_have_text("<|im_start|>system")
    assert sklo.asked()[1].json["messages"] == sklo.asked()[0].json["messages"]


async def test_markup_from_a_model_stays_text_everywhere(sklo, board):
    page, name = board.page, "<i>a.md"
    document = f"# Notes\n\n{MARKUP}\n\n[link](javascript:alert(1)) ![picture](http://127.0.0.1:{board.port}/x.png)\n"
    worker = [
        Reply(reasoning=MARKUP, calls=[("write_file", {"path": name, "content": document}), (MARKUP, {MARKUP: 1})]),
        turn("complete", f"{MARKUP}\u202e", memory={MARKUP: MARKUP}, artifacts=[name]),
    ]
    await sklo.run(worker, validator=[fail_verdict(name, MARKUP, MARKUP), pass_verdict()], goal=MARKUP)

    async def is_inert(part):
        await expect(part).not_to_be_empty()
        await expect(page.locator("body :is(img, script, [onerror], a[href^='javascript'])")).to_have_count(0)
        assert await page.title() != "ran"

    await board.open(f"?text={sklo.id}")
    await expect(page.locator(".goal > a")).to_have_text(MARKUP)
    async for _ in board.live_and_exported(sklo):
        await expect(board.detail).to_contain_text(f"{MARKUP}⟨202e⟩")
        for row in await page.get_by_role("treeitem").all():
            await row.click()
            await expect(board.detail).to_have_attribute("data-key", await row.get_attribute("data-key"))
            await is_inert(board.detail)
        for tab in ("Artifacts", "Memory", "Config"):
            await expect(await board.tab(tab)).to_contain_text(re.compile("Notes" if tab == "Artifacts" else "ran"))
            await is_inert(page.locator(".panel"))
        await board.tab("Artifacts")
        await expect(page.locator(".document")).to_contain_text(MARKUP)


async def test_what_the_runtime_did_is_never_credited_to_the_model(sklo, board):
    sklo.contract("order.v1", {"type": "object", "properties": {"sku": {"type": "string"}}, "required": ["sku"]})
    (sklo.work / "mail.txt").write_text("Please send article GL-7.\n")
    files = {"inputs": ["mail.txt"], "artifacts": [{"path": "order.json", "contract": "order.v1"}]}
    await sklo.run([say(sku="GL-7")], guidance="on", **files)
    await board.open(f"runs/{sklo.id}")

    await expect(board.page.locator(".outcome")).to_contain_text("guided")
    for text in ("Turn 1", "read_file", "order.json/sku", "write_file", "step 1 is done"):
        await expect(board.row(text).first.locator(".tag")).to_have_text("runtime")
    await board.select(board.row("write_file"))
    await expect(board.fact("Asked for by")).to_have_text("the runtime, not the model")
    await board.select(board.row("step 1 is done"))
    await expect(board.section("The runtime's claim")).to_be_visible()


async def test_a_body_that_the_store_has_lost_is_named_and_the_rest_still_shows(sklo, board):
    await sklo.run([write("out.md", TEXT), DONE], goal=f"Write for {sklo.id}.")
    sklo.runs.store.path((await sklo.events("provider.request"))[0]["request"]).unlink()
    async for _ in board.live_and_exported(sklo, "trace/worker-1.0"):
        await expect(board.detail).to_contain_text("is missing")
        await expect(board.section("Reply")).to_contain_text("write_file")


async def test_the_far_rows_of_a_long_run_are_drawn_when_they_are_reached(sklo, board):
    await sklo.run([DONE])
    trace = await sklo.trace()
    trace.events[-1:-1] = [
        SignalReceived(name="say", kind="say", message=f"note {n}", time=trace.events[-1].time) for n in range(600)
    ]
    await board.open_export(sklo)
    await expect(board.row("note 0")).to_be_visible()
    await expect(board.row("note 599")).to_have_count(0)
    await board.page.keyboard.press("G")
    await expect(board.row("note 599")).to_be_in_viewport()


async def test_the_theme_follows_the_system_until_it_is_switched(board):
    body = board.page.locator("body")
    await board.open()
    await expect(board.page.get_by_role("heading", name="Runs", exact=True)).to_be_visible()
    light = await body.evaluate("body => getComputedStyle(body).backgroundColor")
    await board.page.emulate_media(color_scheme="dark")
    await expect(body).not_to_have_css("background-color", light)
    await board.page.keyboard.press("t")
    await board.page.reload()
    await expect(body).to_have_css("background-color", light)
