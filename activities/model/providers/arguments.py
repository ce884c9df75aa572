"""From what a model wrote as a call's arguments to what the tool gets. Nothing is guessed, and every change noted."""

from dataclasses import dataclass, field

from pydantic import JsonValue

from activities.model.providers.fields import Fields
from sklo import jsontext
from sklo.contracts.registry import Contract
from sklo.errors import RunError
from sklo.history.messages import ToolSpec
from sklo.record import JsonObject

_KINDS: dict[str, type | tuple[type, ...]] = {
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
}


@dataclass
class Arguments:
    value: JsonObject | None = None
    notes: list[str] = field(default_factory=list)
    problem: str | None = None


def read_arguments(raw: str, tool: ToolSpec | None) -> Arguments:
    arguments = _parse(raw)
    if tool and arguments.value is not None:
        arguments.value = _fit_object(arguments.value, Fields(tool.parameters), "", arguments.notes)
        arguments.problem = _violations(arguments.value, tool)
    return arguments


def _parse(raw: str) -> Arguments:
    if raw.strip() in ("", "null", '""'):
        return Arguments({}, ["took blank arguments as {}"])
    notes = []
    try:
        value = jsontext.parse(raw, lenient=True)
        if isinstance(value, str):
            value, notes = jsontext.parse(value, lenient=True), ["decoded arguments that were encoded twice"]
    except ValueError as error:
        if "Extra data" in str(error):
            return Arguments(problem="its arguments are more than one JSON value. Make one call for each.")
        return Arguments(problem=f"its arguments are cut off or not valid JSON ({error}). Send them again, whole.")
    if not isinstance(value, dict):
        return Arguments(problem="its arguments must be a JSON object.")
    return Arguments(value, notes)


def _types(schema: Fields) -> set[str]:
    named = schema.raw.get("type")
    own = {str(name) for name in (named if isinstance(named, list) else [named]) if name}
    return own.union(*map(_types, schema.each("anyOf")))


def _fit_object(value: JsonObject, schema: Fields, path: str, notes: list[str]) -> JsonObject:
    required, fitted = schema.raw.get("required"), {}
    for key, item in value.items():
        wanted = schema["properties"][key]
        optional = not isinstance(required, list) or key not in required
        if item is None and optional and _types(wanted) and "null" not in _types(wanted):
            notes.append(f"dropped {path}{key}, which was null")
        else:
            fitted[key] = _fit(item, wanted, path + key, notes)
    return fitted


def _fit(value: JsonValue, schema: Fields, path: str, notes: list[str]) -> JsonValue:
    types = _types(schema)
    if isinstance(value, str) and types and "string" not in types:
        try:
            parsed = jsontext.parse(value.lower() if len(value) < 7 else value)
        except ValueError:
            return value
        if any(isinstance(parsed, _KINDS[name]) for name in types & _KINDS.keys()):
            notes.append(f"converted {path} from a string")
            value = parsed
    elif value is not None and not isinstance(value, str) and types - {"null"} == {"string"}:
        is_content = isinstance(value, dict | list)
        if not is_content or path == "content":
            notes.append(f"serialised {path} as JSON text")
            return jsontext.pretty(value) + "\n" if is_content else jsontext.compact(value)
    if isinstance(value, float) and value.is_integer() and types == {"integer"}:
        return int(value)
    shape = next((option for option in schema.each("anyOf") if option["properties"] or option["items"]), schema)
    if isinstance(value, dict):
        return _fit_object(value, shape, f"{path}.", notes)
    if isinstance(value, list):
        return [_fit(item, shape["items"], f"{path}.{n}", notes) for n, item in enumerate(value)]
    return value


def _violations(value: JsonObject, tool: ToolSpec) -> str | None:
    schema = tool.remote_schema or {**tool.parameters, "additionalProperties": False}
    try:
        found = Contract(tool.name, {"": schema}).violations(value)
    except RunError:
        return None  # The schema uses something that only its own server can check.
    listed = "; ".join(f"{pointer} {message}".strip() for pointer, message in found[:10])
    return f"its arguments don't fit the tool: {listed}." if found else None
