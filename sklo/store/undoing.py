"""What it takes to take back a sequence of edits. Planning changes nothing, and `reverting` carries the plan out."""

import hashlib
import os
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sklo.store import changes
from sklo.store.changes import Edit
from sklo.store.snapshots import CACHES, NOT_ENTERED, NOT_REGULAR, UNLISTED, Entry, is_cache, same
from sklo.text import on_disk, storable

UNSURE = "it may be someone else's change; --force takes it back"
MAY_BE_THE_ONLY_COPY = "it may hold what can't be put back"
_FOLDER = Entry(mode=0o755, signature=(0, 0, 0))


@dataclass
class Plan:
    moves: list[tuple[str, str]] = field(default_factory=list)
    """What the run renamed, from its present name to its old one. These come first."""
    steps: list[Edit] = field(default_factory=list)
    """From what is there then to what is wanted, with each folder ahead of its content."""
    conflicts: list[str] = field(default_factory=list)
    """The paths at which that would take someone else's work."""
    lost: dict[str, str] = field(default_factory=dict)
    """What stays as it is, and why."""


@dataclass(slots=True)
class _Path:
    name: str
    target: Entry | None = None
    own: list[Entry | None] = field(default_factory=list)
    """The states that the run found or made."""
    overtaken: bool = False
    """Whether someone changed it between two of the run's edits."""
    by_command: bool = False
    unsure: bool = False

    def takes_work(self, now: Entry | None) -> bool:
        if now is None:
            # Someone deleted it, unless an undo was stopped between taking one kind of thing away and making another.
            return not any(state is None or state.is_folder for state in (self.target, *self.own))
        return not now.is_folder and (self.overtaken or not any(same(now, state) for state in reversed(self.own)))


def plan(root: Path, earlier: Iterable[Edit], undone: Collection[Edit], *, force: bool = False) -> Plan:
    """From the folder as it is to its state after `earlier` and before `undone`. Only `force` heeds unsure edits."""
    folder, made, paths = _Folder(root), Plan(), _paths(earlier, undone)
    for path in [] if force else [path for path in paths.values() if path.unsure]:
        if not is_cache(path.name) and not same(folder.look(path), path.target):
            made.lost[path.name] = UNSURE
        del paths[path.name]
    _move_folders_back(folder, paths, made)
    _move_files_back(folder, paths, made)
    in_the_way, is_anything_gone = _in_the_way(folder, paths), False
    for name, path in sorted((in_the_way | paths).items()):
        now, target = folder.look(path), path.target
        if same(now, target) or (target and is_cache(name)):
            continue
        if now and target and target.masked:
            now = next((state for state in path.own if state and state.masked and same(now, state)), now)
        if why := _why_not(name, now, target):
            made.lost[name] = why
            is_anything_gone |= bool(target and why != NOT_REGULAR and (not now or now.size < target.size))
        else:
            made.steps.append(Edit(path=name, before=now, after=target))
    if is_anything_gone:  # A command may have packed it up or copied it.
        added = (step.path for step in made.steps if not step.after and step.before and step.before.size)
        spared = {name for name in added if name not in in_the_way and paths[name].by_command}
        made.lost |= dict.fromkeys(sorted(spared), MAY_BE_THE_ONLY_COPY)
        made.steps = [step for step in made.steps if step.path not in spared]
    taking = (
        step.path for step in made.steps if (paths.get(step.path) or in_the_way[step.path]).takes_work(step.before)
    )
    made.conflicts += [folder.present_name(name) or name for name in taking]
    return made


def _paths(earlier: Iterable[Edit], undone: Collection[Edit]) -> dict[str, _Path]:
    paths = {edit.path: _Path(edit.path, edit.before) for edit in changes.net(undone)}
    for edit in earlier:
        if path := paths.get(edit.path):
            path.own += (edit.before, edit.after)
    begun = set()
    for edit in undone:
        if path := paths.get(edit.path):
            path.overtaken |= edit.path in begun and not any(same(edit.before, state) for state in reversed(path.own))
            path.by_command |= edit.by is None
            path.unsure |= bool(edit.unsure)
            path.own += (edit.before, edit.after)
            begun.add(edit.path)
    return paths


def _move_folders_back(folder: "_Folder", paths: dict[str, _Path], made: Plan) -> None:
    """A renamed folder goes back whole, with all in it that no snapshot holds."""
    gone = [name for name, path in paths.items() if path.target and path.target.is_folder and not folder.status(name)]
    added = folder.by_inode(path for path in paths.values() if gone and not path.target)
    for name in gone:
        target = paths[name].target
        source = added.pop(target.inode or 0, None) if target else None
        if not source or not folder.is_real(source.name) or folder.status(name) or not folder.has_room_for(name):
            continue
        present = source.name
        inside = {old: name + old[len(present) :] for old in paths if old.startswith(f"{present}/")}
        is_unentered = target and target.unkept and present.rpartition("/")[2] == name.rpartition("/")[2]
        if not is_unentered and paths.keys().isdisjoint(inside.values()):
            continue  # A new folder can have the inode of a deleted one.
        for old, new in {present: name, **inside}.items():
            path, there = paths.pop(old), paths.get(new) or _Path(new)
            path.name, path.target, path.own = new, there.target, [*there.own, *path.own]
            path.overtaken |= there.overtaken
            paths[new] = path
        folder.move(present, name)
        made.moves.append((present, name))


