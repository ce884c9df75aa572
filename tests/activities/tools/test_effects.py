import subprocess
import time

import pytest

from activities.tools.effects import Watch, inputs_shown, written
from sklo.config.credentials import Credentials
from sklo.store import Store


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo new > old.md", ["old.md", "alias.md"]),
        ("echo new > new.md", ["new.md"]),
        ("chmod 600 old.md", []),
        ("touch old.md", []),
        ("sed -i 's/ *$//' old.md", []),
        ("rm old.md", []),
    ],
)
def test_only_other_content_counts_as_written(work, scope, command, expected):
    (work / "old.md").write_text("old\n")
    (work / "alias.md").symlink_to("old.md")
    watch, began = Watch(Store(), scope().workspace, Credentials([])), time.time_ns()
    before = watch.snapshot(None)
    subprocess.run(["sh", "-c", command], cwd=work, check=True)
    assert written(watch.workspace, watch.since(before), began, ["old.md", "alias.md", "absent.md"]) == expected


@pytest.mark.parametrize(
    ("output", "shown"),
    [("door opened", True), ("a.log:2:door opened", True), ("     2\tdoor opened", True), ("2 a.log", False)],
)
def test_an_input_counts_as_read_once_a_line_of_it_is_printed(work, scope, output, shown):
    (work / "a.log").write_text("---\ndoor opened\n")
    assert inputs_shown(scope().workspace, output, ["a.log"]) == ["a.log"] * shown
