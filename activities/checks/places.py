"""On which line of a structured file the value at a pointer begins."""

import csv
import io
import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from sklo import jsontext
from sklo.contracts import formats

_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[][{}:,]|[^\s"\][{}:,]++')


class Places:
    """For JSON, JSON Lines and tables, in a text that is known to parse."""

    def __init__(self, form: formats.Format | None, text: str) -> None:
        self.form, self.text = form, text.removeprefix("\ufeff")

    def line_of(self, pointer: str) -> int | None:
        """Its own line, or else that of the nearest value around it."""
        while pointer and pointer not in self._lines:
            pointer = pointer.rpartition("/")[0]
        return self._lines.get(pointer)

    @cached_property
    def _lines(self) -> dict[str, int]:
        if self.form is formats.JSON:
            breaks = [found.start() for found in re.finditer("\n", self.text)]
            return {pointer: bisect_right(breaks, offset) + 1 for pointer, offset in _json_offsets(self.text)}
        if self.form is formats.JSONL:
            filled = (number for number, row in enumerate(self.text.split("\n"), 1) if row.strip())
            return {f"/{index}": number for index, number in enumerate(filled)}
        if self.form in (formats.CSV, formats.TSV):
            return {f"/{index}": number for index, number in enumerate(list(_row_lines(self.text))[1:])}
        return {}


def _json_offsets(text: str) -> Iterator[tuple[str, int]]:
    path: list[str | int] = []
    before = ""
    for found in _JSON_TOKEN.finditer(text):
        token, step = found[0], path[-1] if path else None
        if token in ("]", "}"):
            path.pop()
        elif token == "," and isinstance(step, int):
            path[-1] = step + 1
        elif isinstance(step, str) and before in ("{", ","):
            path[-1] = json.loads(token)
        elif token not in (",", ":"):
            yield jsontext.pointer(path), found.start()
            if token in ("[", "{"):
                path.append(0 if token == "[" else "")
        before = token


def _row_lines(text: str) -> Iterator[int]:
    first = text.lstrip().partition("\n")[0]
    reader, begins = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t", key=first.count)), 1
    with suppress(csv.Error):
        for cells in reader:
            if any(map(str.strip, cells)):
                yield begins
            begins = reader.line_num + 1
