"""Takes back a sequence of edits. Each path goes from one whole state to another, so an undo can be run again."""

import errno
import hashlib
import os
import shutil
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from sklo.atomic import TEMPORARY_PREFIX
from sklo.store import changes
from sklo.store.changes import Edit
from sklo.store.objects import Store
from sklo.store.snapshots import CACHES, NOT_ENTERED, NOT_REGULAR, UNLISTED, Entry, is_cache, same

_FOLDER = Entry(mode=0o755, signature=(0, 0, 0))
_MOST_SYNCED_ONE_BY_ONE = 200


@dataclass
class Plan:
    steps: list[Edit] = field(default_factory=list)
    """From what is there now to what is wanted, with each folder ahead of its content."""
    conflicts: list[str] = field(default_factory=list)
    """The steps that would take someone else's work."""
    lost: dict[str, str] = field(default_factory=dict)
    """What can't be put back, and why."""


def plan(root: Path, earlier: Iterable[Edit], undone: Collection[Edit]) -> Plan:
    """What it takes to get from the folder as it is to its state after `earlier` and before `undone`."""
    own, overtaken = _own_states(earlier, undone)
    wanted = {edit.path: edit.before for edit in changes.net(undone)}
    folder, made = _Folder(root), Plan()
    for name, target in sorted((_in_the_way(folder, wanted) | wanted).items()):
        now = folder.look(name, target, *own.get(name, ()))
        if same(now, target) or (target and is_cache(name)):
            continue
        if why := _why_not(name, now, target):
            made.lost[name] = why
            continue
        made.steps.append(Edit(path=name, before=now, after=target))
        if _takes_work(now, target, own.get(name, []), name in overtaken):
            made.conflicts.append(name)
    return made


def _own_states(earlier: Iterable[Edit], undone: Iterable[Edit]) -> tuple[dict[str, list[Entry | None]], set[str]]:
    """The states that the run found or made, and the paths that someone changed between two of its edits."""
    own: dict[str, list[Entry | None]] = {}
    begun, overtaken = set(), set()
    for edit in earlier:
        own.setdefault(edit.path, []).extend((edit.before, edit.after))
    for edit in undone:
        states = own.setdefault(edit.path, [])
        if edit.path in begun and not any(same(edit.before, state) for state in reversed(states)):
            overtaken.add(edit.path)
        begun.add(edit.path)
        states += (edit.before, edit.after)
    return own, overtaken


def _in_the_way(folder: "_Folder", wanted: dict[str, Entry | None]) -> dict[str, Entry | None]:
    """What else must change: a missing folder above a wanted path, and all that is inside a folder where a file was."""
    found: dict[str, Entry | None] = {}
    for name, target in wanted.items():
        if target is None or target.unkept:
            continue
        parent = name
        while not folder.is_real(parent := parent.rpartition("/")[0]):
            found[parent] = _FOLDER
        if not target.is_folder and folder.is_real(name):
            found |= {path.relative_to(folder.root).as_posix(): None for path in (folder.root / name).rglob("*")}
    return found


def _why_not(name: str, now: Entry | None, target: Entry | None) -> str | None:
    if now and now.is_folder and not target and name.rpartition("/")[2] in UNLISTED - CACHES:
        return NOT_ENTERED
    return target.unkept if target and not _only_the_mode(now, target) else None


def _only_the_mode(now: Entry | None, target: Entry) -> bool:
    return now is not None and not now.link and same(now.model_copy(update={"mode": target.mode}), target)


def _takes_work(now: Entry | None, target: Entry | None, own: list[Entry | None], overtaken: bool) -> bool:
    if now is None:
        # Someone deleted it, unless an undo was stopped between taking one kind of thing away and making another.
        return not any(state is None or state.is_folder for state in (target, *own))
    return not now.is_folder and (overtaken or not any(same(now, state) for state in reversed(own)))


