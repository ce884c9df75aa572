"""Tells a backup or a draft of an artifact, which would bear out whatever the artifact says."""

import re
from pathlib import Path

from sklo.text import decode

_BACKUP = r"(?:[~#]|[._-](?:bak|backup|orig|old|prev|save|swp|tmp|copy|\d+|~\d+~))+"
_PROSE = (".md", ".markdown", ".txt", ".rst")
_LARGEST = 2_000_000
_SHORTEST_LINE = 20


def is_backup(name: str, artifact: str) -> bool:
    """By its name, as editors and `cp` make it: out.md.bak, out.md~ or .out.md.swp."""
    own = re.escape(artifact.rpartition("/")[2])
    return bool(re.fullmatch(rf"[.#]?{own}{_BACKUP}", name.rpartition("/")[2], re.I))


def is_draft(path: Path, artifact: Path) -> bool:
    """A text that is named like out.v2.md or "out (1).md", or that shares most of its lines with the artifact."""
    if artifact.suffix.lower() not in _PROSE:
        return False
    if re.fullmatch(rf"{re.escape(artifact.stem)}[ ._-].+{re.escape(artifact.suffix)}", path.name, re.I):
        return True
    try:
        sizes = [path.stat().st_size, artifact.stat().st_size]
    except FileNotFoundError:
        return False
    if max(sizes) > min(_LARGEST, 4 * min(sizes)) or not (path.is_file() and artifact.is_file()):
        return False
    ours, theirs = _lines(artifact), _lines(path)
    return 2 * len(ours & theirs) >= max(len(ours), len(theirs), 1)


def _lines(path: Path) -> set[str]:
    return {
        line for line in map(str.strip, (decode(path.read_bytes()) or "").splitlines()) if len(line) >= _SHORTEST_LINE
    }
