"""What a run reports of its changes to the folder."""

import shutil
import subprocess

import pytest

from sklo import settings
from sklo.client.changes import diff, undo
from sklo.client.continuing import continue_run
from sklo.errors import SkloError
from sklo.services.notices import Notices
from sklo.testing import Reply, ScriptedModel, call, turn, write
from tests.harness import DONE, ROOT, TEXT, expire_first_execution, outcome, until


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
    assert (await undo(sklo.runs, await sklo.trace())).is_whole
    assert (sklo.work / "huge.log").read_text() == "VAT = 20\n" * 500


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
    assert (await undo(sklo.runs, await sklo.trace())).is_whole and not (sklo.work / "half.md").exists()
    assert (await sklo.report()).undone
    with pytest.raises(SkloError, match="have been undone"):
        await sklo.runs.retry(sklo.reader)


async def test_what_is_found_after_a_crash_is_undone_only_by_force(fragile, own_stack):
    await fragile.start([write("a.md", TEXT), command("touch began; sleep 5"), DONE], approval="none")
    await until((fragile.work / "began").exists)
    own_stack.kill("worker")
    (fragile.work / "thesis.md").write_text(TEXT)
    own_stack.start_worker()
    await fragile.wait()

    assert set((await undo(fragile.runs, await fragile.trace())).not_restored) == {"began", "thesis.md"}
    assert {path.name for path in fragile.work.iterdir()} == {"began", "thesis.md"}


async def test_an_undo_is_whole_after_the_first_execution_has_expired(sklo):
    await sklo.run([*(write(f"{n}.md", TEXT) for n in range(8)), DONE], limits={"history_events": 100})
    await expire_first_execution(sklo, sklo.id)
    sklo.reader = None

    assert len(await sklo.events("tool.result")) < 8 == len((await sklo.report()).changes)
    assert (await undo(sklo.runs, await sklo.trace())).is_whole and not list(sklo.work.iterdir())


async def test_a_rewrite_loses_no_line_that_the_model_has_not_seen(sklo):
    lines = [f"customer {n} owes {n * 3} euro\n" for n in range(6)]
    for name in ("debts.md", "report.md", "code.py"):
        (sklo.work / name).write_text("".join(lines))
    refused = [
        write("debts.md", TEXT),
        call("read_file", path="debts.md", limit=3),
        write("debts.md", "".join(["# Debts\n", *lines[:3]])),
        write("late.md", TEXT),
        write("code.py", TEXT),
    ]
    written = [
        write("report.md", TEXT),
        call("read_file", path="debts.md", offset=4),
        write("debts.md", "".join(lines[:3])),
        command("seq 9 > own.md"),
        write("own.md", TEXT),
    ]
    script = [turn("wait", signal="GO"), *refused, *written, DONE]
    await sklo.start(script, artifacts=["report.md", "late.md", "code.py"], approval="none", budget={"repairs": 0})
    await sklo.waiting()
    (sklo.work / "late.md").write_text("Call the vet.\n")
    await sklo.signal("GO")
    await sklo.wait()

    results = await sklo.events("tool.result")
    assert [event["ok"] for event in results] == [False, True, False, False, False] + [True] * 5
    assert "from line 4 on" in results[2]["output"] and (sklo.work / "late.md").read_text() == "Call the vet.\n"


@pytest.mark.parametrize(("meanwhile", "left"), [("tent\n", "map\n"), ("tent\ninsulin\n", "tent\ninsulin\n")])
async def test_a_grant_covers_only_the_file_whose_diff_was_shown(sklo, meanwhile, left):
    (file := sklo.work / "a.md").write_text("tent\n")
    await sklo.start([write("a.md", "map\n"), DONE], required_signals=["GO"])
    assert "-tent" in (await sklo.waiting())["diff"]
    file.write_text(meanwhile)
    await sklo.signal("GO")
    await sklo.wait()

    assert file.read_text() == left


async def test_a_patch_applies_in_a_subfolder_of_a_repository(sklo):
    subprocess.run(["git", "init", "-q", sklo.root], check=True)
    await sklo.run([write("new.md", TEXT), DONE])
    (sklo.work / "new.md").unlink()
    patch = diff(sklo.runs.store, await sklo.trace()).patch
    subprocess.run(["git", "apply"], cwd=sklo.work, input=patch, text=True, check=True)

    assert (sklo.work / "new.md").read_text() == TEXT


async def test_diff_and_undo_go_by_turn_and_keep_what_they_replace(sklo):
    (file := sklo.work / "a.md").write_text("first\n")
    await sklo.run([write("a.md", "second\n"), turn("continue"), write("a.md", "third\n"), DONE], artifacts=["a.md"])
    assert "-second\n+third\n" in sklo.cli("diff", sklo.id, "--turn", 2).stdout

    assert (sklo.cli("undo", sklo.id, "--turn", 1).returncode, file.read_text()) == (0, "second\n")
    file.write_text("mine\n")
    refused = sklo.cli("undo", sklo.id)
    assert (refused.returncode, file.read_text()) == (1, "mine\n") and "a.md" in refused.stdout

    forced = await undo(sklo.runs, await sklo.trace(), force=True)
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


async def test_an_undo_heeds_the_follow_ups_and_the_next_one_is_told_of_it(sklo):
    (sklo.work / "a.md").write_text("last week\n")
    second = [write("a.md", f"{TEXT}More.\n"), turn("wait", signal="GO"), DONE]
    await sklo.run([write("a.md", TEXT), DONE, *second, DONE], artifacts=["a.md"])
    first = await sklo.trace()
    await follow_up(sklo, "Add to it.")
    await sklo.waiting()
    with pytest.raises(SkloError, match=f"follow-up {sklo.id} is still open"):
        await undo(sklo.runs, first)
    await sklo.signal("GO")
    await sklo.wait()

    refused = await undo(sklo.runs, first)
    assert (refused.undone, refused.follow_up) == (False, sklo.id)
    assert (await undo(sklo.runs, await sklo.trace())).is_whole and (await undo(sklo.runs, first)).is_whole
    await follow_up(sklo, "What now?")
    assert (await sklo.wait()).artifacts == [] and (sklo.work / "a.md").read_text() == "last week\n"
    assert "undone your changes to these files, so that work is gone: a.md." in sklo.asked()[-1].prompt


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


async def test_a_draft_replaces_an_earlier_report_but_puts_no_comment_in_the_place_of_source_code(sklo):
    code = "".join(f"FARE_{n} = {n}\n" for n in range(20))
    for name in ("in.log", "report.md", "fares.py"):
        (sklo.work / name).write_text(code)
    config = {"inputs": ["in.log"], "artifacts": ["report.md", "fares.py"], "budget": {"repairs": 0}}

    def worker(request):
        return Reply(
            text="FARE_0 = 1\n# ostatné ceny" if request.kind == "whole_file" else "The key was used at night."
        )

    await sklo.run(worker, guidance="on", **config)

    writes = [event["ok"] for event in await sklo.events("tool.result") if event["name"] == "write_file"]
    assert writes == [True, False] and (sklo.work / "fares.py").read_text() == code
