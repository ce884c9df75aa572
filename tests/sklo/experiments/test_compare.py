from sklo import settings
from sklo.experiments.compare import MAX_DIFF_LINES, compare, config_differences, text_diff
from sklo.experiments.fork import fork
from sklo.services.notices import Notices
from sklo.testing import call, turn, write
from tests.harness import DONE, TEXT, Driver


async def two_runs(sklo, script, notes=("The same.", "The same."), other_script=None):
    (sklo.root / "second").mkdir()
    other = Driver(sklo.root / "second", sklo.runs)
    for driver, note, own in zip((sklo, other), notes, (script, other_script or script), strict=True):
        (driver.work / "note.txt").write_text(note)
        await driver.run(own)
    other.model.close()
    return await compare(sklo.runs, sklo.reader, other.reader)


async def test_runs_that_differ_only_in_ids_and_folders_do_not_part(sklo):
    comparison = await two_runs(sklo, [call("pwd"), write("a.md", TEXT), DONE])

    assert (comparison.parting, comparison.shared_rounds) == (None, 3)
    assert [(file.path, file.status) for file in comparison.artifacts] == [("a.md", "same")]


async def test_runs_part_where_a_tool_first_answers_differently(sklo):
    read = call("read_file", path="note.txt")
    comparison = await two_runs(sklo, [read, write("a.md", TEXT), DONE], ("Up.", "Down."), [read, turn("fail")])

    a, b = comparison.parting.a, comparison.parting.b
    assert (a.kind, a.round, a.text, b.text) == ("result", 0, "read_file: 1: Up.", "read_file: 1: Down.")
    assert (comparison.a.status, comparison.b.error.code) == ("completed", "worker_gave_up")
    assert [(file.path, file.status) for file in comparison.artifacts] == [("a.md", "only_a")]


async def test_forks_from_different_turns_share_what_both_inherited(sklo):
    await sklo.run([write("a.md", TEXT), turn("continue"), write("a.md", "Second.\n"), turn("continue"), DONE])
    trace, readers = await sklo.trace(), []
    for number in (1, 2):
        changes = settings.assignments([f"roles.worker.seed={number}"])
        sklo.id = (await fork(sklo.runs, trace, number, sklo.root / f"fork{number}", changes, Notices())).id
        sklo.reader = None
        await sklo.wait()
        readers.append(sklo.reader)

    comparison = await compare(sklo.runs, *readers)

    assert (comparison.shared_rounds, comparison.parting.a.run, comparison.parting.b.run) == (
        2,
        readers[0].trace.id,
        trace.id,
    )
    assert [setting.key for setting in comparison.config] == ["work_dir", "roles.worker.seed"]
    assert comparison.artifacts[0].diff.endswith("+Second.")


def test_config_differences_name_the_keys_that_set_takes():
    found = config_differences({"a": {"b": 1, "c": [1]}, "d": 1}, {"a": {"b": 1, "c": [2]}, "e": 2})

    assert [(s.key, s.a, s.b) for s in found] == [("a.c", [1], [2]), ("d", 1, None), ("e", None, 2)]


def test_a_diff_that_cannot_be_shown_says_why():
    assert "line endings" in text_diff("a", "one\r\n", "one\n")
    assert "too long" in text_diff("a", "x\n" * (MAX_DIFF_LINES + 1), "")
