"""What a project tells its worker, and what its config asks for that this run can't enforce."""

from activities.tools.workspace import ToolError, Workspace
from sklo.config import RunConfig
from sklo.config.credentials import Credentials
from sklo.history.messages import CHARS_PER_TOKEN
from sklo.history.setup import Setup
from sklo.text import decode

_NAME = "AGENTS.md"
_MOST_CHARS = 16_000
_SHARE_OF_CONTEXT = 8


def instructions(config: RunConfig, context_size: int | None) -> tuple[str | None, list[str]]:
    """work_dir's AGENTS.md, in any letter case, as a part of the worker's prompt, and what to warn of."""
    workspace = Workspace(config)
    names = sorted(path.name for path in workspace.root.iterdir() if path.name.lower() == _NAME.lower())
    if not config.project_instructions or not names or workspace.hidden.cover(names[0]):
        return None, []
    try:
        with workspace.file(names[0]).open("rb") as file:
            text = decode(file.read(8 * _MOST_CHARS))
    except (ToolError, OSError) as error:
        return None, [f"The worker is not given {names[0]}: {error}"]
    if text is None:
        return None, [f"The worker is not given {names[0]}: it is a binary file. Save it as text."]
    text = Credentials.of(config).mask("\n".join(text.splitlines()).strip())
    room = min(_MOST_CHARS, context_size * CHARS_PER_TOKEN // _SHARE_OF_CONTEXT if context_size else _MOST_CHARS)
    if len(text) <= room:
        return f"The project's {names[0]}:\n{text}" if text else None, []
    kept = text[:room].rpartition("\n")[0] or text[:room]
    warning = f"The worker is given only the first {len(kept):,} characters of {names[0]}. Put what matters first."
    return f"The start of the project's {names[0]}:\n{kept}", [warning]


def unenforced(setup: Setup) -> list[str]:
    unconfined = [
        *(["commands"] if not setup.sandboxed and "local" in setup.config.sources("worker") else []),
        *(["MCP servers"] if setup.servers else []),
    ]
    if not setup.config.hidden or not unconfined:
        return []
    return [f"This run's {' and '.join(unconfined)} are outside the sandbox, so they can read the `hidden` files."]
