"""Strict JSON, and JSON found amid a model's prose."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NoReturn

from pydantic import JsonValue
from pydantic_core import PydanticSerializationError, to_json

from sklo.record import JsonObject
from sklo.text import well_formed

MAX_DEPTH = 100
_OBJECT_START = re.compile(r'\{\s*["}]')
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[]}}])", re.DOTALL)
_MOST_STARTS = 200
_DECIMAL = re.compile(r"\+?(-?)0*(\d*)\.?(\d*)(.*)")
_keeping_digits = ContextVar("keeping digits", default=False)


class _Digits(float):
    literal: str


@contextmanager
def digits_kept() -> Iterator[None]:
    """A decimal that is read in this block, from any format, remembers its digits for `exact`."""
    token = _keeping_digits.set(True)
    try:
        yield
    finally:
        _keeping_digits.reset(token)


def decimal(literal: str) -> float:
    if not _keeping_digits.get():
        return float(literal)
    number = _Digits(literal)
    number.literal = literal.replace("_", "")
    return number


def exact(value: JsonValue) -> str:
    """Like `compact`, with each decimal in the digits that it was read with."""
    match value:
        case _Digits() if parts := _DECIMAL.fullmatch(value.literal):
            sign, whole, fraction, exponent = parts.groups()
            return f"{sign}{whole or 0}{'.' if fraction else ''}{fraction}{exponent}"
        case list():
            return f"[{','.join(map(exact, value))}]"
        case dict():
            return "{" + ",".join(f"{compact(key)}:{exact(item)}" for key, item in value.items()) + "}"
    return compact(value)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _finite(literal: str) -> float:
    if math.isinf(number := decimal(literal)):
        raise ValueError(f"{literal} is too large a number")
    return number


def _unique(pairs: list[tuple[str, JsonValue]]) -> JsonObject:
    found: JsonObject = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} appears twice in one object")
        found[key] = value
    return found


_STRICT = json.JSONDecoder(parse_constant=_refuse_constant, parse_float=_finite, object_pairs_hook=_unique)
_LENIENT = json.JSONDecoder(parse_constant=_refuse_constant, parse_float=_finite, strict=False)


def _tidy(value: JsonValue, depth: int = 0) -> JsonValue:
    if depth > MAX_DEPTH:
        raise RecursionError
    match value:
        case str():
            return well_formed(value)
        case list():
            return [_tidy(item, depth + 1) for item in value]
        case dict():
            return {well_formed(key): _tidy(item, depth + 1) for key, item in value.items()}
    return value


def parse(text: str, *, lenient: bool = False) -> JsonValue:
    """One JSON value, or ValueError. Only `lenient` allows repeated keys and raw line breaks in strings."""
    try:
        return _tidy((_LENIENT if lenient else _STRICT).decode(text))
    except RecursionError:
        raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep") from None


def parse_prefix(text: str, start: int) -> tuple[JsonValue, int]:
    """The JSON value that begins at `start`, and where it ends."""
    try:
        value, end = _LENIENT.raw_decode(text, start)
        return _tidy(value), end
    except RecursionError:
        raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep") from None


def objects_in(text: str) -> list[JsonObject]:
    """Every outermost JSON object in a text."""
    return [value for value, _, _ in located_objects(text)]


def located_objects(text: str) -> list[tuple[JsonObject, int, int]]:
    """Every outermost JSON object in a text, with where it starts and ends."""
    found: list[tuple[JsonObject, int, int]] = []
    position = 0
    for _ in range(_MOST_STARTS):
        if not (start := _OBJECT_START.search(text, position)):
            break
        try:
            value, position = parse_prefix(text, start.start())
        except ValueError as error:
            # What lies inside a broken object is not a reply of its own.
            position = max(start.end(), getattr(error, "pos", 0))
        else:
            if isinstance(value, dict):
                found.append((value, start.start(), position))
    return found


def without_comments(text: str) -> str:
    """The JSON in a file that an editor allowed comments and trailing commas in. Positions stay as they are."""

    def blank(match: re.Match[str]) -> str:
        return match[0] if match[0].startswith('"') else re.sub(".", " ", match[0])

    return _TRAILING_COMMA.sub(blank, _COMMENT.sub(blank, text))


def compact(value: object) -> str:
    """Each round encodes the whole transcript, and pydantic does that several times as fast as `json`."""
    try:
        return to_json(value).decode()
    except PydanticSerializationError:  # A lone surrogate, which only `json` lets through.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def pretty(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def pointer(path: Iterable[str | int]) -> str:
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)
