import pytest

from activities.checks.files import check_files
from sklo.config import RunConfig

LOG = "03:14:55 sshd: Accepted password for deploy from 192.0.2.41\n"


def lines_refused(folder, path, text):
    (folder / "a.log").write_text(LOG)
    (folder / path).write_text(text)
    config = RunConfig(goal="-", work_dir=str(folder), inputs=["a.log"], artifacts=[{"path": path, "grounded": True}])
    [inspected] = check_files(config)
    return [violation.line for violation in inspected.violations]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("out.md", "# Report\n\nIt was 192.0.2.41.\nOr it was 192.0.2.99.\n"),
        ("out.json", '{"a": {"b,": [],\n "c": "]"},\n "d/e": ["192.0.2.41",\n  "192.0.2.99"]}'),
        ("out.json", '{\n"a": 1,\n"b": 2,\nx}'),
        ("out.jsonl", '"192.0.2.41"\n\ntrue\n{"a": "192.0.2.99"}\n'),
        ("out.csv", 'who;note\n192.0.2.41;"two\nlines"\n192.0.2.99;none\n'),
    ],
)
def test_a_violation_has_its_line(tmp_path, path, text):
    assert lines_refused(tmp_path, path, text) == [4]
