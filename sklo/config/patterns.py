"""The paths that `hidden` and `read_only` name. Letter case and Unicode form never let a file slip past either."""

import glob
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sklo.errors import SkloError
from sklo.home import home

_WRITTEN_IN = "/./"
"""Parts the folder in which an entry was written from the entry, until work_dir is known."""
_MAGIC = re.compile(r"[*?\[]")


def as_seen(name: str) -> str:
    """One spelling for names that look alike: composed, and with every kind of space a plain one."""
    return name if name.isascii() else re.sub(r"\s", " ", unicodedata.normalize("NFC", name))


def folded(name: str) -> str:
    return as_seen(name).casefold()


class Patterns:
    """Patterns as a .gitignore has them. A folder's name ends in a slash, and what matches it covers its content."""

    def __init__(self, lines: Iterable[str], *, strict: bool = False) -> None:
        """Unless they are a real .gitignore's, brackets and backslashes also stand for what a path means by them."""
        self._spec = None
        lines = lines if strict else [reading for line in lines for reading in _readings(line)]
        if lines := [re.sub(r"^\./", "/", folded(line)) for line in lines]:
            from pathspec import GitIgnoreSpec

            try:
                self._spec = GitIgnoreSpec.from_lines(lines)
            except (ValueError, re.error) as error:
                raise SkloError(f"{error}. Write patterns as in a .gitignore, such as 'private/'.") from None

    def __bool__(self) -> bool:
        return self._spec is not None

    def verdict(self, name: str) -> bool | None:
        """True if the last pattern that fits takes the path in, False if it leaves it out, and None if none fits."""
        return self._spec.check_file(folded(name)).include if self._spec else None

    def cover(self, name: str) -> bool:
        above = (name[: slash.end()] for slash in re.finditer("/", name))
        return bool(self) and any(map(self.verdict, (*above, name)))

    def found_in(self, root: Path) -> Iterator[Path]:
        """The topmost files and folders that match."""
        for folder, folders, files in os.walk(root) if self else ():
            prefix = os.path.join(folder, "")[len(os.path.join(root, "")) :]  # noqa: PTH118
            matching = [name for name in folders if self.verdict(f"{prefix}{name}/")]
            folders[:] = [name for name in folders if name not in matching]
            yield from (Path(folder, name) for name in [*matching, *(f for f in files if self.verdict(prefix + f))])


def _readings(line: str) -> list[str]:
    if line.startswith("!"):
        return [line]
    slashed = line.replace("\\", "/")
    only_escapes = "\\" not in re.sub(r"\\[][*?#! \\]", "", line)
    as_a_path = re.sub(r"[][]|^#", r"\\\g<0>", slashed)
    return list(dict.fromkeys([line if only_escapes else slashed, slashed, as_a_path]))


def exactly(name: str) -> str:
    """The pattern for this one path from work_dir."""
    return "/" + re.sub(r"[][*?\\]| $", r"\\\g<0>", name)


def name_within(root: Path, path: Path) -> str | None:
    """A path from `root`, if it lies there. The folders decide, since a file system may ignore letter case."""
    for folder in (path, *path.parents):
        with suppress(OSError):
            if folder == root or (folded(str(folder)) == folded(str(root)) and folder.samefile(root)):
                return path.relative_to(folder).as_posix()
    return None


def read_only_patterns(entries: Iterable[str]) -> Patterns:
    return Patterns(entry for entry in entries if _MAGIC.search(entry) and not entry.startswith("/"))


def written_in(base: Path, entry: str) -> str:
    """An entry that remembers where it was written, since it may start there or at work_dir."""
    return f"{base}{_WRITTEN_IN}{entry}"


def _spelled(written: str) -> str:
    return os.path.expanduser(written.replace("\\", "/").replace("\0", ""))  # noqa: PTH111


def settled_read_only(entry: str, work_dir: Path) -> list[str]:
    """A `read_only` entry from work_dir. It starts where it was written if it protects something from there."""
    base, marked, written = entry.partition(_WRITTEN_IN)
    if not marked:
        return [entry]
    spelled = _spelled(written)
    for start in (Path(base), work_dir):
        meant = Path(os.path.realpath(start / spelled))
        if name_within(meant, work_dir):
            return ["."]
        if name := name_within(work_dir, meant):
            if os.path.lexists(meant):
                return [name]
            # As in a .gitignore, a pattern with no slash holds in every folder.
            pattern = f"./{name}" if "/" in spelled.rstrip("/") or not _MAGIC.search(name) else name
            found = Patterns([pattern]).found_in(work_dir)
            if _MAGIC.search(name) and any(found):
                return [pattern]
            if in_another_case := [path.relative_to(work_dir).as_posix() for path in found]:
                return in_another_case
    if spelled.startswith("/") and glob.glob(spelled):  # noqa: PTH207
        return [spelled]  # Beyond the reach of this run.
    if Path(base) == home():
        return [spelled]  # The user config serves many folders.
    raise SkloError(
        f"The read_only entry {written!r} protects nothing: no file or folder in {work_dir} matches it. "
        "Mend its spelling, or take it out."
    )


def settled_hidden(entry: str, work_dir: Path) -> list[str]:
    """A `hidden` entry as patterns from work_dir. It hides what it names from there and from where it was written."""
    base, marked, written = entry.partition(_WRITTEN_IN)
    if not marked or written.startswith("!"):
        return [written or entry]
    spelled, found = _spelled(written), [written]
    for start in (Path(base), work_dir):
        plain = Path(os.path.normpath(start / spelled))
        for meant in (plain, Path(os.path.realpath(plain.parent), plain.name), Path(os.path.realpath(plain))):
            if name_within(meant, work_dir) and not (work_dir / plain.name).exists():
                raise SkloError(f"The hidden entry {written!r} hides all of work_dir, {work_dir}. Change one of them.")
            name = name_within(work_dir, meant)
            if name not in (None, ".", spelled.rstrip("/")):
                found.append(f"/{name}")
    return found
