import time

import pytest

from activities.tools.effects import inputs_shown, written_since


def test_only_files_touched_since_the_call_began_count_as_written(work, scope):
    (work / "old.md").write_text("old")
    time.sleep(0.05)
    began = time.time_ns()
    (work / "new.md").write_text("new")
    assert written_since(scope().workspace, began, ["old.md", "absent.md"]) == ["new.md"]


@pytest.mark.parametrize(
    ("output", "shown"),
    [("door opened", True), ("a.log:2:door opened", True), ("     2\tdoor opened", True), ("2 a.log", False)],
)
def test_an_input_counts_as_read_once_a_line_of_it_is_printed(work, scope, output, shown):
    (work / "a.log").write_text("---\ndoor opened\n")
    assert inputs_shown(scope().workspace, output, ["a.log"]) == ["a.log"] * shown
