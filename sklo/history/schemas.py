"""The parts of reply schemas, and those of the planner and the validator."""

from collections.abc import Sequence

from sklo.jsontext import compact

STRING = {"type": "string"}


def object_of(*optional: str, **properties: object) -> dict[str, object]:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def array_of(items: object, **bounds: int) -> dict[str, object]:
    return {"type": "array", "items": items, **bounds}


def any_of(forms: Sequence[object]) -> object:
    """Of objects. Some servers want that said at the root."""
    return forms[0] if len(forms) == 1 else {"type": "object", "anyOf": list(forms)}


def one_of(values: Sequence[str]) -> dict[str, object]:
    return {"type": "string", "enum": list(values)}


PLAN = compact(
    object_of(
        "inputs",
        "artifacts",
        "signals",
        steps=array_of(STRING, minItems=1),
        inputs=array_of(STRING),
        artifacts=array_of(object_of("contract", path=STRING, contract=STRING)),
        signals=array_of(STRING),
    )
)
VERDICT = compact(
    object_of(
        issues=array_of(object_of(artifact=STRING, problem=STRING, fix=STRING)),
        verdict=one_of(["pass", "fail"]),
    )
)
