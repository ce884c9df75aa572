"""Looks for the files that a plan or a goal names."""

import asyncio
import re
import stat
from itertools import islice
from pathlib import PurePosixPath

from activities.evidence.citations import FILE_ENDINGS
from activities.runtime.host import Host, Run
from sklo.config import RunConfig, workspace_path
from sklo.config.credentials import Credentials
from sklo.config.inputs import MAX_INPUTS, find_inputs
from sklo.errors import RunError
from sklo.history.setup import Survey, SurveyRequest

_NAME = re.compile(r"""[`"']([^`"'\n]{1,200}\.[A-Za-z]\w{0,5})[`"']|(?<![\w@:/.-])([\w*][\w./*-]{0,300})""")
_WRITABLE = FILE_ENDINGS - {"gz", "js", "pdf", "docx", "xlsx", "xls", "ods"} | {"sh"}
_MOST_NAMES = 100


async def survey(host: Host, request: SurveyRequest) -> Survey:
    return await asyncio.to_thread(_survey, host.run(request.setup), request)


def _survey(run: Run, request: SurveyRequest) -> Survey:
    config = run.setup.config
    if request.listing:
        files = (name for name, status in run.workspace.walk() if stat.S_ISREG(status.st_mode))
        return Survey(files=tuple(islice(files, request.listing)))
    found = {pattern: _matches(config, pattern) for pattern in request.patterns or named_in(config.goal)}
    absent = [name for name, files in found.items() if not files and not (run.workspace.root / name).exists()]
    return Survey(
        files=tuple(dict.fromkeys(name for files in found.values() for name in files))[:MAX_INPUTS],
        absent=tuple(
            name for name in absent if "*" not in name and PurePosixPath(name).suffix[1:].lower() in _WRITABLE
        ),
    )


def named_in(goal: str) -> list[str]:
    """Whatever in a text has the form of a path inside work_dir."""
    names = []
    for quoted, bare in _NAME.findall(goal):
        try:
            if re.search(r"[./]|\w_\w", name := (quoted or bare).rstrip(".")):
                names.append(workspace_path(name))
        except ValueError:
            continue
    return list(dict.fromkeys(names))[:_MOST_NAMES]


def _matches(config: RunConfig, pattern: str) -> list[str]:
    """In the way that `inputs` would."""
    try:
        mask = Credentials.of(config).mask
        return [name for name in find_inputs(config.model_copy(update={"inputs": (pattern,)})) if mask(name) == name]
    except RunError as error:
        if error.code != "invalid_config":
            raise
        return []
