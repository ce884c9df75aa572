"""What a schema with no references says about the shape of a value, before any value is held to it."""

from collections.abc import Iterator
from typing import Any

from pydantic import JsonValue

from sklo.record import JsonObject

_TYPES = {type(None): "null", bool: "boolean", int: "number", float: "number", str: "string", list: "array"}
_NUMERIC = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_ANNOTATIONS = ("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly")
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")


def branches(schema: Any) -> Iterator[dict[str, Any]]:
    """The schema, and each one within it that may apply to the same value."""
    if isinstance(schema, dict):
        yield schema
        alternatives = [branch for key in ("allOf", "anyOf", "oneOf") for branch in schema.get(key, ())]
        for branch in (*alternatives, schema.get("then"), schema.get("else")):
            yield from branches(branch)


def type_of(value: JsonValue) -> str:
    return _TYPES.get(type(value), "object")


def types(schema: JsonValue) -> set[str]:
    """The types that the schema speaks of, with integers among the numbers."""
    found: set[str] = set()
    for branch in branches(schema):
        found.update(_listed(branch.get("type", [])))
        found.update(map(type_of, choices(branch)))
        if "type" not in branch and any(key in branch for key in _NUMERIC):
            found.add("number")
    return {"number" if name == "integer" else name for name in found}


def choices(schema: dict[str, Any]) -> list[JsonValue]:
    return [schema["const"]] if "const" in schema else _listed(schema.get("enum", []))


def admits(schema: Any, value: JsonValue) -> bool:
    """False only where the schema rules out every value of this type."""
    if not isinstance(schema, dict):
        return bool(schema)
    if "type" in schema and type_of(value) not in types({"type": schema["type"]}):
        return False
    return all(admits(part, value) for part in schema.get("allOf", ())) and all(
        any(admits(branch, value) for branch in schema[key]) for key in ("anyOf", "oneOf") if key in schema
    )


def both(target: JsonObject, beside: JsonObject) -> JsonObject:
    """One schema that asks for all that two do, as flat as it can be: model servers know little of `allOf`."""
    merged: dict[str, Any] = dict(target)
    apart: dict[str, Any] = {}
    for key, mine in dict[str, Any](beside).items():
        theirs = merged.get(key, mine)
        if theirs == mine or key in _ANNOTATIONS:
            merged[key] = mine
        elif key in ("required", "allOf"):
            merged[key] = [*theirs, *(item for item in mine if item not in theirs)]
        elif key == "properties":
            merged[key] = theirs | {name: _part(theirs.get(name, True), part) for name, part in mine.items()}
        elif key in ("items", "additionalProperties") and not isinstance(mine, list) and not isinstance(theirs, list):
            merged[key] = _part(theirs, mine)
        elif key in _LOWER_BOUNDS + _UPPER_BOUNDS:
            merged[key] = max(theirs, mine) if key in _LOWER_BOUNDS else min(theirs, mine)
        elif key in ("enum", "type") and (shared := _shared(key, theirs, mine)):
            merged[key] = shared[0] if key == "type" and len(shared) == 1 else shared
        else:
            apart[key] = mine
    for side in (target, beside):
        if side.get("additionalProperties") is False and "patternProperties" not in side and "properties" in merged:
            merged["properties"] = {
                name: merged["properties"][name] for name in dict[str, Any](side).get("properties", ())
            }
    if apart:
        merged["allOf"] = [*merged.get("allOf", ()), apart]
    return merged


def _part(one: JsonValue, other: JsonValue) -> JsonValue:
    if isinstance(one, dict) and isinstance(other, dict):
        return both(one, other)
    if one is False or other is False:
        return False
    return other if one is True else one


def _shared(key: str, one: Any, other: Any) -> list[Any]:
    sides = [_listed(side) for side in (one, other)]
    wide = [[*side, "integer"] if key == "type" and "number" in side else side for side in sides]
    return [item for item in sides[0] if item in wide[1]] or [item for item in sides[1] if item in wide[0]]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def all_choices(node: JsonValue) -> Iterator[JsonValue]:
    """The values that an `enum` or a `const` names anywhere in it."""
    if isinstance(node, dict):
        yield from choices(node)
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from all_choices(child)
