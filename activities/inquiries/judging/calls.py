"""The worker's calls with their results, on which its work rests as much as on any file."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from sklo import jsontext
from sklo.history.messages import Message

_CHARS_EACH = 4000
_OF_FILES = ("write_file", "edit_file", "list_files", "pwd")
"""What these did is seen in the files."""


class Call(NamedTuple):
    name: str
    arguments: str
    path: str
    result: str

    def __str__(self) -> str:
        return f"{self.name} {_ends(self.arguments)}\n-> {_ends(self.result)}"


def made(messages: Iterable[Message]) -> Iterator[Call]:
    asked: dict[str | None, Call] = {}
    for message in messages:
        for call in message.calls or ():
            asked[call.id] = Call(call.name, jsontext.compact(call.arguments), str(call.arguments.get("path", "")), "")
        if message.role == "tool" and message.call_id in asked:
            yield asked.pop(message.call_id)._replace(result=message.content)


def record(calls: Iterable[Call], shown: Collection[str], room: int) -> str:
    """As many of the latest as fit, without those that only read or wrote a file that is `shown` anyway."""
    told = (
        call for call in calls if call.name not in _OF_FILES and (call.name != "read_file" or call.path not in shown)
    )
    texts = list(dict.fromkeys(map(str, told)))
    kept: list[str] = []
    while texts and (room := room - len(texts[-1]) - 2) > 0:
        kept.insert(0, texts.pop())
    return "\n\n".join([f"({len(texts)} earlier calls don't fit here)", *kept] if texts and kept else kept)


def _ends(text: str) -> str:
    """A command's verdict comes last, so the middle is what goes."""
    half = _CHARS_EACH // 2
    return text if len(text) <= _CHARS_EACH else f"{text[:half]}\n[{len(text) - 2 * half:,} characters]\n{text[-half:]}"
