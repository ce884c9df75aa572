"""write_file and edit_file."""

import difflib
import stat
from itertools import islice

from activities.tools.tool import Change, Scope, Writer, spec, string
from activities.tools.workspace import ToolError
from sklo.atomic import write_atomically
from sklo.text import decode, encoding_of

MAX_EDIT_BYTES = 50_000_000
_MOST_DIFFED_BYTES = 1_000_000


def write_file(scope: Scope, path: str, content: str) -> Change:
    if path.endswith("/"):
        raise ToolError(f"{path} names a folder. Name a file; its folders are made as needed.")
    return Change(scope.workspace.writable(path), content.encode())


def edit_file(scope: Scope, path: str, old: str, new: str) -> Change:
    """Keeps the file's encoding, BOM and line endings."""
    scope.workspace.file(path)
    file = scope.workspace.writable(path)
    if file.stat().st_size > MAX_EDIT_BYTES:
        raise ToolError(f"{path} is larger than {MAX_EDIT_BYTES // 1_000_000} MB, the most that can be edited.")
    if (encoding := encoding_of(data := file.read_bytes())) is None:
        raise ToolError(f"{path} is a binary file, not text.")
    errors = "surrogatepass" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    try:
        text = data.decode(encoding, errors)
        old, new = _with_endings_of(text, old, new)
        if not old or (matches := text.count(old)) == 0:
            raise ToolError(f"`old` is not in {path}. Copy it from the file exactly, without line numbers.")
        if matches > 1:
            raise ToolError(f"`old` is in {path} {matches} times. Add text around it until it is there once.")
        return Change(file, text.replace(old, new).encode(encoding, errors))
    except UnicodeError:
        raise ToolError(f"{path} is saved as {encoding}, which can't hold that text. Write the file anew.") from None


def _with_endings_of(text: str, old: str, new: str) -> tuple[str, str]:
    plain_old, plain_new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    crlf = text.count("\r\n")
    usage = {"\n": text.count("\n") - crlf, "\r\n": crlf, "\r": text.count("\r") - crlf}
    for ending in sorted(usage, key=lambda ending: -usage[ending]):
        if (spelled := plain_old.replace("\n", ending)) in text:
            return spelled, plain_new.replace("\n", ending)
    return old, new


def apply(change: Change, tag: str) -> None:
    change.path.parent.mkdir(parents=True, exist_ok=True)
    mode = stat.S_IMODE(change.path.stat().st_mode) if change.path.exists() else None
    write_atomically(change.path, change.content, mode=mode, tag=tag)


def diff(change: Change, name: str) -> str:
    size = change.path.stat().st_size if (exists := change.path.exists()) else 0
    if max(size, len(change.content)) > _MOST_DIFFED_BYTES:
        return f"{name}: {size:,} bytes are replaced by {len(change.content):,}, too many to show as a diff.\n"
    old = decode(change.path.read_bytes()) if exists else ""
    old_lines, new_lines = (
        ("(binary)" if old is None else old).splitlines(),
        (decode(change.content) or "").splitlines(),
    )
    rows = difflib.unified_diff(old_lines, new_lines, name if exists else "/dev/null", name, lineterm="")
    return "".join(f"{row}\n" for row in islice(rows, 50_000)) or f"{name}: no line changes.\n"


WRITE_FILE = Writer(
    spec(
        "write_file",
        "Create a file, or replace all of its content.",
        "path",
        "content",
        changes=True,
        path=string("File"),
        content=string("The whole text"),
    ),
    write_file,
)
EDIT_FILE = Writer(
    spec(
        "edit_file",
        "Replace one passage of a file.",
        "path",
        "old",
        "new",
        changes=True,
        path=string("File"),
        old=string("Exact text that is in the file once"),
        new=string("Text to put in its place"),
    ),
    edit_file,
)
