import subprocess

import pytest

from activities.tools.effects import Watch
from activities.tools.workspace import Workspace
from sklo.client.committing import commit_edits
from sklo.config import RunConfig
from sklo.config.credentials import Credentials
from sklo.errors import SkloError
from sklo.store import Store, changes
from sklo.testing import turn, write
from tests.harness import DONE, TEXT

BEGIN = "git init -qb main && git config user.name a && git config user.email a@example.com"


def sh(folder, line):
    return subprocess.run(line, shell=True, cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def top(tmp_path):
    sh(tmp_path, f"{BEGIN} && mkdir app && seq 40 > app/a && echo b > app/b && echo '*.tmp' > .gitignore")
    sh(tmp_path, "echo mine > notes && git add . && git commit -qm first")
    return tmp_path


def after_a_run(top, line):
    """Records what a command does in the subfolder, and gives the way to commit that."""
    store, root = Store(), top / "app"
    watch = Watch(store, Workspace(RunConfig(goal="Go.", work_dir=str(root))), Credentials([]))
    before = watch.snapshot(None)
    sh(root, line)
    edits = changes.edits(before, watch.snapshot(None))
    return lambda branch=None: commit_edits(store, root, edits, "Do the work\n", branch)


def changed_lines(top, words):
    return [line for line in sh(top, f"git {words} -U0").splitlines() if line[:1] in "+-" and line[1:2] not in "+-"]


def test_only_the_runs_changes_are_committed_even_within_one_file(top):
    sh(top, "sed -i s/^1$/staged/ app/a && echo more >> notes && git add . && sed -i s/^10$/unstaged/ app/a")
    commit = after_a_run(top, "sed -i s/^20$/run/ a; rm b; echo new > '[n] ew*'; ln -s a link; touch x.tmp")
    sh(top, "sed -i s/^30$/later/ app/a")
    done = commit("work")
    assert (done.branch, {change.path for change in done.changes}) == ("work", {"a", "b", "[n] ew*", "link"})
    assert changed_lines(top, "diff main work") == ["+new", "-20", "+run", "-b", "+a"]
    assert changed_lines(top, "diff --cached") == ["-1", "+staged", "+more"]
    assert changed_lines(top, "diff") == ["-10", "+unstaged", "-30", "+later"]
    with pytest.raises(SkloError, match="nothing to commit"):
        commit()


@pytest.mark.parametrize("before", ["git add -A", "git config core.autocrlf true", "git checkout -q --detach"])
def test_nothing_of_the_run_is_left_over(top, before):
    commit = after_a_run(top, r"rm b; mkdir b; printf 'one\r\n' > b/c; chmod +x a")
    sh(top, before)
    commit()
    assert (sh(top, "git status --porcelain"), sh(top, "git rev-list --count HEAD")) == ("", "2\n")


@pytest.mark.parametrize(
    ("before", "after", "says"),
    [
        ("sed -i s/^20$/200/ app/a", ":", "not committed"),
        (":", "sed -i s/^run$/mine/ app/a; git add .", "you have staged"),
        (":", "git rev-parse HEAD > .git/MERGE_HEAD", "under way"),
        (":", "cd .git/hooks; printf '#!/bin/sh\\necho lint; false' > pre-commit; chmod +x pre-commit", "lint"),
    ],
)
def test_a_refusal_leaves_the_repository_as_it_was(top, before, after, says):
    sh(top, before)
    commit = after_a_run(top, "sed -i 's/^20.*/run/' a")
    sh(top, after)
    state = sh(top, look := "git branch -v; git diff; git diff --cached")
    with pytest.raises(SkloError, match=says):
        commit("work")
    assert sh(top, look) == state


async def test_a_completed_run_is_a_first_commit_with_its_checks_in_the_message(sklo):
    sh(sklo.work, BEGIN)
    await sklo.run([write("out.md", TEXT), turn("fail"), DONE], checks=["test -s out.md"], approval="none")
    assert "Only a completed run" in sklo.cli("commit", sklo.id).stderr
    await sklo.runs.retry(sklo.reader)
    await sklo.wait()
    assert "1 file" in sklo.cli("commit", sklo.id, "--branch", "findings").stdout
    message = sh(sklo.work, "git log --format=%B findings; git status --porcelain")
    assert "`test -s out.md` exited 0" in message and message.strip().endswith(f"Sklo-Run: {sklo.id}")
    sklo.cli("undo", sklo.id)
    assert "undone" in sklo.cli("commit", sklo.id).stderr
