"""A file's change as text: for a reader, or byte for byte as `git apply` takes it."""

import base64
import hashlib
import os
import re
import string
import zlib
from collections.abc import Iterator
from difflib import SequenceMatcher

from sklo.store.objects import Store
from sklo.store.snapshots import Entry
from sklo.text import decode, on_disk

MOST_BYTES = 50_000_000
_MOST_MATCHED_LINES = 10_000
"""Matching lines can take quadratic time, so a longer stretch is shown as replaced whole."""
_CONTEXT = 3
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_LINK = "120000"


def readable(store: Store, path: str, before: Entry | None, after: Entry | None) -> str:
    before, after = _file(before), _file(after)
    if not before and not after:
        return ""
    head = _names(path, before, after)
    if (old := _content(store, before)) is None or (new := _content(store, after)) is None:
        return f"{head}[The content is too large to show, or was not kept.]\n"
    if before and after and before.mode != after.mode:
        head += f"[The mode went from {before.mode:o} to {after.mode:o}.]\n"
    if any(entry and entry.link for entry in (before, after)):
        head += "[A link is shown as its target.]\n"
    return head + of_bytes(old, new)


def of_bytes(old: bytes, new: bytes) -> str:
    """The hunks between two contents, or a note where there are none to show."""
    if old == new:
        return ""
    if (old_text := decode(old)) is None or (new_text := decode(new)) is None:
        return f"[Binary: {len(old):,} bytes before, {len(new):,} after.]\n"
    hunks = "".join(_hunks(old_text.replace("\r\n", "\n"), new_text.replace("\r\n", "\n")))
    return hunks or "[Only the encoding or the line endings changed.]\n"


def patch(store: Store, path: str, before: Entry | None, after: Entry | None) -> str | None:
    """Git's own format, in which all but UTF-8 is binary. None if either content can't be had."""
    before, after = _file(before), _file(after)
    if (old := _content(store, before)) is None or (new := _content(store, after)) is None:
        return None
    old_mode, new_mode = _git_mode(before), _git_mode(after)
    if before and after and (old_mode == _LINK) != (new_mode == _LINK):
        return f"{patch(store, path, before, None)}{patch(store, path, None, after)}"
    if (old, old_mode) == (new, new_mode):
        return ""
    head = f"diff --git {_quoted(f'a/{path}')} {_quoted(f'b/{path}')}\n"
    if not before:
        head += f"new file mode {new_mode}\n"
    elif not after:
        head += f"deleted file mode {old_mode}\n"
    elif old_mode != new_mode:
        head += f"old mode {old_mode}\nnew mode {new_mode}\n"
    if old == new:
        return head
    if (old_text := _utf8(old)) is None or (new_text := _utf8(new)) is None:
        index = f"index {_blob_id(before, old)}..{_blob_id(after, new)}\n"
        return f"{head}{index}GIT binary patch\n{_literal(new)}{_literal(old)}"
    return head + _names(path, before, after) + "".join(_hunks(old_text, new_text))


def _hunks(old_text: str, new_text: str) -> Iterator[str]:
    old, new = _LINE.findall(old_text), _LINE.findall(new_text)
    head = shared_lines(old, new)
    tail = shared_lines(old[head:][::-1], new[head:][::-1])
    old_end, new_end = len(old) - tail, len(new) - tail
    middle = [(head, old_end, head, new_end)]
    if max(old_end, new_end) - head <= _MOST_MATCHED_LINES:
        steps = SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_opcodes()
        middle = [(head + a, head + b, head + c, head + d) for tag, a, b, c, d in steps if tag != "equal"]
    groups: list[list[tuple[int, int, int, int]]] = []
    for step in middle:
        if not groups or step[0] - groups[-1][-1][1] > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(step)
    for group in groups:
        lead, trail = min(group[0][0], _CONTEXT), min(len(old) - group[-1][1], _CONTEXT)
        at, new_start = group[0][0] - lead, group[0][2] - lead
        yield f"@@ -{_range(at, group[-1][1] + trail)} +{_range(new_start, group[-1][3] + trail)} @@\n"
        for a, b, c, d in group:
            yield _marked(" ", old[at:a]) + _marked("-", old[a:b]) + _marked("+", new[c:d])
            at = b
        yield _marked(" ", old[at : at + trail])


def shared_lines(old: list[str], new: list[str]) -> int:
    """How many both start with."""
    return next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _range(start: int, end: int) -> str:
    return f"{start + 1},{end - start}" if end > start else f"{start},0"


def _marked(mark: str, lines: list[str]) -> str:
    text = "".join(mark + line for line in lines)
    return text if not text or text.endswith("\n") else f"{text}\n\\ No newline at end of file\n"


def _file(entry: Entry | None) -> Entry | None:
    return None if entry is None or entry.is_folder else entry


def _content(store: Store, entry: Entry | None) -> bytes | None:
    if entry is None:
        return b""
    if entry.link:
        return os.fsencode(on_disk(entry.link))
    return store.get(entry.content) if entry.content and entry.signature[0] <= MOST_BYTES else None


def _utf8(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def _git_mode(entry: Entry | None) -> str | None:
    if entry is None:
        return None
    return _LINK if entry.link else "100755" if entry.mode & 0o100 else "100644"


def _names(path: str, before: Entry | None, after: Entry | None) -> str:
    end = "\t\n" if " " in path else "\n"
    old = _quoted(f"a/{path}") + end if before else "/dev/null\n"
    new = _quoted(f"b/{path}") + end if after else "/dev/null\n"
    return f"--- {old}+++ {new}"


def _quoted(name: str) -> str:
    escaped = re.sub(r'[\x00-\x1f\x7f"\\\udc80-\udcff]', lambda found: f"\\{ord(found[0]) & 0xFF:03o}", on_disk(name))
    return name if escaped == name else f'"{escaped}"'


def _blob_id(entry: Entry | None, data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest() if entry else "0" * 40


def _literal(data: bytes) -> str:
    """Deflated and in base 85, each row after a letter that gives its length."""
    packed, lengths = zlib.compress(data), string.ascii_uppercase + string.ascii_lowercase
    rows = (packed[start : start + len(lengths)] for start in range(0, len(packed), len(lengths)))
    body = "".join(f"{lengths[len(row) - 1]}{base64.b85encode(row, pad=True).decode()}\n" for row in rows)
    return f"literal {len(data)}\n{body}\n"
