"""What a run reports of its changes to the folder."""

from sklo.testing import call, write
from tests.harness import DONE, TEXT, until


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
