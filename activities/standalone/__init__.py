"""What a command does in its own process, with no worker, store or server. It is all that `sklo/` may import here.

Each function blocks, and needs a thread with no event loop.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from activities.checks.files import check_files
from activities.checks.inspection import Inspected
from activities.tools.commands import sandbox
from activities.tools.commands.command import run_command
from activities.tools.hiding import with_all_hidden
from activities.tools.tables.querying import query_files
from activities.tools.tool import Scope
from activities.tools.workspace import ToolError, Workspace
from sklo.config import RunConfig
from sklo.config.inputs import find_inputs
from sklo.errors import SkloError
from sklo.history.commands import CHECK_OUTPUT_CHARS, COMMAND, failed_check, why_held
from sklo.history.grounding import Violation
from sklo.history.setup import ToolTraits


def needs_approval(config: RunConfig) -> str | None:
    """Why a run would hold this config's check commands for a person."""
    traits = ToolTraits(source="local", changes=True, reach="sandbox")
    return why_held(config, COMMAND, traits, not sandbox.why_not(config)) if config.checks else None


def check(config: RunConfig) -> tuple[list[Inspected], list[Violation]]:
    """What the assertions find, and the check commands that fail. Those go first, since they may change the files."""
    config, _ = with_all_hidden(config)
    failed = _failed_checks(config) if config.checks else []
    return check_files(config), failed


def query(config: RunConfig, sql: str) -> str:
    """What the tool `query_files` answers."""
    workspace = Workspace(with_all_hidden(config)[0])
    with _as_users_error(workspace):
        output = query_files(Scope(workspace, config.limits.tool_output_chars, config.limits.tool_seconds), sql)
    return workspace.credentials.mask_around_cuts(output.text)


def _failed_checks(config: RunConfig) -> list[Violation]:
    if why := needs_approval(config):
        cure = 'To let them run unasked, set allow_tools = ["run_command"].'
        raise SkloError(f"The check commands need a person's approval, since {why}. {cure}")
    workspace = Workspace(config, find_inputs(config))
    scope = Scope(workspace, CHECK_OUTPUT_CHARS, config.limits.tool_seconds, not sandbox.why_not(config))
    with _as_users_error(workspace):
        outputs = {command: asyncio.run(run_command(scope, command)) for command in config.checks}
    mask = workspace.credentials.mask_around_cuts
    return [failed_check(command, mask(output.text)) for command, output in outputs.items() if not output.ok]


@contextmanager
def _as_users_error(workspace: Workspace) -> Iterator[None]:
    try:
        yield
    except ToolError as error:
        raise SkloError(workspace.credentials.mask(str(error))) from None
