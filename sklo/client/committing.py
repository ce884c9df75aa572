"""Commits what a completed run changed, and nothing else that is staged or changed in its repository."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from sklo.config import RunConfig
from sklo.config.inputs import work_dir
from sklo.errors import SkloError
from sklo.git import GitError, git, names
from sklo.history.events import RunFinished
from sklo.record import Record
from sklo.store import Store, changes
from sklo.store.changes import Change, Edit
from sklo.store.snapshots import Entry
from sklo.text import on_disk, one_line
from sklo.trace import journal
from sklo.trace.projection import Trace
from sklo.trace.report import ending

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_SUBJECT_CHARS = 72


class Committed(Record):
    commit: str
    branch: str
    """Empty on a detached HEAD."""
    changes: list[Change]


def commit(store: Store, trace: Trace, *, branch: str | None = None, subject: str | None = None) -> Committed:
    """It blocks. No file in the folder is written, and a refusal leaves the index and the branches as they were."""
    if not (end := ending(trace)) or end.status != "completed" or not trace.prepared:
        raise SkloError(f"Only a completed run is committed, and {trace.id} is {end.status if end else 'still open'}.")
    if not journal.is_whole(trace, store):
        raise SkloError(f"Not all of the changes of {trace.id} are on record. Commit them with git itself.")
    if journal.undos(trace, store):
        raise SkloError(f"Changes of {trace.id} have been undone. Commit what is left with git itself.")
    config, edits = trace.prepared.config, list(journal.edits(trace, store))
    if unsure := next((edit.path for edit in edits if edit.unsure), None):
        raise SkloError(f"Someone else may have changed {unsure} during the run. Commit it with git itself.")
    return commit_edits(store, work_dir(config), changes.net(edits), message(trace.id, config, end, subject), branch)


def message(run_id: str, config: RunConfig, end: RunFinished, subject: str | None) -> str:
    subject = subject or one_line(config.goal, _SUBJECT_CHARS)
    passed = [f"- `{one_line(command, 300)}` exited 0" for command in config.checks]
    passed += [f"- the assertions on {artifact.path}" for artifact in end.artifacts]
    parts = [
        subject,
        f"Goal: {one_line(config.goal, 2000)}" if subject != config.goal else "",
        "\n".join(["Checks that it passed:", *passed]) if passed else "",
        f"{end.assurance or ''}{' The model was scripted.' if config.scripted else ''}",
        f"Sklo-Run: {run_id}",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def commit_edits(store: Store, root: Path, edits: Sequence[Edit], text: str, branch: str | None) -> Committed:
    with tempfile.TemporaryDirectory() as scratch:
        repository = _Repository(root, Path(scratch))
        edits = repository.worth_committing(edits)
        paths = [repository.prefix + on_disk(edit.path) for edit in edits]
        head = repository.head()
        before = repository.tree_with(head, store, dict(zip(paths, (edit.before for edit in edits), strict=True)))
        after = repository.tree_with(head, store, dict(zip(paths, (edit.after for edit in edits), strict=True)))
        index = repository.index_of(head)
        repository.apply(
            index, before, after, "work that is not committed, yours or an earlier run's. Commit that first"
        )
        if (tree := repository.run("write-tree", index=index)) == head:
            raise SkloError("There is nothing to commit: the run changed no file that git keeps, or it is committed.")
        staged = "changes that you have staged. Commit or unstage those first"
        repository.apply(repository.copy_of_index(), head, tree, staged)
        repository.commit(index, text, branch)
        repository.apply(None, head, repository.head(), staged)
        return Committed(
            commit=repository.run("rev-parse", "HEAD"),
            branch=repository.run("branch", "--show-current"),
            changes=changes.named(edits),
        )


class _Repository:
    """Trees are built in indexes of their own, so the user's is touched only at the very end."""

    def __init__(self, root: Path, scratch: Path) -> None:
        try:
            self.top = Path(os.fsdecode(git(root, "rev-parse", "--show-toplevel")).removesuffix("\n"))
        except GitError as error:
            raise SkloError(f"{root} is in no git repository that can be used. {error}") from None
        self.root, self.prefix = root, os.fsdecode(git(root, "rev-parse", "--show-prefix")).removesuffix("\n")
        self._scratch = scratch
        if any(self._data(name).exists() for name in _UNDER_WAY):
            raise SkloError(f"A merge or a rebase is under way in {self.top}. Finish or abort it first.")

    def run(self, *words: str, index: Path | None = None, given: bytes = b"") -> str:
        return os.fsdecode(git(self.top, *words, given=given, index=index)).strip("\n")

    def head(self) -> str:
        """Its tree, which before the first commit is the empty one."""
        with suppress(GitError):
            return self.run("rev-parse", "--verify", "HEAD^{tree}")
        return self.run("mktree")

    def worth_committing(self, edits: Sequence[Edit]) -> list[Edit]:
        """The files and links that git doesn't ignore, but for deleted ones that it never had."""
        files = [edit for edit in edits if _file(edit.before) or _file(edit.after)]
        for edit in files:
            if any((self.root / folder / ".git").exists() for folder in Path(edit.path).parents[:-1]):
                raise SkloError(f"{edit.path} is in a repository of its own. Commit these changes with git itself.")
        asked = _joined(f"./{on_disk(edit.path)}" for edit in files)
        ignored = set(names(git(self.root, "check-ignore", "-z", "--stdin", given=asked, literal=False, codes=(0, 1))))
        known = set(names(git(self.top, "ls-tree", "-r", "-z", "--name-only", self.head())))
        return [
            edit
            for edit in files
            if f"./{(path := on_disk(edit.path))}" not in ignored and (_file(edit.after) or self.prefix + path in known)
        ]

    def index_of(self, tree: str) -> Path:
        index = Path(tempfile.mkdtemp(dir=self._scratch), "index")
        self.run("read-tree", tree, index=index)
        return index

    def copy_of_index(self) -> Path:
        copy = self._scratch / "index"
        with suppress(FileNotFoundError):
            shutil.copy2(self._data("index"), copy)
        return copy

    def tree_with(self, tree: str, store: Store, entries: Mapping[str, Entry | None]) -> str:
        index = self.index_of(tree)
        rows = [f"0 {'0' * len(tree)}\t{path}" for path, entry in entries.items() if not _file(entry)]
        rows += [
            f"{self._blob(store, path, file)}\t{path}" for path, entry in entries.items() if (file := _file(entry))
        ]
        self.run("update-index", "-z", "--index-info", index=index, given=_joined(rows))
        return self.run("write-tree", index=index)

    def apply(self, index: Path | None, before: str, after: str, obstacle: str) -> None:
        """Merges the difference between two trees into an index, but for the paths that already are as in `after`."""
        changed = set(names(git(self.top, "diff-tree", "-r", "-z", "--name-only", before, after)))
        paths = changed & set(names(git(self.top, "diff-index", "--cached", "-z", "--name-only", after, index=index)))
        if not paths:
            return
        patch = git(self.top, "diff-tree", "-p", "--binary", "--full-index", before, after, "--", *paths)
        try:
            self.run("apply", "--cached", "--3way", "--whitespace=nowarn", index=index, given=patch)
        except GitError as error:
            raise SkloError(f"The run's changes can't be told apart from {obstacle}.\n{error}") from None

    def commit(self, index: Path, text: str, branch: str | None) -> None:
        """By `git commit`, so that the user's hooks and signing apply."""
        left = self.run("branch", "--show-current")
        if branch:
            self.run("switch", f"--create={branch}")
        try:
            given = text.encode()
            git(
                self.top,
                "commit",
                "--cleanup=whitespace",
                "--file=-",
                given=given,
                index=index,
                literal=False,
                seconds=None,
            )
        except GitError:
            if branch:
                self.run(*(["symbolic-ref", "HEAD", f"refs/heads/{left}"] if left else ["switch", "--detach"]))
                self.run("update-ref", "-d", f"refs/heads/{branch}")
            raise

    def _blob(self, store: Store, path: str, entry: Entry) -> str:
        """Its mode and its id. Line endings and filters apply as they do in `git add`."""
        if entry.link:
            return "120000 " + self.run("hash-object", "-w", "--stdin", given=os.fsencode(entry.link))
        if not entry.content:
            raise SkloError(f"No copy of {path} was kept ({entry.unkept}). Commit these changes with git itself.")
        blob = self.run("hash-object", "-w", "--stdin", f"--path={path}", given=store.get(entry.content))
        return f"{'100755' if entry.mode & 0o100 else '100644'} {blob}"

    def _data(self, name: str) -> Path:
        return self.top / self.run("rev-parse", "--git-path", name)


def _file(entry: Entry | None) -> Entry | None:
    return None if entry is None or entry.is_folder else entry


def _joined(rows: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(row) + b"\0" for row in rows)
