"""Edits as the tools really make and record them, taken back."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from activities.tools.effects import Watch
from activities.tools.files.writing import apply, edit_file, write_file
from activities.tools.tool import Scope
from activities.tools.workspace import ToolError, Workspace
from sklo.config import RunConfig
from sklo.config.credentials import Credentials
from sklo.store import Store, changes, diffs, reverting, undoing
from sklo.store.objects import digest
from sklo.store.overlaps import Overlaps

KEY = "sk-test-1b7e44c09d"
FIRST = {
    "a.txt": b"one\ntwo\n",
    "b c.ini": "Größe\r\none".encode("cp1252"),
    "d/e.bin": bytes(range(256)),
    "d/f/ž.txt": b"one\r\n" + b"".join(b"%d\n" % n for n in range(30)),
    "blank": b"",
}
paths = st.sampled_from([*FIRST, "d", "d/f", "link", "new", "new/deep", "a.txt/x", "empty"])
COMMANDS = [
    'rm -rf "$1"',
    'mv "$1" "$2"',
    'mv "$1" "$2"; mv d moved',
    'cp -RP "$1" "$2"',
    'echo more >> "$1"',
    'sed -i.bak "s/2/two/" "$1"',
    'chmod 700 "$1"',
    'rm -rf "$1"; mkdir -p "$1"',
    'rm -rf "$1"; ln -s "$2" "$1"',
    'rm -rf "$1"; printf one > "$1"',
]
calls = st.lists(
    st.tuples(st.just(write_file), paths, st.text("one\r\n é", max_size=12))
    | st.tuples(st.just(edit_file), paths, st.just("one"), st.sampled_from(["", "1\none"]))
    | st.tuples(st.sampled_from(COMMANDS), paths, paths),
    min_size=1,
    max_size=8,
)


class Folder:
    def __init__(self, top, **config):
        self.top, self.root, self.store, self.edits = top, top / "work", Store(top / "store"), []
        for name, data in FIRST.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(data)
        (self.root / "empty").mkdir(mode=0o750)
        (self.root / "link").symlink_to("d")
        workspace = Workspace(RunConfig(goal="Test.", work_dir=str(self.root), **config))
        self.watch, self.seen = Watch(self.store, workspace, Credentials([KEY])), None

    def call(self, tool, *arguments):
        if isinstance(tool, str):
            self.seen = self.watch.snapshot(self.seen)
            with self.watch.holding_open(self.seen) as held:
                subprocess.run(["sh", "-c", tool, "sh", *arguments], cwd=self.root, capture_output=True, check=False)
                self.edits += self.watch.since(self.seen, held)
            return
        with suppress(ToolError, OSError):
            change = tool(Scope(self.watch.workspace, 2000, 60), *arguments)
            begun = self.watch.before_write(change.path, "write" if tool is write_file else "edit")
            apply(change, "tag")
            self.edits += self.watch.after_write(begun).edits

    def plan(self):
        return undoing.plan(self.root, [], self.edits)

    def undo(self):
        reverting.carry_out(self.store, self.root, self.plan(), kept := Path(tempfile.mkdtemp(dir=self.top)))
        return kept


def tree(root):
    def state(path):
        if path.is_symlink():
            return path.readlink()
        return stat.S_IMODE(path.stat().st_mode), None if path.is_dir() else path.read_bytes()

    return {str(path.relative_to(root)): state(path) for path in root.rglob("*")}


@settings(max_examples=100)
@given(calls)
def test_any_calls_and_then_undo_give_back_the_first_tree(sequence):
    with tempfile.TemporaryDirectory() as top:
        folder = Folder(Path(top))
        first = tree(folder.root)
        for call in sequence:
            folder.call(*call)
        assert (folder.plan().conflicts, folder.plan().lost) == ([], {})
        folder.undo()
        assert tree(folder.root) == first and folder.plan() == undoing.Plan()


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@settings(max_examples=60)
@given(calls)
def test_git_applies_the_patch_of_any_calls(sequence):
    def files(root):
        found = {name: s for name, s in tree(root).items() if isinstance(s, Path) or s[1] is not None}
        return {name: s if isinstance(s, Path) else (s[0] & 0o100, s[1]) for name, s in found.items()}

    with tempfile.TemporaryDirectory() as top:
        folder = Folder(Path(top))
        (folder.root / "empty").rmdir()
        copy = shutil.copytree(folder.root, Path(top, "copy"), symlinks=True)
        for call in sequence:
            folder.call(*call)
        patch = "".join(diffs.patch(folder.store, e.path, e.before, e.after) for e in changes.net(folder.edits))
        done = subprocess.run(["git", "apply", "--allow-empty"], input=patch.encode(), cwd=copy, capture_output=True)
        assert done.returncode == 0, done.stderr
        assert files(copy) == files(folder.root)


@pytest.mark.parametrize("stop_at", range(4))
def test_an_undo_that_is_stopped_halfway_can_be_run_again(tmp_path, monkeypatch, stop_at):
    folder = Folder(tmp_path)
    first = tree(folder.root)
    folder.call("rm -r d a.txt; echo file > d; mkdir a.txt; touch a.txt/x; ln -sfn blank link")
    moves, replace = iter(range(stop_at)), os.replace
    with monkeypatch.context() as patched:
        patched.setattr(os, "replace", lambda *paths: (next(moves), replace(*paths)))
        with pytest.raises(StopIteration):
            folder.undo()

    assert folder.plan().conflicts == []
    folder.undo()
    assert tree(folder.root) == first


@pytest.mark.parametrize(
    ("by_the_run", "by_a_person", "conflicts"),
    [
        ("echo run > a.txt", "echo mine >> a.txt", ["a.txt"]),
        ("echo run > a.txt", "rm a.txt", ["a.txt"]),
        ("rm a.txt", "echo mine > a.txt", ["a.txt"]),
        ("rm a.txt; mkdir a.txt", "echo mine > a.txt/mine", ["a.txt/mine"]),
        ("rm d/e.bin", "mv d moved; ln -s moved d; echo mine > moved/e.bin", ["d"]),
        ("mkdir new; touch new/a", "echo mine > new/mine", []),
        ("echo run > a.txt", "touch a.txt; echo mine > blank", []),
    ],
)
def test_a_persons_work_is_a_conflict_or_is_left_alone(tmp_path, by_the_run, by_a_person, conflicts):
    folder = Folder(tmp_path)
    folder.call(by_the_run)
    subprocess.run(["sh", "-c", by_a_person], cwd=folder.root, check=True)

    assert folder.plan().conflicts == conflicts
    everything = tree(folder.undo()) if conflicts else {}
    assert ("mine" in by_a_person) == ("mine\\n" in str([everything, tree(folder.root)]))


def test_a_persons_edit_between_two_of_the_runs_is_a_conflict(tmp_path):
    folder = Folder(tmp_path)
    folder.call(write_file, "a.txt", "one\n")
    (folder.root / "a.txt").write_text("one\nmine\n")
    folder.call(edit_file, "a.txt", "one", "two")
    assert folder.plan().conflicts == ["a.txt"]


def test_past_the_limit_a_file_tools_victim_is_kept_and_what_a_command_overwrites_is_named(tmp_path):
    folder = Folder(tmp_path, limits={"snapshot_bytes": 100})
    (folder.root / "huge").write_bytes(huge := bytes(9_000_000))
    folder.call(write_file, "huge", "small")
    folder.call("echo less > d/e.bin")

    assert folder.plan().lost == {"d/e.bin": "past limits.snapshot_bytes"}
    folder.undo()
    assert (folder.root / "huge").read_bytes() == huge


def test_caches_go_unnamed_and_a_folder_that_is_not_entered_is_named(tmp_path):
    folder = Folder(tmp_path)
    folder.call("mkdir -p new/__pycache__ node_modules; touch new/__pycache__/a node_modules/a; chmod 500 new")

    assert [change.path for change in changes.named(folder.edits)] == ["node_modules"]
    assert folder.plan().lost == {"node_modules": "not entered"}
    folder.undo()
    assert not (folder.root / "new").exists()


def crowded(top):
    """A folder with much of which no copy is kept."""
    folder = Folder(top, limits={"snapshot_bytes": 1000}, hidden=["*.key"])
    (folder.root / "d/.git").mkdir()
    for name, data in {"film": b"1" * 2000, "film.1": b"2" * 2000, "d/f/film": b"3" * 2000}.items():
        (folder.root / name).write_bytes(data)
        os.utime(folder.root / name, (1, 1))
    for name, text in {".env": f"A={KEY}\nB=2\nC={KEY}", "d/.git/HEAD": "main", "d/a.key": "hidden"}.items():
        (folder.root / name).write_text(text)
    return folder


@pytest.mark.parametrize(
    "commands",
    [
        ["mkdir videos && mv film* videos/"],
        ["mv .env .env.old; echo new > .env"],
        ["mv film a.txt"],
        ["mv film.1 film.2; mv film film.1; touch film"],
        ["mv d renamed"],
        ["gzip film; sed -i s/2/4/ film.1; rm -r d/f"],
        ["sed -i s/B=2/B=three/ .env"],
        ["mkdir x; mv d x/y", "echo more >> x/y/e.bin; echo new > x/y/new; mv x/y/f/film x/y/film; rm x/y/f/ž.txt"],
        ["mv d/f f; mv d f/d"],
        ["mkdir x; mv d/.git d/f/film x; rm -r d/f"],
    ],
)
def test_what_no_snapshot_holds_comes_back_if_it_was_moved_or_deleted(tmp_path, commands):
    folder = crowded(tmp_path)
    first = tree(folder.root)
    for command in commands:
        folder.call(command)
    assert (folder.plan().conflicts, folder.plan().lost) == ([], {})
    folder.undo()
    assert tree(folder.root) == first and folder.plan() == undoing.Plan()


@pytest.mark.parametrize(
    ("commands", "stays"),
    [
        (["gzip -k film; echo > film"], "film.gz"),
        (["cp .env copy", "rm .env"], "copy"),
        (["mv film x; echo more >> x"], "x"),
    ],
)
def test_nothing_is_removed_that_may_hold_what_cannot_be_put_back(tmp_path, commands, stays):
    folder = crowded(tmp_path)
    folder.call(write_file, "notes.md", "one\n")
    for command in commands:
        folder.call(command)
    assert folder.plan().lost[stays] == undoing.MAY_BE_THE_ONLY_COPY
    folder.undo()
    assert (folder.root / stays).exists() and not (folder.root / "notes.md").exists()


def test_an_edit_beside_a_credential_is_undone_and_the_credential_is_never_copied(tmp_path):
    folder = crowded(tmp_path)
    first = tree(folder.root)
    folder.call(edit_file, ".env", "B=2", "B=three")
    folder.call(edit_file, ".env", "A=", "FIRST=1\nA=")
    folder.undo()
    assert tree(folder.root) == first and folder.plan() == undoing.Plan()
    assert [path.name for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()] == [
        ".env"
    ]


def test_what_a_command_destroyed_beside_a_credential_is_in_a_masked_copy(tmp_path):
    folder = crowded(tmp_path)
    folder.call("sed -i s/^C=.*/C=none/ .env")
    assert folder.plan().lost == {".env": "holds a configured credential"}
    assert folder.store.get(folder.edits[0].before.masked) == b"A=[redacted]\nB=2\nC=[redacted]"


def test_an_undo_keeps_hard_links_and_owners_and_makes_no_link_of_its_own(tmp_path):
    folder, owner = Folder(tmp_path), 1234 if os.geteuid() == 0 else os.geteuid()
    os.link(folder.root / "a.txt", tmp_path / "elsewhere")
    os.chown(folder.root / "d/e.bin", owner, -1)
    first = tree(folder.root)
    folder.call(edit_file, "a.txt", "one", "uno")
    folder.call("rm d/e.bin; ln -f a.txt blank")
    kept = folder.undo()
    assert tree(folder.root) == first and (folder.root / "d/e.bin").stat().st_uid == owner
    assert (folder.root / "a.txt").samefile(tmp_path / "elsewhere")
    assert (kept / "a.txt").read_text() == (kept / "blank").read_text() == "uno\ntwo\n"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_is_undone_and_patched_like_any(tmp_path):
    folder = Folder(tmp_path)
    (contracts := folder.root / os.fsdecode(b"Vertr\xe4ge")).mkdir()
    (contracts / os.fsdecode(b"M\xfcller.txt")).write_text("rent 500\n")
    first = tree(folder.root)
    folder.call("sed -i s/500/550/ V*/*; ln -s V* alias")
    changed, stored = tree(folder.root), changes.Edits(edits=folder.edits).encode()
    folder.edits = list(changes.Edits.model_validate_json(stored).edits)
    folder.undo()
    assert tree(folder.root) == first != changed
    patch = "".join(diffs.patch(folder.store, e.path, e.before, e.after) for e in folder.edits)
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=folder.root, check=True)
    assert tree(folder.root) == changed


def test_what_another_run_did_during_a_command_is_not_that_commands(tmp_path):
    folder = Folder(tmp_path)
    ours, theirs = (Overlaps(folder.store, root, root.name) for root in (folder.root, folder.root / "d"))
    ours.begin_command(60)
    theirs.tell_of_write(folder.root / "d/theirs", digest(b"theirs\n"))
    Overlaps(folder.store, tmp_path / "far", "far").begin_command(60)
    folder.call("echo ours > ours; echo theirs > d/theirs")
    folder.edits = ours.end_command(folder.edits, watched_throughout=True)
    assert [(edit.path, edit.unsure) for edit in folder.edits] == [("ours", None)]

    theirs.begin_command(60)
    ours.begin_command(60)
    folder.call("echo whose > d/whose")
    folder.edits[1:] = ours.end_command(folder.edits[1:], watched_throughout=True)
    assert folder.plan().lost == {"d/whose": undoing.UNSURE}
    assert [step.path for step in folder.plan().steps] == ["ours"]
    assert len(undoing.plan(folder.root, [], folder.edits, force=True).steps) == 2
