"""Reads files for a guided turn: through `read_file`, page by page, so that the trace shows what was read."""

import re
from collections.abc import Sequence

from sklo.errors import RunError
from sklo.history.state import Conversation
from workflows import calls
from workflows.guidance.evidence import Evidence, Line
from workflows.runtime import Runtime

MAX_PAGES = 200
_PAGE_CHARS = (6000, 1200)
"""A page must be small enough to stand whole in history. The second size is for text that takes many bytes."""
_NUMBERED = re.compile(r"(\d+): (.*)")


async def read_files(run: Runtime, talk: Conversation, paths: Sequence[str]) -> Evidence:
    lines: list[Line] = []
    pages = 0
    for path in paths:
        position: tuple[int, int] | None = (1, 1)
        while position:
            if (pages := pages + 1) > MAX_PAGES:
                raise RunError(
                    "context_overflow",
                    f"Guidance reads at most {MAX_PAGES} pages of input (about 1 MB), and {path} goes past that. "
                    "Name fewer or smaller inputs, or use a model that can call tools.",
                )
            where = {} if position == (1, 1) else {"offset": position[0], "column": position[1]}
            for chars in _PAGE_CHARS:
                call = calls.runtime_call("read_file", path=path, **where)
                outcome = await calls.make(run, talk, call, output_chars=chars)
                if not outcome.output.sha256:
                    break
            rows = map(_NUMBERED.fullmatch, outcome.output.text.split("\n") if outcome.ok else [])
            lines += [Line(path, int(row[1]), row[2]) for row in rows if row]
            position = outcome.read_on
    return Evidence(tuple(lines))
