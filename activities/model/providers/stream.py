"""From the bytes of a response, however they are split, to events: SSE, NDJSON or one whole JSON body."""

import json
import re
from collections.abc import Collection

from pydantic import JsonValue

from activities.model.providers.dialect import Dialect
from activities.model.providers.draft import Draft
from activities.model.providers.fields import Fields

_LINE_END = re.compile(rb"\r\n|\r|\n")
_KEEP_ALIVE = re.compile(r"\s*(?:ping|keep-?alive)?\s*", re.IGNORECASE)
_MOST_DATA_LINES = 1000


class StreamReader:
    def __init__(self, dialect: Dialect, offered: Collection[str] = ()) -> None:
        self.draft = Draft(offered)
        self.received = bytearray()
        self.events = 0
        self.damaged = False
        """Whether an event before the end couldn't be read, so that part of the reply may be lost."""
        self._dialect = dialect
        self._line: list[bytes] = []
        self._data: list[str] = []
        self._event_name = ""
        self._after_cr = False
        self._whole_body: bool | None = None

    def feed(self, chunk: bytes) -> None:
        if not chunk:
            return
        self.received += chunk
        after_cr, self._after_cr = self._after_cr, chunk.endswith(b"\r")
        *ended, rest = _LINE_END.split(chunk.removeprefix(b"\n") if after_cr else chunk)
        for piece in ended:
            self._read_line(b"".join([*self._line, piece]))
            self._line = []
        self._line.append(rest)

    def close(self) -> None:
        self._read_line(b"".join(self._line))
        self._read_line(b"")
        if self._whole_body:
            self.damaged = not self._read_json(self.received.decode("utf-8-sig", "replace"))

    def _read_line(self, raw: bytes) -> None:
        line = raw.decode(errors="replace").removeprefix("\ufeff")
        if self._whole_body:
            return
        if line.lstrip().startswith("{"):
            read = self._read_json(line)
            if self._whole_body is None:
                self._whole_body = not read  # A first line that isn't whole begins an indented body.
            self.damaged |= not (read or self.draft.ended)
            return
        name, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if not line.strip():
            self.damaged |= bool(self._data) and not self.draft.ended
            self._data, self._event_name = [], ""
        elif name == "event":
            self._event_name = value.strip()
        elif name == "error" or (name == "data" and self._event_name == "error"):
            self.draft.error = value or "error"
        elif name == "data" and value.strip() == "[DONE]":
            self.draft.ended = True
        elif name == "data" and not _KEEP_ALIVE.fullmatch(value) and len(self._data) < _MOST_DATA_LINES:
            self._whole_body = False
            self._data.append(value)
            if self._read_json("\n".join(self._data)):
                self._data = []

    def _read_json(self, text: str) -> bool:
        try:
            value: JsonValue = json.loads(text, strict=False)
            event = Fields(value)
            self.events += event.fragment("type") != "ping"
            if _is_error(event):
                self.draft.error = value
            else:
                self._dialect.read(event, self.draft)
        except (ValueError, RecursionError):
            return False
        return True


def _is_error(event: Fields) -> bool:
    flat = (event.fragment("message") or event.fragment("detail")) and "choices" not in event.raw
    return bool(event.raw.get("error") or flat) or "error" in (event.fragment("object"), event.fragment("type"))
