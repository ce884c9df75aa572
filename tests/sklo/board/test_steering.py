"""Watching and steering open runs, in a real browser."""

import json
import threading

from playwright.async_api import expect

from sklo import settings
from sklo.testing import Raw, Reply, call, turn, write
from sklo.testing.model import encode
from tests.harness import DONE, TEXT, outcome, until


def in_two_parts(request, first, second, go_on):
    """A reply whose stream stops after `first` until `go_on` is set."""
    start = b"data: " + json.dumps({"choices": [{"delta": {"content": first}}]}).encode() + b"\n\n"

    def chunks():
        yield start
        go_on.wait(120)
        yield encode(second, request).body

    return Raw(chunks(), headers={"Content-Type": "text/event-stream"})


async def test_tokens_and_events_arrive_without_moving_the_selection_or_the_scroll(sklo, board):
    go_on, end = threading.Event(), threading.Event()
    (sklo.work / "long.txt").write_text(
        "".join(f"line {number} of a text too long to show at once\n" for number in range(40))
    )
    reads = Reply(calls=[("read_file", {"path": "long.txt", "limit": 40 - number}) for number in range(26)])

    def worker(request):
        match len(sklo.asked()):
            case 1:
                return reads
            case 2:
                return in_two_parts(request, "Let me see where", call("pwd"), go_on)
        return in_two_parts(request, "All is read. ", DONE, end)

    await sklo.start(worker)
    await board.open(f"runs/{sklo.id}")
    await expect(board.detail.locator(".live")).to_contain_text("Let me see where")
    await board.select(board.row("Round 1"))
    await expect(board.section("Sent")).to_contain_text("line 20")
    await expect(board.section("Reply")).to_contain_text("Let me see where")
    go_on.set()
    await expect(board.section("Reply")).to_contain_text("pwd")
    await expect(board.selected).to_contain_text("Round 1")

    await board.select(board.row('"limit": 40'))
    await board.detail.get_by_role("button", name="Show all").click()
    scrolled = board.page.locator(".tree, .detail")
    await scrolled.evaluate_all("panes => panes.forEach((pane) => (pane.scrollTop = 90))")
    end.set()
    await board.has_status("Completed")
    await expect(board.row("Completed")).to_have_count(1)
    await expect(board.selected).to_contain_text('"limit": 40')
    assert await scrolled.evaluate_all("panes => panes.map((pane) => pane.scrollTop)") == [90, 90]


async def test_a_held_write_is_pinned_with_its_diff_and_can_be_denied_or_approved(sklo, board):
    (sklo.work / "ssh.conf").write_text("Port 22\nPasswords yes\n")
    edits = [call("edit_file", path="ssh.conf", old="yes", new=new) for new in ("maybe", "no")]
    await sklo.start([*edits, DONE], approval="changes")
    await board.open(f"runs/{sklo.id}")
    pinned = board.page.get_by_role("region", name="Needs a decision")

    await expect(pinned.locator(".line.removed span, .line.added span")).to_have_text(
        ["-Passwords yes", "+Passwords maybe"]
    )
    await pinned.get_by_label("Message").fill("Be firm.")
    await board.press("Deny")
    await expect(pinned).to_contain_text("+Passwords no")
    assert "Be firm." in sklo.asked()[1].prompt and "yes" in (sklo.work / "ssh.conf").read_text()
    await board.press("Approve")

    await board.has_status("Completed")
    await expect(pinned).to_have_count(0)
    assert (sklo.work / "ssh.conf").read_text() == "Port 22\nPasswords no\n"
    await expect(await board.tab("Artifacts")).to_contain_text("Passwords no")
    await board.tab("Trace")
    await board.select(board.row('"new": "no"'))
    await expect(board.section("Approval")).to_contain_text("Approved by")


