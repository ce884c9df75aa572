"""What a task's files must hold to count as right. No run ever sees it."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from sklo import jsontext
from sklo.config import Section, Text, WorkspacePath
from sklo.text import clip, decode

MAX_BYTES = 64_000_000

Read = Callable[[str], bytes | None]
"""A file's content by its path, or None if there is no such file."""
Texts = Annotated[tuple[Text, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Expectation(Section):
    """One [[oracle]] table. Texts are compared without regard to letter case and spacing."""

    path: WorkspacePath
    value: JsonValue = Field(None, alias="json")
    """An object needs the keys given here, and may have more."""
    any_order: bool = False
    contains: Texts = ()
    lacks: Texts = ()

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if self.value is None and not self.contains and not self.lacks:
            raise ValueError("needs json, contains or lacks")
        return self

    def problems(self, content: bytes | None) -> Iterator[str]:
        if content is None or (text := decode(content)) is None:
            yield "is missing" if content is None else "is not text"
            return
        yield from (f"doesn't contain {phrase!r}" for phrase in self.contains if not _holds(text, phrase))
        yield from (f"contains {phrase!r}" for phrase in self.lacks if _holds(text, phrase))
        if self.value is not None:
            try:
                yield from self._differences(self.value, jsontext.parse(text), "")
            except ValueError as error:
                yield f"is not JSON: {error}"

    def _differences(self, expected: JsonValue, found: JsonValue, pointer: str) -> Iterator[str]:
        match expected, found:
            case dict(), dict():
                for key, value in expected.items():
                    if key in found:
                        yield from self._differences(value, found[key], f"{pointer}/{key}")
                    else:
                        yield f"lacks {pointer}/{key}"
                return
            case list(), list():
                same = len(expected) == len(found) and self._same_items(expected, found)
            case str(), str():
                same = _plain(expected) == _plain(found)
            case _:
                same = expected == found and isinstance(expected, bool) == isinstance(found, bool)
        if not same:
            shown, wanted = (clip(jsontext.compact(value), 200) for value in (found, expected))
            yield f"has {shown}{pointer and f' at {pointer}'}, not {wanted}"

    def _same_items(self, expected: list[JsonValue], found: list[JsonValue]) -> bool:
        def fits(wanted: int, given: int) -> bool:
            return not any(self._differences(expected[wanted], found[given], ""))

        places = range(len(expected))
        if not self.any_order:
            return all(fits(place, place) for place in places)
        # One item may fit several expected objects, so an earlier pairing may have to give way.
        paired: dict[int, int] = {}

        def pair(wanted: int, tried: set[int]) -> bool:
            for given in sorted(places, key=paired.__contains__):
                if given not in tried and fits(wanted, given):
                    tried.add(given)
                    if given not in paired or pair(paired[given], tried):
                        paired[given] = wanted
                        return True
            return False

        return all(pair(wanted, set()) for wanted in places)


def judge(oracle: Iterable[Expectation], read: Read) -> list[str]:
    """All that is wrong with the files: nothing, if they are right."""
    found = (f"{expected.path} {problem}" for expected in oracle for problem in expected.problems(read(expected.path)))
    return list(dict.fromkeys(found))


def in_folder(root: Path) -> Read:
    """Reads a run's files. A link out of the folder is not the run's work."""

    def read(name: str) -> bytes | None:
        try:
            path = (root / name).resolve()
            usable = path.is_relative_to(root.resolve()) and path.is_file() and path.stat().st_size <= MAX_BYTES
            return path.read_bytes() if usable else None
        except (OSError, RuntimeError):
            return None

    return read


def _plain(text: str) -> str:
    return " ".join(text.split()).casefold()


def _holds(text: str, phrase: str) -> bool:
    """Whether the phrase is there, and not merely as a piece of a longer word or number."""
    phrase = _plain(phrase)
    before = r"(?<![^\W_])" if phrase[0].isalpha() else r"(?<!\d)(?<!\d\.)" if phrase[0].isdigit() else ""
    after = r"(?![^\W_])" if phrase[-1].isalpha() else r"(?!\.?\d)" if phrase[-1].isdigit() else ""
    return re.search(before + re.escape(phrase) + after, _plain(text)) is not None
