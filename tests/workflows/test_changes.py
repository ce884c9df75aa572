"""What a run reports of its changes to the folder."""

import shutil
import subprocess

from sklo import settings
from sklo.client.changes import undo
from sklo.client.continuing import continue_run
from sklo.services.notices import Notices
from sklo.testing import Reply, ScriptedModel, call, turn, write
from tests.harness import DONE, ROOT, TEXT, outcome, until


def command(line):
    return call("run_command", command=line)


def changes(report):
    return {change.path: change.change for change in report.changes}


async def test_the_report_names_what_any_tool_changed(sklo):
    for name in ("price.py", "old.txt", "same.txt", "huge.log"):
        (sklo.work / name).write_text("VAT = 20\n" * (500 if name == "huge.log" else 1))
    shell = "sed -i s/20/23/ price.py; rm old.txt huge.log; touch same.txt; mkdir empty"
    script = [write("docs/new.md", TEXT), write("gone.md", TEXT), command(shell), command("rm gone.md"), DONE]

    report = await sklo.run(script, approval="none", limits={"snapshot_bytes": 1000})

    expected = {"docs/new.md": "added", "huge.log": "deleted", "old.txt": "deleted", "price.py": "modified"}
    assert changes(report) == expected
    assert any("too large to protect" in warning and "huge.log" in warning for warning in report.warnings)


async def test_what_a_person_changes_meanwhile_is_not_the_runs(sklo):
    await sklo.start([write("a.md", TEXT), command("touch b.md"), DONE], required_signals=["GO"], approval="none")
    await sklo.waiting()
    (sklo.work / "mine.md").write_text(TEXT)
    await sklo.signal("GO")

    assert changes(await sklo.wait()) == {"a.md": "added", "b.md": "added"}


async def test_a_cancelled_command_is_on_record_too(sklo):
    await sklo.start([command("touch half.md; sleep 200"), DONE], approval="none")
    await until((sklo.work / "half.md").exists)
    await sklo.runs.cancel(await sklo.trace())

    assert changes(await sklo.wait()) == {"half.md": "added"}


async def test_diff_and_undo_go_by_turn_and_keep_what_they_replace(sklo):
    (file := sklo.work / "a.md").write_text("first\n")
    await sklo.run([write("a.md", "second\n"), turn("continue"), write("a.md", "third\n"), DONE])
    assert "-second\n+third\n" in sklo.cli("diff", sklo.id, "--turn", 2).stdout

    assert (sklo.cli("undo", sklo.id, "--turn", 1).returncode, file.read_text()) == (0, "second\n")
    file.write_text("mine\n")
    refused = sklo.cli("undo", sklo.id)
    assert (refused.returncode, file.read_text()) == (1, "mine\n") and "a.md" in refused.stdout

    forced = undo(sklo.runs.store, await sklo.trace(), force=True)
    assert file.read_text() == "first\n"
    subprocess.run(["sh", "-c", forced.bring_back], check=True)
    assert file.read_text() == "mine\n"


async def test_a_write_over_an_unseen_change_is_refused_until_the_file_is_read_again(sklo):
    (file := sklo.work / "a.md").write_text("tent\n")
    read, own = call("read_file", path="a.md"), command("echo stove >> a.md")
    first = [read, own, write("a.md", "tent\nstove\nmap\n"), turn("wait", signal="GO")]
    edit = call("edit_file", path="a.md", old="map", new="maps")
    await sklo.start([*first, edit, write("a.md", "lost\n"), read, write("a.md", "kept\n"), DONE], approval="none")
    await sklo.waiting()
    file.write_text("tent\nstove\nmap\ninsulin\n")
    await sklo.signal("GO")
    await sklo.wait()

    assert [event["ok"] for event in await sklo.events("tool.result")] == [True] * 4 + [False, True, True]


