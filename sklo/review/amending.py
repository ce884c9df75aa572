"""Puts people's answers into an artifact's content."""

from collections.abc import Iterable
from contextlib import suppress

from jsonpointer import JsonPointer, JsonPointerException
from pydantic import JsonValue

from sklo import jsontext
from sklo.contracts import formats
from sklo.contracts.wanted import Wanted
from sklo.history.review import Reviewed


def is_structured(path: str, schema: JsonValue) -> bool:
    return formats.format_of(path, schema is not None) is not None


def amended(path: str, content: str, schema: JsonValue, answers: Iterable[Reviewed]) -> str:
    """The content itself if it has all the answers already. Raises ValueError if it doesn't parse."""
    own = [answer for answer in answers if answer.artifact == path and not answer.sha256]
    if not is_structured(path, schema):
        for answer in own:
            content = _with_statement(content, answer) if answer.line else f"{answer.value}\n"
        return content
    with jsontext.digits_kept():
        value, before = formats.parse(path, content, schema), formats.parse(path, content, schema)
    for answer in own:
        with suppress(JsonPointerException, LookupError, TypeError):  # A repair has taken its place away.
            value = put(value, place_of(answer, value), answer.value, schema)
    return content if jsontext.compact(value) == jsontext.compact(before) else formats.render(path, value, schema)


def put(whole: JsonValue, pointer: str, value: JsonValue, schema: JsonValue) -> JsonValue:
    """Null takes a field out where the contract lets it be absent but not null."""
    if not pointer:
        return value
    parent, step = JsonPointer(pointer).to_last(whole)
    wanted = Wanted(schema or {}).at(pointer)
    if value is None and isinstance(parent, dict) and wanted.may_lack and not Wanted(wanted.schema).allows(None):
        parent.pop(step, None)
    else:
        parent[step] = value
    return whole


def row_of(whole: JsonValue, pointer: str) -> JsonValue:
    """The entry of a list that a value is part of, if any."""
    found = _in_a_list(whole, pointer)
    return found[0][found[1]] if found and found[1] < len(found[0]) else None


def place_of(answer: Reviewed, whole: JsonValue) -> str:
    """Its pointer, in the entry that is most like the one that the person saw."""
    if not (isinstance(seen := answer.row, dict) and (found := _in_a_list(whole, answer.pointer or ""))):
        return answer.pointer or ""
    entries, index, depth = found

    def likeness(at: int) -> tuple[int, bool]:
        entry = entries[at]
        return sum(entry.get(name) == item for name, item in seen.items()) if isinstance(
            entry, dict
        ) else 0, at == index

    steps = JsonPointer(answer.pointer or "").parts
    return jsontext.pointer(
        [*steps[:depth], max(range(len(entries)), key=likeness, default=index), *steps[depth + 1 :]]
    )


def _in_a_list(whole: JsonValue, pointer: str) -> tuple[list[JsonValue], int, int] | None:
    """The outermost list on the way to a value, the index into it, and how deep that is."""
    for depth, step in enumerate(JsonPointer(pointer).parts):
        if isinstance(whole, list):
            return (whole, int(step), depth) if step.isdecimal() else None
        whole = whole.get(step) if isinstance(whole, dict) else None
    return None


def _with_statement(content: str, answer: Reviewed) -> str:
    old, new = str(answer.replaces), str(answer.value or "")
    if old not in content or (old in new and new in content):
        return content
    before, _, after = content.partition(old)
    start, (rest, _, below) = before.rpartition("\n")[2], after.partition("\n")
    if not new and not any(map(str.isalpha, start + rest)):  # Only a list's mark would be left of the line.
        return before.removesuffix(start) + below
    return before + new + after
