"""Seeing a run's changes, undoing them and following up, in a real browser."""

from playwright.async_api import expect

from sklo.testing import call, write
from tests.harness import DONE, TEXT


async def test_a_runs_changes_are_shown_undone_and_followed_up(sklo, board):
    page, dialog, conf = board.page, board.page.get_by_role("dialog"), sklo.work / "ssh.conf"
    conf.write_text("Port 22\nPasswords yes\n")
    first = [call("edit_file", path="ssh.conf", old="yes", new="no"), write("out.md", TEXT), DONE]
    await sklo.run([*first, write("more.md", TEXT), DONE])
    conf.write_text("Port 2222\n")
    await board.open(f"runs/{sklo.id}")
    await expect(board.section("Changed files").locator(".tag")).to_have_text(["added", "modified"])

    await board.press("Undo")
    await board.press("Undo the changes")
    await expect(dialog.get_by_role("alert")).to_contain_text("someone else has changed ssh.conf")
    assert (sklo.work / "out.md").exists()
    await page.get_by_label("Undo it anyway").check()
    await board.press("Undo the changes")
    await expect(board.section("To get back")).to_contain_text("cp -RP")
    assert conf.read_text() == "Port 22\nPasswords yes\n" and not (sklo.work / "out.md").exists()
    await page.keyboard.press("Escape")
    await expect(page.locator(".outcome .title")).to_contain_text("undone")

    await board.press("Continue")
    await dialog.get_by_label("Goal").fill("Now write more.")
    await dialog.get_by_label("Artifacts").fill("more.json:no.such.v1")
    await board.press("Start")
    await expect(dialog.get_by_role("alert")).to_contain_text("no.such.v1")
    await dialog.get_by_label("Artifacts").fill("more.md")
    await board.press("Start")
    await expect(board.fact("Continues", ".outcome")).to_have_text(sklo.id)
    await board.has_status("Completed")
    assert "Now write more." in sklo.asked()[-1].prompt and (sklo.work / "more.md").exists()

    async for _ in board.live_and_exported(sklo, "changes"):
        changed = page.locator(".message", has_text="ssh.conf").locator(".removed span, .added span")
        await expect(changed).to_have_text(["-Passwords yes", "+Passwords no"])
