"""A script that converts a document for each request on its input, and says so by a line on its output.

It writes JSON Lines. A line of text is its text followed by its place, and a sheet is its name and notes followed by
its rows. A lone string says why the document can't be read.
"""

import io
import json
import os
import re
import signal
import sys
from pathlib import Path

from activities.converters.conversion import cause, convert
from activities.converters.formats import format_of
from activities.converters.line import Unreadable
from activities.converters.stored import kept

MAX_CHARS = 200_000_000
_BREAKS = re.compile("[\0\r\n]")


def lines(data: bytes) -> bytes:
    printed, room = io.BytesIO(), MAX_CHARS
    for line in convert(data):
        if (room := room - len(line.text) - 1) < 0:
            raise Unreadable(f"has more than {MAX_CHARS:,} characters of text, the limit. Split it.")
        printed.write(_json([_BREAKS.sub(" ", line.text).rstrip(), *vars(line.place).values()]))
    return printed.getvalue()


def cells(data: bytes) -> bytes:
    from activities.converters import web, workbook

    sheets = web.sheets(data) if format_of(io.BytesIO(data)) == "web" else workbook.sheets(data)
    return b"".join(_json(entry) for name, notes, rows in sheets for entry in ({"name": name, "notes": notes}, *rows))


def markdown(data: bytes) -> bytes:
    from activities.converters.markdown import blocks

    return b"".join(_json([block]) for block in blocks(data))


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace") + b"\n"


def written(path: Path, task: str) -> bytes:
    try:
        data = path.read_bytes()
        if task == "lines":
            return kept(data, lambda: lines(data))
        return {"cells": cells, "markdown": markdown}[task](data)
    except Exception as error:
        return _json(cause(error))


if __name__ == "__main__":
    done = os.dup(1)
    os.dup2(2, 1)  # What a library prints must not pass for an answer.
    for request in map(json.loads, sys.stdin):
        signal.alarm(request["alarm"])  # In case the worker is killed meanwhile.
        os.environ["SKLO_HOME"] = request["home"]
        Path(request["output"]).write_bytes(written(Path(request["path"]), request["task"]))
        signal.alarm(0)
        os.write(done, b"\n")
