import os
import time

import pytest

from sklo.store import Store
from sklo.store.snapshots import Snapshot, restore, take


@pytest.fixture
def work(tmp_path):
    (folder := tmp_path / "work").mkdir()
    return folder


def snap(work, previous=None, first=(), limit=10_000, is_secret=lambda _: False):
    found = [(path.relative_to(work).as_posix(), path.lstat()) for path in work.rglob("*")]
    options = {"previous": previous or Snapshot(), "first": first, "limit_bytes": limit, "is_secret": is_secret}
    return take(Store(), work, found, **options)


def test_a_restored_folder_has_the_same_bytes_modes_times_and_links(work, tmp_path):
    (work / "private").mkdir(mode=0o700)
    (work / "run me.sh").write_bytes(b"\xff\x00\r\n")
    (work / "run me.sh").chmod(0o755)
    os.utime(work / "run me.sh", (1000, 1000))
    (work / "blank").touch()
    (work / "relative").symlink_to("run me.sh")
    (work / "absolute").symlink_to(work / "run me.sh")

    restore(Store(), snap(work), copy := tmp_path / "copy", work)

    script = copy / "run me.sh"
    assert (script.read_bytes(), script.stat().st_mode & 0o777, script.stat().st_mtime) == (
        b"\xff\x00\r\n",
        0o755,
        1000,
    )
    assert ((copy / "private").stat().st_mode & 0o777, (copy / "blank").read_bytes()) == (0o700, b"")
    assert (copy / "relative").resolve() == (copy / "absolute").resolve() == script


def test_equal_files_are_stored_once_and_only_changed_ones_are_read_again(work):
    for name in ("a", "b"):
        (work / name).write_text("same")
    time.sleep(0.05)  # A file that has only just changed is always read again.
    first, read = snap(work), []
    (work / "b").write_text("changed")

    second = snap(work, first, is_secret=read.append)

    assert first.entries["a"].content == first.entries["b"].content == second.entries["a"].content
    assert read == [b"changed"]


def test_what_is_left_out_is_listed_and_artifacts_come_first(work):
    for name, text in {"artifact": "a" * 60, "small": "b" * 10, "large": "c" * 50, "env": "secret"}.items():
        (work / name).write_text(text)
    os.mkfifo(work / "pipe")

    snapshot = snap(work, first={"artifact"}, limit=100, is_secret=lambda data: data == b"secret")

    assert list(snapshot.entries) == ["artifact", "small"]
    assert snapshot.left_out == {
        "env": "holds a configured credential",
        "large": "past limits.snapshot_bytes",
        "pipe": "not a regular file",
    }
