import subprocess
import time

import pytest

from activities.tools.effects import Watch, written
from sklo.config.credentials import Credentials
from sklo.store import Store
from sklo.store.changes import Edits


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
    assert (
        written(watch.workspace, Edits(edits=watch.since(before)), began, ["old.md", "alias.md", "absent.md"])
        == expected
    )
