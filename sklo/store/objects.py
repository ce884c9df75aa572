"""Immutable objects named by their SHA-256, written atomically and checked on every read."""

import fcntl
import json
import os
import re
import secrets
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, TypeVar

from sklo.atomic import TEMPORARY_PREFIX, write_atomically
from sklo.errors import RunError
from sklo.home import home
from sklo.record import Body, Record, Ref
from sklo.store import syncing

R = TypeVar("R", bound=Record)

FORMAT = "1"
INLINE_BYTES = 8192
EXCERPT_CHARS = 1000
_PIECE_BYTES, _OVERLAP_BYTES = 1 << 23, 1 << 16
_REF = re.compile("[0-9a-f]{64}")


def digest(data: bytes) -> Ref:
    return sha256(data).hexdigest()


class Store:
    def __init__(self, root: Path | None = None) -> None:
        self.root = root or home() / "store"
        self._marker = self.root / "FORMAT"
        if self._marker.exists() and (found := self._marker.read_text(errors="replace").strip()) != FORMAT:
            raise RunError(
                "store_unavailable",
                f"The store {self.root} has format {found[:20]!r}, and this Sklo reads format {FORMAT}. Upgrade Sklo.",
            )

    def path(self, ref: Ref) -> Path:
        return Path(self._location(ref))

    def _location(self, ref: Ref) -> str:
        if not _REF.fullmatch(ref):
            raise RunError("store_unavailable", f"{ref[:80]!r} is not the name of a stored object.")
        return f"{self.root}/objects/{ref[:2]}/{ref[2:]}"

    def put(self, data: bytes) -> Ref:
        """Stores `data`, mending a damaged copy if there is one."""
        path = self.path(ref := digest(data))
        with self.writing():
            if path.exists() and path.read_bytes() == data:
                os.utime(path)  # Tells a concurrent `sklo delete` that the object is in use.
            else:
                self._write(path, data, synced=False)
            syncing.make_durable(path)
        return ref

    def put_file(self, source: str | Path, *, unless: Callable[[bytes], bool]) -> Ref | None:
        """Stores a file of any size in bounded memory, unless some stretch of it meets the condition."""
        with open(source, "rb") as file:  # noqa: PTH123
            if os.fstat(file.fileno()).st_size <= _PIECE_BYTES:
                return None if unless(data := file.read()) else self.put(data)
            copy, hashed, last = self.root / f"{TEMPORARY_PREFIX}{secrets.token_hex(8)}", sha256(), b""
            try:
                with self.writing():
                    self._make_folder(self.root / "objects")
                    with copy.open("wb") as target:
                        while piece := file.read(_PIECE_BYTES):
                            if unless(last[-_OVERLAP_BYTES:] + piece):
                                return None
                            hashed.update(last := piece)
                            target.write(piece)
                    self._make_folder((path := self.path(hashed.hexdigest())).parent)
                    syncing.make_durable(copy.replace(path))
            finally:
                copy.unlink(missing_ok=True)
        return hashed.hexdigest()

    def get(self, ref: Ref) -> bytes:
        self.copy(ref, data := BytesIO())
        return data.getvalue()

    def copy(self, ref: Ref, target: BinaryIO) -> None:
        """Writes an object of any size to `target`, which is of no use if this raises."""
        hashed = sha256()
        try:
            source = open(self._location(ref), "rb", buffering=0)  # noqa: PTH123, SIM115
        except OSError as error:
            problem = "is missing" if isinstance(error, FileNotFoundError) else f"can't be read ({error.strerror})"
            raise self._unavailable(ref, problem) from None
        with source:
            size = min(os.fstat(source.fileno()).st_size + 1, _PIECE_BYTES)
            while piece := source.read(size):
                hashed.update(piece)
                target.write(piece)
        if hashed.hexdigest() != ref:
            raise self._unavailable(ref, "is damaged: it no longer matches its hash")

    def require(self, ref: Ref) -> None:
        if not os.access(self._location(ref), os.R_OK):
            raise self._unavailable(ref, "is missing")

    def _unavailable(self, ref: Ref, problem: str) -> RunError:
        return RunError(
            "store_unavailable",
            f"The stored object {ref} {problem}. Check that SKLO_HOME is the one that the worker uses, "
            f"or restore {self.path(ref)} from a backup.",
        )

    def save(self, record: Record) -> Ref:
        return self.put(record.encode())

    def load(self, kind: type[R], ref: Ref) -> R:
        return kind.model_validate_json(self.get(ref))

    def body(self, text: str) -> Body:
        """`text` as history holds it: whole if it is small, else an excerpt and a reference."""
        if len(text) <= INLINE_BYTES and len(json.dumps(text, ensure_ascii=False).encode()) <= INLINE_BYTES:
            return Body(text=text)
        return Body(text=text[:EXCERPT_CHARS], sha256=self.put(text.encode()))

    def text(self, body: Body) -> str:
        return self.get(body.sha256).decode() if body.sha256 else body.text

    def write(self, path: Path, data: bytes) -> None:
        """Writes a file of the store that is not an object. It is on disk at once, after all that it may refer to."""
        with self.writing():
            syncing.catch_up()
            self._write(path, data, synced=True)

    def create(self, path: Path, data: bytes) -> bool:
        """Like `write`, but false if the file is there already. Whoever reads it meanwhile finds it empty."""
        with self.writing():
            self._make_folder(path.parent)
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                return False
        try:
            self.write(path, data)
        except RunError:
            path.unlink(missing_ok=True)
            raise
        return True

    def append(self, path: Path, record: Record) -> None:
        """Adds a line to a file that only grows, once all that it may refer to is on disk."""
        with self.locked(path) as file, self.writing():
            syncing.catch_up()
            file.write(b"\n" + record.encode())
            file.flush()
            syncing.make_durable(path)

    def appended(self, kind: type[R], path: Path) -> list[R]:
        """The lines of such a file, but for one that a crash tore."""
        records = []
        with suppress(FileNotFoundError):
            for line in filter(None, path.read_bytes().split(b"\n")):
                with suppress(ValueError):
                    records.append(kind.model_validate_json(line))
        return records

    @contextmanager
    def locked(self, path: Path) -> Iterator[BinaryIO]:
        """A file of the store, open at its end, that no other thread or process holds until the block ends."""
        with self.writing():
            self._make_folder(path.parent)
            file = path.open("ab")
        with file:
            with self.writing():
                fcntl.flock(file, fcntl.LOCK_EX)
            yield file

    @asynccontextmanager
    async def batch(self) -> AsyncIterator[None]:
        """Objects put inside the block can be read at once, and are on disk when it ends."""
        async with AsyncExitStack() as ending:
            await ending.enter_async_context(syncing.together())
            yield
            with self.writing():
                await ending.aclose()

    @contextmanager
    def in_bulk(self) -> Iterator[None]:
        """For a block that may put thousands of objects."""
        with self.writing(), syncing.in_bulk():
            yield

    def _write(self, path: Path, data: bytes, *, synced: bool) -> None:
        try:
            write_atomically(path, data, synced=synced)
        except FileNotFoundError:
            self._make_folder(path.parent)
            write_atomically(path, data, synced=synced)

    def _make_folder(self, folder: Path) -> None:
        """Makes the store too, if it is new."""
        if not folder.is_dir():
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._marker.exists():
                write_atomically(self._marker, f"{FORMAT}\n".encode())
            folder.mkdir(parents=True, exist_ok=True)
            syncing.make_durable(folder.parent)

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(
                "store_unavailable",
                f"Can't write to the store {self.root}: {error.strerror}. Free space on its disk "
                "(`sklo delete RUN` does) or mend its permissions.",
            ) from error
