"""The paths that `hidden` and `read_only` name. Letter case and Unicode form never let a file slip past either."""

import glob
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from sklo.errors import SkloError

_WRITTEN_IN = "/./"
"""Parts the folder in which an entry was written from the entry, until work_dir is known."""
_MAGIC = re.compile(r"[*?\[]")


def as_seen(name: str) -> str:
    """One spelling for names that look alike: composed, and with every kind of space a plain one."""
    return name if name.isascii() else re.sub(r"\s", " ", unicodedata.normalize("NFC", name))


def folded(name: str) -> str:
    return as_seen(name).lower()


class Patterns:
    """Patterns as a .gitignore has them. A folder's name ends in a slash, and what matches it covers its content."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._spec = None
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


def read_only_patterns(entries: Iterable[str]) -> Patterns:
    return Patterns(entry for entry in entries if _MAGIC.search(entry) and not entry.startswith("/"))


def written_in(base: Path, entry: str) -> str:
    """A `read_only` entry that remembers where it was written, since it may start there or at work_dir."""
    return f"{base}{_WRITTEN_IN}{entry}"


def settled(entry: str, work_dir: Path) -> str:
    """A `read_only` entry from work_dir. It starts where it was written if it protects something from there."""
    base, marked, written = entry.partition(_WRITTEN_IN)
    if not marked:
        return entry
    spelled = os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111
    for start in (Path(base), work_dir):
        meant = Path(os.path.realpath(start / spelled.replace("\0", "")))
        if work_dir.is_relative_to(meant):
            return "."
        if meant.is_relative_to(work_dir):
            name = meant.relative_to(work_dir).as_posix()
            if os.path.lexists(meant):
                return name
            # As in a .gitignore, a pattern with no slash holds in every folder.
            pattern = f"./{name}" if "/" in spelled.rstrip("/") else name
            if any(read_only_patterns([pattern]).found_in(work_dir)):
                return pattern
    if spelled.startswith("/") and glob.glob(spelled):  # noqa: PTH207
        return spelled  # Beyond the reach of this run, as in a user config that serves many folders.
    raise SkloError(
        f"The read_only entry {written!r} protects nothing: no file or folder in {work_dir} matches it. "
        "Mend its spelling, or take it out."
    )
