"""list_files and pwd."""

import stat
from typing import Annotated

from pydantic import Field

from activities.tools.tool import Output, Scope
from sklo.plugins import tool


@tool(read_only=True)
def list_files(scope: Scope, path: Annotated[str, Field(description="Folder. Default: .")] = ".") -> Output:
    """List the files below a folder, with their sizes."""
    workspace = scope.workspace
    top = workspace.existing(path)
    entries = workspace.browse(top) if top.is_dir() else [(workspace.name(top), top.stat(), False)]
    rows, room, note = [], scope.output_chars, ""
    for name, status, is_ignored in entries:
        mode = status.st_mode
        row = name + ("/" if stat.S_ISDIR(mode) else " (link)" if stat.S_ISLNK(mode) else f" ({status.st_size} bytes)")
        if (room := room - len(row) - 1) < 0:
            note = "\n[The list is cut here. List a subfolder to see more.]"
            break
        rows.append((is_ignored, row))
    return Output(("\n".join(row for _, row in sorted(rows)) or "The folder is empty.") + note)


@tool(read_only=True)
def pwd(scope: Scope) -> Output:
    """Give the absolute path of the working folder."""
    return Output(str(scope.workspace.root))