def _move_files_back(folder: "_Folder", paths: dict[str, _Path], made: Plan) -> None:
    """A file of which no copy was kept goes back to its old name, if it is still as it was."""
    unkept = [path for path in paths.values() if path.target and path.target.unkept and not path.target.is_folder]
    astray = folder.by_inode(path for path in paths.values() if unkept and not same(folder.look(path), path.target))
    sources = {
        path.name: source
        for path in unkept
        if path.target and (source := astray.pop(path.target.inode or 0, None))
        if same(folder.look(source), path.target) and folder.has_room_for(path.name)
    }
    while free := sources.keys() - {source.name for source in sources.values()}:  # Rotated logs take turns.
        for name in sorted(free):
            source, now = sources.pop(name), folder.look(paths[name])
            if now and paths[name].takes_work(now):
                made.conflicts.append(name)
            source.own.append(None)
            folder.move(source.name, name)
            made.moves.append((source.name, name))


def _in_the_way(folder: "_Folder", paths: dict[str, _Path]) -> dict[str, _Path]:
    """What else must change: a missing folder above a wanted path, and all that is inside a folder where a file was."""
    found: dict[str, _Path] = {}
    for name, path in paths.items():
        if path.target is None or path.target.unkept:
            continue
        parent = name
        while not folder.is_real(parent := parent.rpartition("/")[0]):
            found[parent] = _Path(parent, _FOLDER)
        if not path.target.is_folder and folder.is_real(name):
            top = Path(folder.location(name))
            inside = (f"{name}/{storable(inner.relative_to(top).as_posix())}" for inner in top.rglob("*"))
            found |= {inner: _Path(inner) for inner in inside}
    return found


def _why_not(name: str, now: Entry | None, target: Entry | None) -> str | None:
    if now and now.is_folder and not target and name.rpartition("/")[2] in UNLISTED - CACHES:
        return NOT_ENTERED
    if not target or only_the_mode(now, target) or (now and now.masks and now.masks == target.masks):
        return None
    return target.unkept


def only_the_mode(now: Entry | None, target: Entry) -> bool:
    if now is None or now.link or now.mode == target.mode:
        return False
    return same(now.model_copy(update={"mode": target.mode}), target)


class _Folder:
    """The folder as it will be after the moves so far. No link is followed, not even in the place of a folder."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._moved: dict[str, str | None] = {}
        self._real = {"": True}

    def move(self, source: str, destination: str) -> None:
        present = self.present_name(source)
        for name in [name for name in self._moved if name.startswith(f"{source}/")]:
            self._moved[destination + name[len(source) :]] = self._moved.pop(name)
        self._moved |= {source: None, destination: present}

    def present_name(self, name: str) -> str | None:
        """What will have this name, by the name that it has on disk."""
        top = name if self._moved else ""
        while top and top not in self._moved:
            top = top.rpartition("/")[0]
        if not top:
            return name
        return present + name[len(top) :] if (present := self._moved[top]) else None

    def location(self, name: str) -> str:
        return f"{self._root}/{on_disk(self.present_name(name) or name)}"

    def status(self, name: str) -> os.stat_result | None:
        present = self.present_name(name)
        return None if present is None else self._lstat(present)

    def is_real(self, name: str) -> bool:
        """Whether it is a folder."""
        return (present := self.present_name(name)) is not None and self._is_folder(present)

    def has_room_for(self, name: str) -> bool:
        """Whether no folder is there, and nothing but folders above."""
        above = [parent.as_posix() for parent in Path(name).parents[:-1]]
        return not self.is_real(name) and all(self.is_real(parent) or not self.status(parent) for parent in above)

    def by_inode(self, paths: Iterable[_Path]) -> dict[int, _Path]:
        return {status.st_ino: path for path in paths if (status := self.status(path.name))}

    def _is_folder(self, present: str) -> bool:
        if present not in self._real:
            self._real[present] = (status := self._lstat(present)) is not None and stat.S_ISDIR(status.st_mode)
        return self._real[present]

    def _lstat(self, present: str) -> os.stat_result | None:
        with suppress(OSError):
            return os.lstat(f"{self._root}/{on_disk(present)}") if self._is_folder(present.rpartition("/")[0]) else None
        return None

    def look(self, path: _Path) -> Entry | None:
        if (status := self.status(path.name)) is None:
            return None
        mode, signature = stat.S_IMODE(status.st_mode), (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        known = [entry for entry in (path.target, *path.own) if entry]
        if unchanged := next((entry for entry in known if entry.signature == signature), None):
            return unchanged
        if stat.S_ISDIR(status.st_mode):
            return Entry(mode=mode, signature=(0, 0, 0))
        if stat.S_ISLNK(status.st_mode):
            return Entry(link=storable(str(Path(self.location(path.name)).readlink())), mode=mode, signature=signature)
        if not stat.S_ISREG(status.st_mode):
            return Entry(unkept=NOT_REGULAR, mode=mode, signature=(0, 0, 0))
        if not any(entry.content and entry.size == status.st_size for entry in known):  # It may be huge.
            return Entry(unkept="not read", mode=mode, signature=signature, inode=status.st_ino)
        try:
            with open(self.location(path.name), "rb", buffering=0) as file:  # noqa: PTH123
                content = hashlib.file_digest(file, "sha256").hexdigest()
        except PermissionError:
            return Entry(unkept="unreadable", mode=mode, signature=signature)
        return Entry(content=content, mode=mode, signature=signature, inode=status.st_ino)
