"""The keywords of JSON Schema that jsonschema would judge by Python's numbers and patterns, or too slowly."""

import re
from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import cache, lru_cache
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
_ATOM = r"[\w!#$%&'*+/=?^`{|}~\x80-\U0010ffff-]++"
_LABEL = r"(?!-)[\w\x80-\U0010ffff-]{1,63}+(?<!-)"
_MAILBOX = re.compile(
    rf'(?:{_ATOM}(?:\.{_ATOM})*|"(?:[^"\\\r\n]|\\.)*")@(?:{_LABEL}(?:\.{_LABEL})*|\[(?:IPv6:(?P<ipv6>.+)|(?P<ipv4>.+))])',
    re.A,
)


@lru_cache(maxsize=512)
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


def _unique_items(_validator: Validator, unique: bool, value: object, _schema: object) -> Iterator[ValidationError]:
    seen: dict[Hashable, int] = {}
    for index, item in enumerate(value if unique and isinstance(value, list) else ()):
        if (first := seen.setdefault(_identity(item), index)) != index:
            yield ValidationError(f"{value!r} has non-unique elements: items {first} and {index} are the same")
            return


def _identity(value: object) -> Hashable:
    """Equal for what JSON Schema calls equal: 1 and 1.0, but not 1 and true."""
    match value:
        case dict():
            return frozenset((key, _identity(item)) for key, item in value.items())
        case list():
            return tuple(map(_identity, value))
        case bool():
            return bool, value
    return value


def _matching(pattern: str, value: dict[str, object]) -> list[str]:
    try:
        return [name for name in value if _compiled(pattern).search(name, timeout=_PATTERN_SECONDS, concurrent=True)]
    except (TimeoutError, MemoryError):
        raise re.error(f"the pattern {pattern!r} took more than {_PATTERN_SECONDS} s on a field's name") from None


def _described(value: dict[str, object], schema: dict[str, Any]) -> set[str]:
    by_pattern = {name for pattern in schema.get("patternProperties", ()) for name in _matching(pattern, value)}
    return by_pattern.union(name for name in value if name in schema.get("properties", ()))


def _pattern_properties(validator: Any, patterns: Any, value: object, _schema: object) -> Iterator[ValidationError]:
    if isinstance(value, dict):
        for pattern, part in patterns.items():
            for name in _matching(pattern, value):
                yield from validator.descend(value[name], part, path=name, schema_path=pattern)


def _additional_properties(validator: Any, rest: Any, value: object, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, dict):
        yield from _others(validator, rest, value, _described(value, schema), "Additional")


def _unevaluated_properties(validator: Any, rest: Any, value: object, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, dict):
        beside = {key: part for key, part in schema.items() if key != "unevaluatedProperties"}
        yield from _others(validator, rest, value, _evaluated(validator, value, beside), "Unevaluated")


def _others(
    validator: Any, rest: Any, value: dict[str, object], known: set[str], kind: str
) -> Iterator[ValidationError]:
    others = [name for name in value if name not in known]
    if others and rest is False:
        names, verb = ", ".join(map(repr, sorted(others))), "was" if len(others) == 1 else "were"
        yield ValidationError(f"{kind} properties are not allowed ({names} {verb} unexpected)")
    elif isinstance(rest, dict):
        for name in others:
            yield from validator.descend(value[name], rest, path=name)


def _evaluated(validator: Any, value: dict[str, object], schema: Any) -> set[str]:
    """The fields that the schema speaks of, itself or through those of its parts that apply."""
    if not isinstance(schema, dict):
        return set()
    if "additionalProperties" in schema or "unevaluatedProperties" in schema:
        return set(value)

    def holds(part: object) -> bool:
        return next(validator.descend(value, part), None) is None

    names = _described(value, schema)
    for reference in filter(None, map(schema.get, ("$ref", "$dynamicRef", "$recursiveRef"))):
        target = validator._resolver.lookup(reference)
        names |= _evaluated(validator.evolve(schema=target.contents, _resolver=target.resolver), value, target.contents)
    parts = [*schema.get("allOf", ()), *filter(holds, (*schema.get("anyOf", ()), *schema.get("oneOf", ())))]
    parts += [part for name, part in schema.get("dependentSchemas", {}).items() if name in value]
    if "if" in schema:
        parts += [schema["if"], schema.get("then")] if holds(schema["if"]) else [schema.get("else")]
    return names.union(*(_evaluated(validator, value, part) for part in parts))


_KEYWORDS = {
    "pattern": _pattern,
    "multipleOf": _multiple_of,
    "uniqueItems": _unique_items,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "unevaluatedProperties": _unevaluated_properties,
}


@cache
def exact(draft: type[Validator]) -> type[Validator]:
    """A draft's validator with these keywords, which it keeps where a reference leads to another document."""
    keywords = {name: check for name, check in _KEYWORDS.items() if name in draft.VALIDATORS}
    extended: Any = extend(draft, keywords)  # type: ignore[no-untyped-call]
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

    def is_mailbox(value: object) -> bool:
        if not isinstance(value, str):
            return True
        found = _MAILBOX.fullmatch(value) if len(value) <= 254 else None
        return found is not None and all(checker.conforms(part, kind) for kind, part in found.groupdict().items())

    checker.checks("idn-email")(is_mailbox)
    checker.checks("email")(lambda value: is_mailbox(value) and (not isinstance(value, str) or value.isascii()))
    if only:
        checker.checkers = {only: checker.checkers[only]}
    return checker


FORMATS = _formats()
SCHEMA_FORMATS = _formats(only="regex")
"""For checking a schema itself. References such as `#/$defs/Page[User]` are common, and no valid URIs."""
