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

Nobody else came.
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
        Statement(line=10, text=lines[9], match="matched"),
    )
    judged = tuple(Judgement(artifact="out.md", statement=index, holds=not index) for index in (0, 3))
    grounding = {
        "statements": sklo.runs.store.save(Statements(statements=statements)),
        "unsupported": (Unsupported(value="198.51.100.9", line=8),),
    }
    events = (await sklo.trace()).events
    for at, event in enumerate(events):
        if isinstance(event, ev.AssertionsChecked):
            events[at] = event.model_copy(update={"artifacts": (event.artifacts[0].model_copy(update=grounding),)})
        elif isinstance(event, ev.VerdictGiven):
            events[at] = event.model_copy(update={"judged": judged})
    page, dialog = board.page, board.page.get_by_role("dialog")
    await board.open_export(sklo, f"runs/{sklo.id}/artifacts")

    await expect(page.locator(".marks")).to_have_count(4)
    marks = await page.locator(".marks").all()
    assert [await mark.get_attribute("aria-label") for mark in marks] == [
        "matched, judged true",
        "neither",
        "not matched",
        "judged false",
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


async def test_citations_and_numbers_open_what_the_run_read_though_the_file_has_changed(sklo, board):
    page, pane = board.page, board.page.get_by_role("dialog")
    (sklo.work / "auth.log").write_text(f"02:13:00 started\n{LINE}\n02:15:00 closed\n02:16:00 stopped\n")
    text = (
        "The login came from 203.0.113.7 at 02:14 (auth.log:2,4).\n\nThe log has 4 lines.[^1]\n\n"
        "[^1]: `select count(*) as total from 'auth.log'`\n"
    )
    script = [call("read_file", path="auth.log"), write("out.md", text), DONE]
    await sklo.run(script, inputs=["auth.log"], artifacts=[{"path": "out.md", "cites_evidence": True}])
    (sklo.work / "auth.log").write_text("rotated\n")
    async for _ in board.live_and_exported(sklo, "artifacts"):
        await expect(page.locator(".tally .tag")).to_have_text(["2 matched"])
        await board.press("auth.log:2,4")
        await expect(pane.locator(".passage .cited")).to_have_text([f"2{LINE}", "402:16:00 stopped"])
        await expect(pane.locator(".passage").first).to_contain_text("02:13:00 started")
        await board.press("4")
        await expect(pane.locator("th, td")).to_have_text(["total", "4"])
