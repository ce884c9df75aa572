"""An artifact's statements beside their evidence, in a real browser."""

from playwright.async_api import expect

from sklo.history import events as ev
from sklo.history.grounding import Citation, Judgement, Statement, Statements, Unsupported
from sklo.testing import call, pass_verdict, write
from tests.harness import DONE

LINE = "02:14:03 <b>Accepted</b> password for deploy from 203.0.113.7"
REPORT = """# Findings

The login came from 203.0.113.7 at 02:14 (auth.log:2).
It was a surprise.

| host | seen |
|---|---|
| 198.51.100.9 | `auth.log:20` |
"""


async def test_each_standing_is_drawn_from_the_record_and_a_citation_opens_its_lines(sklo, board):
    await sklo.run([write("out.md", REPORT), DONE], validator=[pass_verdict()], artifacts=["out.md"])
    right = Citation(written="auth.log:2", path="auth.log", first=2, last=2, lines=(LINE,))
    wrong = Citation(written="auth.log:20", path="auth.log", first=20, last=20)
    lines = REPORT.splitlines()
    statements = (
        Statement(line=3, text=lines[2], citations=(right,), match="matched"),
        Statement(line=4, text=lines[3]),
        Statement(line=8, text=lines[7], citations=(wrong,), match="refused"),
    )
    grounding = {
        "statements": sklo.runs.store.save(Statements(statements=statements)),
        "unsupported": (Unsupported(value="198.51.100.9", line=8),),
    }
    events = (await sklo.trace()).events
    for at, event in enumerate(events):
        if isinstance(event, ev.AssertionsChecked):
            events[at] = event.model_copy(update={"artifacts": (event.artifacts[0].model_copy(update=grounding),)})
        elif isinstance(event, ev.VerdictGiven):
            events[at] = event.model_copy(update={"judged": (Judgement(artifact="out.md", statement=0, holds=True),)})
    page, dialog = board.page, board.page.get_by_role("dialog")
    await board.open_export(sklo, f"runs/{sklo.id}/artifacts")

    await expect(page.locator(".marks")).to_have_count(3)
    marks = await page.locator(".marks").all()
    assert [await mark.get_attribute("aria-label") for mark in marks] == [
        "matched, judged true",
        "neither",
        "not matched",
    ]
    await expect(board.section("In no evidence")).to_contain_text("198.51.100.9 line 8")
    await board.press("auth.log:2")
    await expect(dialog.locator(".line")).to_have_text(f"2{LINE}")
    await board.press("Close")
    await board.press("auth.log:20")
    await expect(dialog).to_contain_text("had no such lines")
    await board.press("Close")
    await board.press("Statements", "tab")
    await expect(page.locator(".statement").first).to_contain_text(LINE)


async def test_a_citation_opens_the_line_that_the_run_read_though_the_file_has_changed(sklo, board):
    (sklo.work / "auth.log").write_text(f"02:13:00 started\n{LINE}\n")
    script = [call("read_file", path="auth.log"), write("out.md", REPORT.partition("|")[0]), DONE]
    await sklo.run(script, inputs=["auth.log"], artifacts=[{"path": "out.md", "cites_evidence": True}])
    (sklo.work / "auth.log").write_text("rotated\n")
    async for _ in board.live_and_exported(sklo, "artifacts"):
        await expect(board.page.locator(".tally .tag")).to_have_text(["1 matched", "1 neither"])
        await board.press("auth.log:2")
        await expect(board.page.get_by_role("dialog").locator(".line")).to_have_text(f"2{LINE}")
