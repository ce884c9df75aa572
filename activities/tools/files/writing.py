"""write_file and edit_file. Both keep a file's encoding, BOM and line endings, unless a whole text brings its own."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import regex
from pydantic import Field

from activities.tools import office
from activities.tools.files import damage
from activities.tools.tool import Change, File, Scope
from activities.tools.workspace import ToolError
from sklo.atomic import rewrite
from sklo.plugins import tool
from sklo.store import diffs
from sklo.text import BOM, clip, encoding_of

MAX_EDIT_BYTES = 50_000_000
_MOST_DIFFED_BYTES = 5_000_000
_QUOTES = "'\"\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb"


@dataclass(frozen=True)
class _Saved:
    """A file's text with its BOM and its own line endings. Bytes that don't decode come back as they were."""

    text: str
    encoding: str

    @classmethod
    def at(cls, file: Path) -> "_Saved | None":
        """The first MAX_EDIT_BYTES of it, or None if it is binary."""
        with file.open("rb") as opened:
            data = opened.read(min(file.stat().st_size, MAX_EDIT_BYTES))
        with suppress(UnicodeError):
            if encoding := encoding_of(data):
                return cls(data.decode(encoding, _errors(encoding)), encoding)
        return None

    def encode(self, path: str, text: str) -> bytes:
        try:
            return text.encode(self.encoding, _errors(self.encoding))
        except UnicodeEncodeError as error:
            raise ToolError(
                f"{path} is saved as {self.encoding}, which can't hold that text: {text[error.start]!r}. "
                "Use other characters, or write a new file."
            ) from None


def _errors(encoding: str) -> str:
    return "surrogatepass" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"


@tool(writes=True)
def write_file(scope: Scope, path: File, content: Annotated[str, Field(description="The whole text")]) -> Change:
    """Create a file, or replace all of its content."""
    if path.endswith("/"):
        raise ToolError(f"{path} names a folder. Name a file; its folders are made as needed.")
    file = scope.workspace.writable(path)
    damage.refuse_escaped_newlines(path, content)
    if document := office.made(path, content):
        return Change(file, document)
    if not file.exists() or not (saved := _Saved.at(file)):
        return Change(file, content.encode())
    old = saved.text.removeprefix(BOM)
    damage.refuse_line_numbers(path, old, content)
    damage.refuse_elision(path, old, content)
    if "\r\n" not in content:
        content = content.replace("\n", _endings(old)[0])
    return Change(file, saved.encode(path, content if old == saved.text else BOM + content.removeprefix(BOM)))


@tool(writes=True)
def edit_file(
    scope: Scope,
    path: File,
    old: Annotated[str, Field(description="Exact text that is in the file once")],
    new: Annotated[str, Field(description="Text to put in its place")],
) -> Change:
    """Replace one passage of a file."""
    scope.workspace.file(path)
    file = scope.workspace.writable(path)
    if file.stat().st_size > MAX_EDIT_BYTES:
        raise ToolError(f"{path} is larger than {MAX_EDIT_BYTES // 1_000_000} MB, the most that can be edited.")
    if not (saved := _Saved.at(file)):
        raise ToolError(f"{path} is a binary file, not text.")
    text = saved.text
    old, new = _with_endings_of(text, old, new)
    if not old or (matches := text.count(old)) == 0:
        raise ToolError(f"`old` is not in {path}. {_how_to_hit(text, old)}")
    if matches > 1:
        raise ToolError(f"`old` is in {path} {matches} times. Add text around it until it is there once.")
    damage.refuse_elision(path, old, new)
    damage.refuse_numbered_edit(old, new, text.count("\n", 0, text.index(old)) + 1)
    return Change(file, saved.encode(path, text.replace(old, new)))


def _how_to_hit(text: str, old: str) -> str:
    """The real text, if `old` misses it only by white space, quote marks or line numbers."""
    bare = damage.LINE_NUMBER.sub("", old)
    words = ("".join(f"[{_QUOTES}]" if c in _QUOTES else regex.escape(c) for c in word) for word in bare.split())
    with suppress(TimeoutError):
        pattern = r"\s+".join(words) if len(bare) < 5000 else ""
        if pattern and (found := regex.search(pattern, text, timeout=2, concurrent=True)):
            lead = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
            real = (lead if lead.isspace() else "") + found[0].replace("\r\n", "\n")
            how = "indentation, spaces or quote marks" if bare == old else "line numbers, which are not in the file"
            return f"It differs by {how}. Copy the real text:\n{clip(real, 5000)}"
    return "Copy it from the file exactly, without line numbers."


def _endings(text: str) -> list[str]:
    """The three line endings, the most used first."""
    crlf = text.count("\r\n")
    usage = {"\n": text.count("\n") - crlf, "\r\n": crlf, "\r": text.count("\r") - crlf}
    return sorted(usage, key=lambda ending: -usage[ending])


def _with_endings_of(text: str, old: str, new: str) -> tuple[str, str]:
    plain_old, plain_new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    for ending in _endings(text):
        if (spelled := plain_old.replace("\n", ending)) in text:
            return spelled, plain_new.replace("\n", ending)
    return old, new


def apply(change: Change, tag: str) -> None:
    change.path.parent.mkdir(parents=True, exist_ok=True)
    rewrite(change.path, change.content, tag)


def diff(change: Change, name: str) -> str:
    size = change.path.stat().st_size if (exists := change.path.exists()) else 0
    if max(size, len(change.content)) > _MOST_DIFFED_BYTES:
        return f"{name}: {size:,} bytes are replaced by {len(change.content):,}, too many to show as a diff.\n"
    hunks = diffs.of_bytes(change.path.read_bytes() if exists else b"", change.content)
    return f"--- {name if exists else '/dev/null'}\n+++ {name}\n{hunks}" if hunks else f"{name}: no line changes.\n"
