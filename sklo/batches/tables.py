"""Where a batch's table is written. Only what Sklo itself wrote there is ever lost by it."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path

from sklo.atomic import rewrite
from sklo.batches.items import items_folder
from sklo.batches.records import BatchPlan, Collected
from sklo.config.inputs import spelling_in, work_dir
from sklo.config.patterns import read_only_patterns
from sklo.errors import SkloError
from sklo.record import Record, Ref
from sklo.store import Store
from sklo.store.objects import digest


class _Written(Record):
    """What Sklo last wrote to one path."""

    batch: str
    hashes: tuple[Ref, ...]
    """While it writes, the old content's too."""
    copy_of_earlier: str | None = None
    """The name under which this batch kept the file that it found there."""


class Table:
    def __init__(self, store: Store, plan: BatchPlan) -> None:
        self._store, self._plan, self.path = store, plan, Path(plan.collect or "")

    def locked(self) -> AbstractContextManager[object]:
        return self._store.locked(self._record_of(self.path).with_suffix(".lock"))

    def write(self, content: bytes, rows: int) -> Collected:
        path, last = self.path, self._written(self.path)
        if path.resolve() != path:
            raise OSError("it or its folder has become a link")
        own = last if last and last.batch == self._plan.id else None
        copy, is_free = own.copy_of_earlier if own else None, self._is_free(path, content)
        if not rows and path.exists() and not (own and is_free):
            return Collected(rows=0, path=str(path), warning=f"There are no rows, so {path.name} stays as it was.")
        require_writable(self._plan, path)
        if not is_free and last:
            beside = next(other for other in _beside(path, "new") if self._is_free(other, content))
            self._put(beside, content)
            warning = f"Someone has edited {path.name}, so it stays as it is, and the rows are in {beside.name}."
            return Collected(rows=rows, path=str(beside), warning=warning)
        if not is_free:
            kept = next(other for other in _beside(path, "old") if not os.path.lexists(other))
            copy = Path(shutil.copy2(path, kept)).name
        self._put(path, content, copy)
        return Collected(rows=rows, path=str(path), warning=copy and f"The earlier {path.name} is kept as {copy}.")

    def _is_free(self, path: Path, content: bytes) -> bool:
        if path.is_symlink() or not path.is_file():
            return not os.path.lexists(path)
        last = self._written(path)
        return digest(path.read_bytes()) in (digest(content), *(last.hashes if last else ()))

    def _put(self, path: Path, content: bytes, copy: str | None = None) -> None:
        def note(*contents: bytes) -> None:
            written = _Written(batch=self._plan.id, hashes=tuple(map(digest, contents)), copy_of_earlier=copy)
            self._store.write(self._record_of(path), written.encode())

        path.parent.mkdir(parents=True, exist_ok=True)
        note(content, *([path.read_bytes()] if path.exists() else []))
        rewrite(path, content)
        note(content)

    def _written(self, path: Path) -> _Written | None:
        record = self._record_of(path)
        return _Written.model_validate_json(record.read_bytes()) if record.exists() else None

    def _record_of(self, path: Path) -> Path:
        return self._store.root / "tables" / digest(os.fsencode(path))[:32]


def require_writable(plan: BatchPlan, table: Path) -> None:
    """The items' folder is closed only to the runs, so the table may lie there."""
    root = work_dir(plan.config)
    spelled, entries = spelling_in(root), set(plan.config.read_only) - set(items_folder(plan))
    is_named = any(Path(spelled(str(table))).is_relative_to(spelled(str((root / e).resolve()))) for e in entries)
    patterns = read_only_patterns(plan.config.read_only)
    if is_named or (table.is_relative_to(root) and patterns.cover(table.relative_to(root).as_posix())):
        raise SkloError(f"--collect {table} is protected by `read_only`. Choose another file.")


def belongs_to(table: str, path: str) -> bool:
    """Whether a path is the table, or a file that is written beside it."""
    stem, _, ending = table.rpartition(".")
    return bool(re.fullmatch(rf"{re.escape(stem)}(?:\.(?:new|old)\d*)?\.{re.escape(ending)}", path))


def _beside(path: Path, word: str) -> Iterator[Path]:
    return (path.with_suffix(f".{word}{number if number > 1 else ''}{path.suffix}") for number in count(1))
