"""The `sklo` command. Each command's module is imported only when it is used."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from sklo import __version__
from sklo.errors import SkloError
from sklo.text import printable, well_formed

_COMMANDS = {
    "Start": {
        "run": "starting:run",
        "ask": "starting:ask",
        "batch": "batching:batch",
        "continue": "changes:follow_up",
        "plan": "planning:plan",
        "demo": "starting:demo",
        "retry": "starting:retry",
        "schedule": "schedules:app",
    },
    "Beside other agents": {
        "check": "checking:check",
        "hook": "checking:hook",
        "mcp": "checking:mcp",
    },
    "Read": {
        "list": "reading:list_runs",
        "status": "reading:status",
        "trace": "reading:trace",
        "diff": "changes:diff",
        "wait": "waiting:wait",
        "watch": "waiting:watch",
        "board": "board:board",
        "export": "board:export",
    },
    "Steer": {
        "review": "reviewing:review",
        "signal": "steering:signal",
        "reject": "steering:reject",
        "approve": "steering:approve",
        "deny": "steering:deny",
        "say": "steering:tell",
        "cancel": "steering:cancel",
        "undo": "changes:undo",
        "commit": "committing:commit",
    },
    "Experiment": {
        "fork": "experiments:fork",
        "compare": "experiments:compare",
        "eval": "evaluating:evaluate",
    },
    "Maintain": {
        "contracts": "contracts:app",
        "tools": "inspecting:tools",
        "doctor": "inspecting:doctor",
        "verify": "upkeep:verify",
        "delete": "upkeep:delete",
        "up": "upkeep:up",
        "down": "upkeep:down",
    },
}


def build(*, described: bool = False) -> App:
    app = App(
        name="sklo",
        help="A durable agent that never takes a model's word for it, and hides nothing.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for group, commands in _COMMANDS.items():
        for name, target in commands.items():
            app.command(f"sklo.cli.{target}", name=name, group=group)
            if described:
                app[name]  # Imports the command, whose docstring is its line in the help.
    return app


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    gc.set_threshold(50_000)  # Imports make many objects and no garbage.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Looking for them reads every installed package's metadata.
    words = [well_formed(word) for word in (sys.argv[1:] if arguments is None else arguments)]
    try:
        app = build(described=not words or words[0] in ("--help", "-h"))
        code = app(words, exit_on_error=False, print_error=False) or 0
        sys.stdout.flush()
    except CycloptsError as error:
        code = _fail(f"{str(error).strip()}\nAdd --help to see what the command takes.")
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        code = 0
    except Exception as error:
        code = _fail(_explain(error))
    if words[:1] == ["hook"] and code == 2:
        code = 1  # An agent takes 2 for a block, and would be sent back to work for ever.
    sys.stderr.flush()
    # Unloading Temporal's native threads takes longer than most commands do, and can crash at exit.
    os._exit(code)


def _explain(error: Exception) -> str:
    if isinstance(error, SkloError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.strerror or error}: {error.filename}. Check the path." if error.filename else str(error)
    from temporalio.service import RPCError

    from sklo.temporal import address

    if isinstance(error, RPCError):
        return f"Temporal at {address()} answered: {error.message}\n`sklo doctor` checks the connection."
    raise error


def _fail(message: str) -> int:
    print(f"error: {printable(message)}", file=sys.stderr)
    return 2
