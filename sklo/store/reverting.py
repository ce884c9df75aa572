"""Carries out an undo's plan. Each path goes from one whole state to another, so an undo can be run again."""

# Paths stay strings here: pathlib would take a third of the time that a large undo does.
# ruff: noqa: PTH101, PTH105, PTH106, PTH108, PTH120, PTH123, PTH211

import errno
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sklo.atomic import TEMPORARY_PREFIX, put_in_place
from sklo.store.changes import Edit
from sklo.store.masked import unmasked
from sklo.store.objects import Store
from sklo.store.snapshots import NOT_REGULAR, Entry, is_cache
from sklo.store.undoing import Plan, only_the_mode
from sklo.text import on_disk

_MOST_SYNCED_ONE_BY_ONE = 200


def carry_out(store: Store, root: Path, plan: Plan, keep_in: Path) -> None:
    """Each file that is replaced or removed goes to `keep_in`. A folder that holds other files stays."""
    steps = [(on_disk(step.path), step) for step in plan.steps]
    for step in plan.steps:
        if step.after and (copy := step.after.content or step.after.masked):
            store.require(copy)
    for source, destination in plan.moves:
        _move(root, on_disk(source), on_disk(destination), keep_in)
    for folder in {os.path.dirname(name) for name, step in steps if _is_replaced(step)}:
        (keep_in / folder).mkdir(parents=True, exist_ok=True)
    one_by_one = len(steps) <= _MOST_SYNCED_ONE_BY_ONE
    with _unlocked(root, (name for name, _ in steps)):
        for name, step in reversed(steps):
            _clear(f"{root}/{name}", step, f"{keep_in}/{name}")
        for name, step in steps:
            if step.after:
                _make(store, f"{root}/{name}", step.before, step.after, synced=one_by_one)
    for name, step in reversed(steps):
        if step.after and step.after.is_folder:
            os.chmod(f"{root}/{name}", step.after.mode)
    if not one_by_one:
        os.sync()


def _move(root: Path, source: str, destination: str, keep_in: Path) -> None:
    if os.path.lexists(path := root / destination):
        (keep_in / destination).parent.mkdir(parents=True, exist_ok=True)
        _keep(str(path), str(keep_in / destination))
    path.parent.mkdir(parents=True, exist_ok=True)
    with _unlocked(root, (source, destination)):
        os.replace(root / source, path)


def _is_replaced(step: Edit) -> bool:
    now, target = step.before, step.after
    return now is not None and not now.is_folder and not (target and only_the_mode(now, target))


def _is_the_same_file(now: Entry | None, target: Entry | None) -> bool:
    """Then it gets its content back and stays that file, so that its other names and its owner stay too."""
    return now is not None and target is not None and target.inode is not None and now.inode == target.inode


@contextmanager
def _unlocked(root: Path, names: Iterable[str]) -> Iterator[None]:
    """Lets the owner write in the folders of these paths for a while."""
    locked = {}
    for path in sorted(root / folder for folder in set(map(os.path.dirname, names))):
        if not os.access(path, os.W_OK | os.X_OK) and path.is_dir() and path.resolve() == path:
            locked[path] = stat.S_IMODE(path.stat().st_mode)
            path.chmod(locked[path] | stat.S_IRWXU)
    try:
        yield
    finally:
        for path, mode in reversed(locked.items()):
            if path.is_dir() and not path.is_symlink():
                path.chmod(mode)


def _keep(path: str, kept: str) -> None:
    try:
        os.link(path, kept, follow_symlinks=False)
    except OSError:  # Another disk, or one without hard links.
        shutil.copy2(path, kept, follow_symlinks=False)


def _clear(path: str, step: Edit, kept: str) -> None:
    """Keeps what is there, and takes it away unless a rename will replace it."""
    now, target = step.before, step.after
    if now and _is_replaced(step):
        if now.masked and target and target.masked:
            return  # A copy would hold a credential, and the edit that made it is on record.
        if now.inode and (_is_the_same_file(now, target) or os.lstat(path).st_nlink > 1):
            shutil.copy2(path, kept)  # A link would change with the file.
        elif now.unkept != NOT_REGULAR:
            _keep(path, kept)
        if target is None or target.is_folder:
            os.unlink(path)
    elif now and now.is_folder and not (target and target.is_folder):
        try:
            if is_cache(step.path):
                shutil.rmtree(path)
            else:
                os.rmdir(path)
        except OSError as error:
            if target or error.errno != errno.ENOTEMPTY:
                raise


def _make(store: Store, path: str, now: Entry | None, target: Entry, *, synced: bool) -> None:
    temporary = f"{path.rpartition('/')[0]}/{TEMPORARY_PREFIX}undo"
    if target.is_folder:
        Path(path).mkdir(exist_ok=True)
        _give(path, target)
    elif only_the_mode(now, target):
        os.chmod(path, target.mode)
    else:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
        if target.link:
            os.symlink(on_disk(target.link), temporary)
        else:
            with open(temporary, "xb") as file:
                _give(temporary, target)
                os.fchmod(file.fileno(), target.mode)
                if now and target.masked:
                    file.write(_with_credentials(store, path, now, target))
                else:
                    store.copy(target.content or "", file)
                if synced:
                    file.flush()
                    os.fsync(file.fileno())
        if not target.link and _is_the_same_file(now, target):
            put_in_place(temporary, path, target.mode)
        else:
            os.replace(temporary, path)
        if target.masked:  # With no copy to compare, it is known by its size and its time.
            os.utime(path, ns=(target.signature[1], target.signature[1]))


def _give(path: str, target: Entry) -> None:
    if target.owner:
        with suppress(OSError):  # Only root may give a file away.
            os.chown(path, *target.owner)


def _with_credentials(store: Store, path: str, now: Entry, target: Entry) -> bytes:
    content = unmasked(store.get(target.masked or ""), store.get(now.masked or ""), Path(path).read_bytes())
    if content is None:
        raise OSError(errno.EINVAL, "it no longer holds the credentials that it did", path)
    return content
