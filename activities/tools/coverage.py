"""Which inputs a command or an MCP tool has read, as far as its words and its output tell."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby, islice
from pathlib import PurePath

import regex

from activities.tools.files.textfile import lines
from activities.tools.workspace import ToolError, Workspace

_LINE_LABEL = regex.compile(r"^\s*(?:[^\s:]+[:-])?(?:\d+[:\t-])?\s*")
_LINES_SOUGHT_ANYWHERE = 100
_LINES_COMPARED = 500_000
_BLIND = frozenset(
    "[ [[ : b2sum basename cd chmod cksum cp dirname done du echo false fi file find for ln ls md5sum mkdir mv printf "  # noqa: SIM905
    "pwd readlink realpath rm sha1sum sha256sum shasum stat test touch tree true wc".split()
)
"""Programs whose output says nothing of what a file says."""
_LEAD_INS = frozenset({"do", "then", "else", "if", "while", "time", "!", "{"})
_NOT_OUTPUT = regex.compile(r"==> .* <==|\[Exit code \d+\.\]")


@dataclass
class _Echo:
    """What an output holds of one input."""

    lines: set[str] = field(default_factory=set)
    opening: list[str] = field(default_factory=list)
    """The input's first lines, printed or not."""


def inputs_read(workspace: Workspace, output: str, unread: Collection[str], command: str | None = None) -> list[str]:
    """The inputs of which the output holds a line that no other input has, and those that `command` worked through.

    `command` is given only if it succeeded.
    """
    if not unread:
        return []
    rows = {row: _readings(row) for row in map(str.strip, output.splitlines()) if not _NOT_OUTPUT.fullmatch(row)}
    printed = set().union(*rows.values())
    echoes = {name: _echo(workspace, name, printed) for name in dict.fromkeys([*workspace.inputs, *unread])}
    owners = Counter(line for echo in echoes.values() for line in echo.lines)
    rest = "\n".join(row for row, readings in rows.items() if not any(map(owners.get, readings)))
    starts = {name: {line[:60] for line in echo.opening if len(line) >= 12} for name, echo in echoes.items()}
    starters = Counter(start for own in starts.values() for start in own)
    headers = {echo.opening[0] for echo in echoes.values() if len(echo.opening) > 1}
    says_more = any(row and headers.isdisjoint(readings) for row, readings in rows.items())
    words = list(_processed(command)) if command and says_more and "bytes are cut here" not in output else []
    return [
        name
        for name in unread
        if any(owners[line] == 1 for line in echoes[name].lines)
        or any(starters[start] == 1 and start in rest for start in starts[name])
        or any(_names(word, name) for word in words)
    ]


def _readings(row: str) -> set[str]:
    """A row as it stands, and without a file name or a line number before it."""
    return {row, _LINE_LABEL.sub("", row), row.partition(":")[2].strip()}


def _echo(workspace: Workspace, name: str, printed: set[str]) -> _Echo:
    echo = _Echo()
    with suppress(OSError, ToolError):
        for piece in islice(lines(workspace.file(name), 10), _LINES_COMPARED):
            if (text := piece.text.strip()) in printed and any(map(str.isalnum, text)):
                echo.lines.add(text)
            if text and len(echo.opening) < _LINES_SOUGHT_ANYWHERE:
                echo.opening.append(text)
    return echo


def _processed(command: str) -> Iterator[str]:
    """The words that are handed to a program which looks inside files."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split = " \t", True
    try:
        groups = groupby(lexer, key=lambda word: bool(word) and not word.strip(";&|()\n"))
        parts = [[word for word in words if word not in _LEAD_INS] for is_gap, words in groups if not is_gap]
    except ValueError:  # A lone quote, as in a here-document.
        parts = [command.split()]
    parts = [words for words in parts if words and not regex.search(r"(?<!2)> ?/dev/null", " ".join(words))]
    if looking := [words for words in parts if PurePath(words[0]).name not in _BLIND]:
        yield from (word for words in [*looking, *(w for w in parts if w[0] == "for")] for word in words)


def _names(word: str, name: str) -> bool:
    """Whether a word is the file's path or a pattern for it, or is a piece of code that has the path in it."""
    if name in word and regex.search(rf"(?<![\w.-]|[\w-]/(?<!^/.*)){regex.escape(name)}(?![\w./-])", word):
        return True
    if "*" not in word and "?" not in word:
        return False
    pattern, path = PurePath(word), PurePath(name)
    return len(pattern.parts) == len(path.parts) and path.match(word)
