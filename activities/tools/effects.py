"""What a command or an MCP tool did to the workspace, which only looking can tell."""

import stat
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import regex

from activities.tools.textfile import lines
from activities.tools.workspace import ToolError, Workspace
from sklo.store.snapshots import MAX_FILES

_MOST_WRITTEN = 200
_CLOCK_SLACK_NS = 10_000_000
"""File times come from a clock that lags the real one by up to a tick."""
_LINE_LABEL = regex.compile(r"^\s*(?:[^\s:]+[:-])?(?:\d+[:\t-])?\s*")
_LINES_SOUGHT_ANYWHERE = 100
_LINES_COMPARED = 500_000


def written_since(workspace: Workspace, began_ns: int, watched: Iterable[str]) -> list[str]:
    """Files created or rewritten since a moment: all of the `watched` ones, and the first others."""
    since = began_ns - _CLOCK_SLACK_NS
    found = []
    for name in watched:
        with suppress(OSError, ToolError):
            if workspace.resolve(name).stat().st_ctime_ns >= since:
                found.append(name)
    entries = islice(workspace.walk(), MAX_FILES)
    others = (name for name, status in entries if stat.S_ISREG(status.st_mode) and status.st_ctime_ns >= since)
    return list(dict.fromkeys([*found, *islice(others, _MOST_WRITTEN)]))


def inputs_shown(workspace: Workspace, output: str, unread: Iterable[str]) -> list[str]:
    """The inputs of which `output` holds a line, perhaps after a file name or a line number."""
    rows = [row.strip() for row in output.splitlines()]
    printed = {*rows, *(_LINE_LABEL.sub("", row) for row in rows), *(row.partition(":")[2].strip() for row in rows)}

    def is_shown(name: str) -> bool:
        with suppress(OSError, ToolError):
            for number, piece in enumerate(islice(lines(workspace.file(name), 10), _LINES_COMPARED)):
                text = piece.text.strip()
                if any(map(str.isalnum, text)) and text in printed:
                    return True
                if number < _LINES_SOUGHT_ANYWHERE and len(text) >= 12 and text[:60] in output:
                    return True
        return False

    return list(filter(is_shown, unread))