async def test_what_was_only_read_is_remembered_across_continue_as_new_and_other_writes(sklo):
    names = [f"{number}.md" for number in range(12)]
    for name in names:
        (sklo.work / name).write_text("tent\n")
    reads = [call("read_file", path=name) for name in names]
    writes = [write(name, "map\n") for name in ("0.md", "1.md", "2.md")]
    await sklo.start([*reads, turn("wait", signal="GO"), *writes, DONE], limits={"history_events": 100})
    await sklo.waiting()
    for name in ("0.md", "2.md"):
        (sklo.work / name).write_text("insulin\n")
    await sklo.signal("GO")
    await sklo.wait()

    assert [(sklo.work / name).read_text() for name in names[:3]] == ["insulin\n", "map\n", "insulin\n"]


async def test_an_approval_covers_only_the_diff_that_was_shown(sklo):
    (file := sklo.work / "a.md").write_text("tent\n")
    await sklo.start([write("a.md", "map\n"), DONE], approval="changes")
    await sklo.waiting()
    file.write_text("tent\ninsulin\n")
    await sklo.signal("approve")

    async def held_again():
        return len(await sklo.events("approval.requested")) == 2

    await until(held_again)
    assert "-insulin" in (await sklo.waiting())["diff"] and "insulin" in file.read_text()
    await sklo.signal("approve")
    assert (outcome(await sklo.wait()), file.read_text()) == ("completed", "map\n")


async def follow_up(sklo, goal, **changes):
    started = await continue_run(sklo.runs, await sklo.trace(), goal, changes, Notices())
    sklo.id, sklo.reader = started.id, None


async def test_a_follow_up_has_the_transcript_and_the_rules_and_asks_for_the_gates_again(sklo):
    (sklo.work / "in.log").write_text("zeus7 rebooted\n")
    first = [call("read_file", path="in.log"), write("a.md", TEXT), turn("complete", memory={"host": "zeus7"})]
    config = {"inputs": ["in.log"], "artifacts": ["a.md"], "required_signals": ["GO"]}
    await sklo.start([*first, write("b.md", TEXT), DONE], **config)
    await sklo.signal("GO")
    earlier = (await sklo.wait()).id

    await follow_up(sklo, "Now add a second note.", artifacts=["b.md"])
    assert (await sklo.waiting())["name"] == "GO"
    await sklo.signal("GO")
    report = await sklo.wait()

    assert (outcome(report), report.continues, report.memory) == ("completed", earlier, {"host": "zeus7"})
    assert (changes(report), [a.path for a in report.artifacts]) == ({"b.md": "added"}, ["a.md", "b.md"])
    assert all(words in sklo.asked()[-1].raw.decode() for words in ("zeus7 rebooted", "Now add a second note."))


async def test_a_question_or_a_cancelled_run_can_be_followed_up(sklo):
    await sklo.start([command("touch begun; sleep 200"), Reply(text="It was cut short.")], ask=True, approval="none")
    await until((sklo.work / "begun").exists)
    await sklo.runs.cancel(await sklo.trace())
    await sklo.wait()

    await follow_up(sklo, "What happened?")

    assert (await sklo.wait()).summary == "It was cut short."
    assert [m["role"] for m in sklo.asked()[-1].json["messages"]][2:4] == ["assistant", "tool"]


async def test_the_coding_example_is_mended_shown_and_undone(sklo):
    copy = shutil.copytree(ROOT / "examples/coding", sklo.root / "coding")
    before = (copy / "project/fares.py").read_text()
    mend = call("edit_file", path="fares.py", old="age < 16", new="6 <= age < 16")
    sklo.model = ScriptedModel(worker=[call("read_file", path="tests/test_fares.py"), mend, DONE])
    config = settings.resolve(settings.run_file(copy), sklo.model.settings(), {"approval": "none"})
    await sklo.runs.start(config, sklo.id)

    assert outcome(await sklo.wait()) == "completed" and "whole cents" in sklo.asked()[0].prompt
    assert "modified fares.py" in sklo.cli("status", sklo.id).stdout
    assert "Put back 1 file." in sklo.cli("undo", sklo.id).stdout
    assert (copy / "project/fares.py").read_text() == before
