"""The keywords of JSON Schema on which Python's own numbers and regular expressions would judge wrongly."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import Any, cast
from urllib.parse import quote

import attrs
import regex
from jsonschema import Draft202012Validator, FormatChecker, ValidationError
from jsonschema.protocols import Validator
from jsonschema.validators import extend

_PATTERN_SECONDS = 2
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^]\\])*]|\$", re.DOTALL)
_ASCII = {r"\d": "0-9", r"\w": "A-Za-z0-9_"}


def _compiled(pattern: str) -> "regex.Pattern[str]":
    """A pattern as ECMAScript reads it: `$` is the very end, and digits and word characters are ASCII."""

    def token(match: re.Match[str]) -> str:
        if match[0].startswith("["):
            return re.sub(r"\\.", lambda escape: _ASCII.get(escape[0], escape[0]), match[0])
        if ranges := _ASCII.get(match[0].lower()):
            return f"[{'^' * match[0].isupper()}{ranges}]"
        return r"\Z" if match[0] == "$" else match[0]

    return regex.compile(_TOKEN.sub(token, pattern))


def _pattern(_validator: Validator, pattern: str, value: object, _schema: object) -> Iterator[ValidationError]:
    try:
        if isinstance(value, str) and not _compiled(pattern).search(value, timeout=_PATTERN_SECONDS, concurrent=True):
            yield ValidationError(f"{value!r} does not match {pattern!r}")
    except (TimeoutError, MemoryError):
        yield ValidationError(f"{value!r} was not found to match {pattern!r} in {_PATTERN_SECONDS} s")


def _multiple_of(validator: Validator, step: float, value: Any, _schema: object) -> Iterator[ValidationError]:
    """In decimal, as the numbers were written: 19.99 is a multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


@cache
def exact(draft: type[Validator]) -> type[Validator]:
    """A draft's validator with these keywords, which it keeps where a reference leads to another document."""
    extended: Any = extend(draft, {"pattern": _pattern, "multipleOf": _multiple_of})  # type: ignore[no-untyped-call]
    evolve = extended.evolve

    def evolve_exactly(self: Validator, **changes: Any) -> Validator:
        evolved: Any = evolve(self, **changes)
        if not isinstance(evolved, extended):
            fields = [field for field in attrs.fields(extended) if field.init]
            other: Any = type(evolved)
            evolved = exact(other)(**{field.alias: getattr(evolved, field.name) for field in fields})
        return cast(Validator, evolved)

    extended.evolve = evolve_exactly
    return cast(type[Validator], extended)


def _formats(*, only: str | None = None) -> FormatChecker:
    """Every format that jsonschema knows, whatever the draft, and the IRI formats by way of URIs."""
    checker = FormatChecker(())
    checker.checkers = dict(Draft202012Validator.FORMAT_CHECKER.checkers)
    checker.checks("regex", regex.error)(lambda value: not isinstance(value, str) or bool(_compiled(value)))
    for name in ("iri", "iri-reference"):

        def as_uri(value: object, uri_format: str = name.replace("iri", "uri")) -> bool:
            encoded = re.sub(r"[^\x00-\x9f]", lambda m: quote(m[0]), value) if isinstance(value, str) else value
            return checker.conforms(encoded, uri_format)

        checker.checks(name)(as_uri)
    if only:
        checker.checkers = {only: checker.checkers[only]}
    return checker


FORMATS = _formats()
SCHEMA_FORMATS = _formats(only="regex")
"""For checking a schema itself. References such as `#/$defs/Page[User]` are common, and no valid URIs."""