async def test_a_waiting_run_is_listed_first_and_can_be_told_cancelled_retried_and_granted(sklo, board):
    page = board.page
    await sklo.start([write("out.md", TEXT), DONE], required_signals=["SHIP IT"])
    await sklo.waiting()
    await sklo.runs.start(
        settings.resolve(sklo.model.settings(), {"goal": "Newer.", "work_dir": "/nowhere"}), f"{sklo.id}/b"
    )
    await board.open(f"?text={sklo.id}")
    await expect(page.locator(".runs .status")).to_have_text(["Waiting", "Failed"])
    await expect(page.locator(".runs .meta").first).to_contain_text("Needs you: SHIP IT")
    await page.get_by_role("button", name="Failed").click()
    await page.get_by_role("link", name="Newer.").click()
    await expect(page.locator(".reason")).to_contain_text("/nowhere")
    await page.go_back()
    await page.get_by_role("button", name="All").click()
    await page.locator("h1").click()
    await page.keyboard.press("j")
    await page.keyboard.press("Enter")

    await expect(page.locator(".pinned")).to_contain_text("+The spare key was used at night.")
    await board.press("Message")
    await page.get_by_role("dialog").get_by_role("textbox").fill("Mind the date.")
    await board.press("Send")
    await board.press("Cancel")
    await board.press("Cancel the run")
    await board.has_status("Cancelled")
    await board.press("Retry")
    await board.press("Retry the run")
    await board.press("Grant")
    await board.has_status("Completed")
    assert "Mind the date." in sklo.asked()[-1].prompt and (sklo.work / "out.md").read_text() == TEXT


async def test_a_rejected_signal_fails_the_run_and_the_page_says_why(sklo, board):
    await sklo.start([turn("wait", "May I?", signal="GO")])
    await board.open(f"runs/{sklo.id}")
    await expect(board.page.locator(".pinned")).to_contain_text("May I?")
    await board.press("Reject")

    await expect(board.page.locator(".reason")).to_contain_text("signal_rejected")
    assert outcome(await sklo.report()) == "signal_rejected"


async def test_a_run_is_started_from_the_form_which_keeps_what_was_typed_on_an_error(sklo, board):
    run_file, form = sklo.run_file([write("out.md", TEXT), DONE]), board.page.get_by_role("dialog")
    await board.open()
    await board.press("New run")
    await form.get_by_label("Goal").fill("Write out.md from the Board.")
    await form.get_by_role("textbox", name="Run file optional").fill(str(run_file))
    await form.get_by_label("Artifacts").fill("out.md")
    await form.get_by_label("Settings").fill("budget.turn=3")
    await board.press("Start")
    await expect(form.get_by_role("alert")).to_contain_text("Did you mean 'turns'?")
    await form.get_by_label("Settings").fill("budget.turns=3")
    await board.press("Start")

    await board.has_status("Completed")
    await expect(board.fact("Turns", ".outcome")).to_have_text("1 / 3")
    assert "from the Board" in sklo.asked()[0].prompt and (sklo.work / "out.md").read_text() == TEXT
    await board.press("Export")
    async with board.page.expect_download() as download:
        await board.press("Download")
    assert "Write out.md from the Board." in (await (await download.value).path()).read_text()


async def test_it_works_with_no_worker_and_says_so(sklo, board, monkeypatch):
    monkeypatch.setenv("SKLO_TASK_QUEUE", sklo.id)
    await sklo.start([DONE])
    await until(sklo.events)
    await board.open(f"runs/{sklo.id}")

    await expect(board.page.locator(".banner")).to_contain_text("No worker polls")
    await board.has_status("Running")
    for tab, title in {"Artifacts": "No artifacts", "Metrics": "Nothing to measure", "Config": "Write what is"}.items():
        await expect(await board.tab(tab)).to_contain_text(title)


async def test_each_dead_end_names_its_cure(sklo, board):
    alert = board.page.get_by_role("alert")
    await board.page.goto(f"http://127.0.0.1:{board.port}/")
    await expect(alert).to_contain_text("Open the link that sklo board prints")
    await board.open("runs/no-such-run")
    await expect(alert).to_contain_text("There is no run 'no-such-run'")
    await sklo.run([DONE])
    await board.open(f"runs/{sklo.id}/trace/turn-99")
    await expect(alert).to_contain_text("This run has no 'turn-99'")

    await board.page.context.set_offline(True)
    await expect(board.page.locator(".banner")).to_contain_text("isn't answering")
    await board.page.context.set_offline(False)
    await expect(board.page.locator(".banner")).to_be_empty()