class _Folder:
    """Looks at paths without following a link, not even one that has taken the place of a folder above them."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._real = {"": True}

    def is_real(self, name: str) -> bool:
        if name not in self._real:
            self._real[name] = (status := self._status(name)) is not None and stat.S_ISDIR(status.st_mode)
        return self._real[name]

    def _status(self, name: str) -> os.stat_result | None:
        with suppress(OSError):
            return os.lstat(f"{self.root}/{name}") if self.is_real(name.rpartition("/")[0]) else None
        return None

    def look(self, name: str, *known: Entry | None) -> Entry | None:
        if (status := self._status(name)) is None:
            return None
        mode, signature = stat.S_IMODE(status.st_mode), (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if unchanged := next((entry for entry in known if entry and entry.signature == signature), None):
            return unchanged
        if stat.S_ISDIR(status.st_mode):
            return Entry(mode=mode, signature=(0, 0, 0))
        if stat.S_ISLNK(status.st_mode):
            return Entry(link=str((self.root / name).readlink()), mode=mode, signature=signature)
        if not stat.S_ISREG(status.st_mode):
            return Entry(unkept=NOT_REGULAR, mode=mode, signature=(0, 0, 0))
        try:
            with open(f"{self.root}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                content = hashlib.file_digest(file, "sha256").hexdigest()
        except PermissionError:
            return Entry(unkept="unreadable", mode=mode, signature=signature)
        return Entry(content=content, mode=mode, signature=signature)


def carry_out(store: Store, root: Path, steps: list[Edit], keep_in: Path) -> None:
    """Each file that is replaced or removed goes to `keep_in`. A folder that holds other files stays."""
    for step in steps:
        if step.after and step.after.content:
            store.require(step.after.content)
    parents = {step.path.rpartition("/")[0] for step in steps}
    for name in {step.path.rpartition("/")[0] for step in steps if _is_replaced(step)}:
        (keep_in / name).mkdir(parents=True, exist_ok=True)
    one_by_one = len(steps) <= _MOST_SYNCED_ONE_BY_ONE
    with _unlocked(root, parents):
        for step in reversed(steps):
            _clear(f"{root}/{step.path}", step, f"{keep_in}/{step.path}")
        for step in steps:
            if step.after:
                _make(store, f"{root}/{step.path}", step.before, step.after, synced=one_by_one)
    for step in reversed(steps):
        if step.after and step.after.is_folder:
            (root / step.path).chmod(step.after.mode)
    if not one_by_one:
        os.sync()


def _is_replaced(step: Edit) -> bool:
    now, target = step.before, step.after
    return now is not None and not now.is_folder and not (target and _only_the_mode(now, target))


@contextmanager
def _unlocked(root: Path, names: Iterable[str]) -> Iterator[None]:
    """Lets the owner write in these folders for a while."""
    locked, folder = {}, _Folder(root)
    for name in sorted(names):
        if folder.is_real(name) and not os.access(path := root / name, os.W_OK | os.X_OK):
            locked[path] = stat.S_IMODE(path.stat().st_mode)
            path.chmod(locked[path] | stat.S_IRWXU)
    try:
        yield
    finally:
        for path, mode in reversed(locked.items()):
            if path.is_dir() and not path.is_symlink():
                path.chmod(mode)


def _clear(path: str, step: Edit, kept: str) -> None:
    """Keeps what is there, and takes it away unless a rename will replace it."""
    now, target = step.before, step.after
    if _is_replaced(step):
        try:
            os.link(path, kept, follow_symlinks=False)
        except OSError:  # Another disk, or one without hard links.
            if now and now.unkept != NOT_REGULAR:
                shutil.copy2(path, kept, follow_symlinks=False)
        if target is None or target.is_folder:
            Path(path).unlink()
    elif now and now.is_folder and not (target and target.is_folder):
        try:
            if is_cache(step.path):
                shutil.rmtree(path)
            else:
                Path(path).rmdir()
        except OSError as error:
            if target or error.errno != errno.ENOTEMPTY:
                raise


def _make(store: Store, path: str, now: Entry | None, target: Entry, *, synced: bool) -> None:
    # Paths stay strings here: pathlib would take a third of the time that a large undo does.
    temporary = f"{path.rpartition('/')[0]}/{TEMPORARY_PREFIX}undo"
    if target.is_folder:
        Path(path).mkdir(exist_ok=True)
    elif _only_the_mode(now, target):
        Path(path).chmod(target.mode)
    else:
        with suppress(FileNotFoundError):
            os.unlink(temporary)  # noqa: PTH108
        if target.link:
            Path(temporary).symlink_to(target.link)
        else:
            with open(temporary, "xb") as file:  # noqa: PTH123
                os.fchmod(file.fileno(), target.mode)
                store.copy(target.content or "", file)
                if synced:
                    file.flush()
                    os.fsync(file.fileno())
        os.replace(temporary, path)  # noqa: PTH105
