"""Writing to a terminal or a pipe. Whatever passes through here is text, never a control sequence."""

import json
import os
import re
import sys
from collections.abc import Sequence
from typing import Annotated, Literal, TextIO

from cyclopts import Parameter

from sklo.text import printable

Json = Annotated[bool, Parameter(name="--json", help="Print JSON alone on standard output.")]
Run = Annotated[str, Parameter(help="A run's id, a unique prefix of it, or `last`.")]
Tone = Literal["plain", "dim", "bold", "good", "bad", "warn"]

_CODES: dict[Tone, str] = {"dim": "2", "bold": "1", "good": "32", "bad": "31", "warn": "33"}
_RAW_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def say(text: str = "", tone: Tone = "plain", to: TextIO | None = None) -> None:
    stream = to or sys.stdout
    encoding = stream.encoding or "utf-8"
    text = printable(text).encode(encoding, "backslashreplace").decode(encoding)
    if tone in _CODES and stream.isatty() and not os.environ.get("NO_COLOR"):
        text = f"\x1b[{_CODES[tone]}m{text}\x1b[0m"
    print(text, file=stream, flush=True)


def warn(text: str) -> None:
    say(f"warning: {text}", "warn", sys.stderr)


def print_json(value: object, *, indent: int | None = 2) -> None:
    is_utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    text = json.dumps(value, ensure_ascii=not is_utf8, indent=indent)
    print(_RAW_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text), flush=True)


def table(header: Sequence[str], rows: Sequence[Sequence[object]], *, text_columns: int = 1) -> None:
    """Aligned columns: the first `text_columns` to the left and the figures after them to the right."""
    cells = [[printable(figure(cell)).replace("\n", " ") for cell in row] for row in [header, *rows]]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header))]
    lines = [
        "  ".join(
            c.ljust(w) if n < text_columns else c.rjust(w) for n, (c, w) in enumerate(zip(row, widths, strict=True))
        )
        for row in cells
    ]
    say(lines[0].rstrip(), "dim")
    if rows:
        say("\n".join(line.rstrip() for line in lines[1:]))


def figure(value: object) -> str:
    match value:
        case None:
            return "-"
        case float():
            return f"{value:,.2f}" if abs(value) < 100 else f"{value:,.0f}"
        case int():
            return f"{value:,}"
    return str(value)


def duration(seconds: float) -> str:
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if seconds >= size * 2:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.1f} s"


def indented(text: str, by: int = 4) -> str:
    return "\n".join(" " * by + line for line in text.rstrip("\n").split("\n"))
