"""Which calls wait for a person, and what a failed check command comes to. A run and `sklo check` both go by this."""

from sklo.config import RunConfig
from sklo.history.grounding import Violation
from sklo.history.setup import ToolTraits

COMMAND = "run_command"
OUTSIDE_COMMAND = "run_outside_sandbox"
CHECK_OUTPUT_CHARS = 4000


def why_held(config: RunConfig, name: str, traits: ToolTraits, sandboxed: bool) -> str | None:
    """Why a call needs a person's approval, or None if it doesn't."""
    if name == OUTSIDE_COMMAND:
        return "the command would run outside the sandbox, with your rights and the network"
    if config.approval == "none" or not traits.changes or name in config.allow_tools:
        return None
    if traits.reach == "anything":
        return f"the {'MCP tool' if traits.source == 'mcp' else 'tool'} is not marked read-only"
    if traits.reach == "sandbox" and not sandboxed:
        return "the command would run outside a sandbox"
    return "the call can change something" if config.approval == "changes" else None


def failed_check(command: str, output: str) -> Violation:
    return Violation(artifact="", assertion="check", message=f"The check `{command}` failed:\n{output}")
