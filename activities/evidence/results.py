"""What the results of the worker's calls bear out. What it wrote itself is no evidence when it comes back."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from activities.evidence.literals import Passage
from activities.evidence.wanted import Wanted, held
from sklo import jsontext
from sklo.history.messages import Message

_COMPUTING = ("run_command", "query_files")
_SHOWING = ("read_file", "search_files", "find_passages")
_PLACE = re.compile(r"^(?:\S+?:)?\d+[:-] ?", re.M)
_SHELL_WORD = re.compile(r"[^\s'\"<>|;&()=,]+")


def in_results(
    wanted: set[Wanted], messages: Iterable[Message], own: Collection[str], is_copy: Callable[[str], bool]
) -> Iterator[Wanted]:
    """Once the model has written a value, only a command or a query can prove it, without being given it."""
    said: list[Passage] = []
    own_lines: set[str] = set()
    calls: dict[str | None, tuple[str, Passage]] = {}
    for message in messages:
        for call in message.calls or ():
            text = "\n".join(v if isinstance(v, str) else jsontext.compact(v) for v in call.arguments.values())
            said.append(Passage(text))
            if (path := str(call.arguments.get("path", ""))) in own:
                own_lines.update(line for line in map(str.strip, text.splitlines()) if " " in line)
            elif not (path and is_copy(path)):
                calls[call.id] = call.name, said[-1]
        if message.role == "tool" and message.call_id in calls:
            name, given = calls[message.call_id]
            words = _SHELL_WORD.findall(given.text) if name in _COMPUTING else []
            if any("." in word and is_copy(word) for word in words):
                continue
            lines = (_PLACE.sub("", line) if name in _SHOWING else line for line in message.content.splitlines())
            shown = Passage("\n".join(line for line in lines if _PLACE.sub("", line).strip() not in own_lines))
            found = set(held(wanted, shown))
            is_fresh = words and not any(_may_name(word, path) for word in words for path in own)
            for arguments in [given] if is_fresh else said:
                found -= set(held(found, arguments, only_copies=True))
            wanted = wanted - found
            yield from found


def _may_name(word: str, path: str) -> bool:
    """Whether a word of a command may stand for a file, by its name, a pattern or its folder."""
    file, word = PurePosixPath(path), word.removeprefix("./").rstrip("/") or "."
    is_pattern = word != "*" and fnmatchcase(file.name, PurePosixPath(word).name)
    return is_pattern or word in map(str, file.parents) or word in ("-r", "-R")
