"""Commands for other agents' work: `sklo check`, `sklo hook` and `sklo mcp`."""

import asyncio
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from sklo import settings
from sklo.cli import flags
from sklo.cli.flags import Id, ModelFlags, RunFile, TaskFlags, Timeout
from sklo.cli.output import Json, print_json, say
from sklo.config import RunConfig
from sklo.errors import SkloError
from sklo.integrations import checking, formats
from sklo.integrations.checking import ANY_GOAL, ONLY_CHECKS, Findings
from sklo.integrations.hook import StopEvent, answer, folder_with
from sklo.text import printable

if TYPE_CHECKING:
    from sklo.trace.report import Report

Format = Literal["text", "json", "junit", "sarif"]
Since = Annotated[str | None, Parameter(help="Show the validator what git says has changed since this commit.")]


def check(
    *paths: Path,
    task: TaskFlags | None = None,
    model_flags: ModelFlags | None = None,
    since: Since = None,
    format: Format = "text",
    run_id: Id = None,
    timeout: Timeout = None,
    as_json: Json = False,
) -> int:
    """Hold files, whoever wrote them, to their evidence or to a run file's checks.

    Parameters
    ----------
    paths
        The files to check, a run file, or a run file and some of its files.
    format
        What to print. CI systems read junit and sarif.
    """
    config, run_file = _wanted(paths, task, model_flags, {"since": since} if since else {})
    format, root, code = "json" if as_json else format, Path(config.work_dir), None
    if checking.needs_a_run(config) or run_id:
        from sklo.cli.following import conclude, exit_code

        report = asyncio.run(_in_a_run(config, run_id, timeout, shown=format == "text"))
        if format in ("text", "json"):
            return conclude(report, as_json=format == "json")
        findings, code = Findings.of(report), exit_code(report)
    else:
        findings = checking.check_here(config)
    match format:
        case "json":
            print_json(findings.model_dump(mode="json"))
        case "junit":
            print(formats.junit(findings, root))
        case "sarif":
            print_json(formats.sarif(findings, root, run_file))
        case "text":
            for line in formats.lines(findings, root):
                say(line)
            failure = findings.error
            say(failure.message if failure else findings.assurance or "", "bad" if failure else "good", sys.stderr)
    return code or int(findings.status != "completed")


def hook(
    *paths: Path, task: TaskFlags | None = None, model_flags: ModelFlags | None = None, as_json: Json = False
) -> None:
    """Be a coding agent's stop hook: send it back to work until the checks pass.

    Parameters
    ----------
    paths
        As for `sklo check`. Default: run.toml.
    """
    try:
        event = StopEvent.read(b"" if sys.stdin.isatty() else sys.stdin.buffer.read())
        paths = paths or (() if task and task.layer() else (Path("run.toml"),))
        start = (event.cwd or Path.cwd()).absolute()
        os.chdir(folder_with(paths[0], start) if paths else start)
        config = checking.without_unnamed_validator(_wanted(paths, task, model_flags, {})[0])
        if config.validation == "off":
            findings = checking.check_here(config)
        else:
            findings = Findings.of(asyncio.run(_in_a_run(config, None, None, shown=False, asks=False)))
        if findings.status != "completed":
            root = Path(config.work_dir)
            os.chdir(start)
            print_json(
                answer(event, formats.lines(findings, root), f"{root} {paths}", config.budget.repairs), indent=None
            )
    except (SkloError, OSError) as error:  # The agent can't mend the hook's own settings, so its user is told.
        say(message := printable(f"Sklo could not check the work: {error}"), to=sys.stderr)
        print_json({"systemMessage": message}, indent=None)


def mcp(run_file: RunFile = None, /, *, model_flags: ModelFlags | None = None, as_json: Json = False) -> None:
    """Serve checks, queries and runs in this folder to an MCP client, on standard input and output."""
    from sklo.integrations.mcp_server import server

    server(flags.resolve(run_file, model_flags, defaults=ANY_GOAL)).run()


def _wanted(
    paths: Sequence[Path], task: TaskFlags | None, model_flags: ModelFlags | None, more: settings.Layer
) -> tuple[RunConfig, Path | None]:
    """Files that are named get a validator only if the flags or their run file ask for one."""
    run_file, task = checking.run_file_among(paths), task or TaskFlags()
    files = paths[1:] if run_file else paths
    config = flags.resolve(run_file, model_flags, task.layer(), ONLY_CHECKS, more, defaults=ANY_GOAL)
    if files and not flags.given_settings(model_flags, task.layer()).keys() & {"roles", "validation"}:
        off = config.model_copy(update={"validation": "off"})
        config = checking.without_unnamed_validator(config) if run_file else off
    flagged = [] if run_file or not files else [Path(config.work_dir, one.path) for one in config.artifacts]
    return checking.of_files(
        config, [*files, *flagged]
    ), run_file / "run.toml" if run_file and run_file.is_dir() else run_file


async def _in_a_run(
    config: RunConfig, run_id: str | None, timeout: float | None, *, shown: bool, asks: bool = True
) -> "Report":
    from sklo.cli.following import Follower
    from sklo.cli.starting import start

    runs, reader = await start(config, run_id)
    return await Follower(runs, reader, "progress" if shown else "quiet").follow(timeout, exit_on_wait=not asks)
