"""A reply schema in the subset that Anthropic's structured output takes. The reply is checked in full later."""

from contextlib import suppress

from pydantic import JsonValue

from activities.model.providers.fields import Fields
from sklo.jsontext import compact
from sklo.record import JsonObject

_KEPT = ("type", "enum", "const", "required", "title", "description", "$ref")
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid")


class _Open(Exception):
    """A value whose keys or type are free, which the subset can't say."""


def closed_schema(schema: JsonValue) -> JsonValue:
    """None if the reply has to hold a value that the subset can't describe."""
    with suppress(_Open):
        return _closed(Fields(schema))
    return None


def _closed(schema: Fields) -> JsonObject:
    closed: JsonObject = {}
    told: JsonObject = {}
    for key, value in schema.raw.items():
        if key in _KEPT or (key == "format" and value in _FORMATS) or (key == "minItems" and value in (0, 1)):
            closed[key] = value
        elif key in ("anyOf", "oneOf", "allOf"):
            closed["allOf" if key == "allOf" else "anyOf"] = [_closed(option) for option in schema.each(key)]
        elif key == "$defs":
            closed[key] = {name: _closed(schema[key][name]) for name in schema[key].raw}
        elif key == "items":
            closed[key] = _closed(schema[key])
        elif key not in ("properties", "additionalProperties") and not key.startswith("$"):
            told[key] = value
    types = named if isinstance(named := schema.raw.get("type"), list) else [named]
    if "object" in types or "properties" in schema.raw:
        closed |= {"type": named or "object", "properties": _properties(schema), "additionalProperties": False}
    if not closed.keys() & {"type", "enum", "const", "anyOf", "allOf", "$ref"}:
        raise _Open
    if told:
        closed["description"] = f"{schema.text('description')} {compact(told)}".strip()
    return closed


def _properties(schema: Fields) -> JsonObject:
    """An optional property that is open is left out."""
    required = names if isinstance(names := schema.raw.get("required"), list) else []
    properties: JsonObject = {}
    for name in schema["properties"].raw:
        with suppress(_Open):
            properties[name] = _closed(schema["properties"][name])
    is_map = not properties and schema.raw.get("additionalProperties", "properties" not in schema.raw) is not False
    if is_map or any(str(name) not in properties for name in required):
        raise _Open
    return properties
