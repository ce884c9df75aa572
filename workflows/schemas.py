"""Reply schemas, for requests that offer no tools."""

from collections.abc import Sequence

from sklo.jsontext import compact

STRING = {"type": "string"}


def object_of(*optional: str, **properties: object) -> dict[str, object]:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def array_of(items: object, **bounds: int) -> dict[str, object]:
    return {"type": "array", "items": items, **bounds}


def one_of(values: Sequence[str]) -> dict[str, object]:
    return {"type": "string", "enum": list(values)}


PLAN = compact(
    object_of(
        "inputs", "artifacts", steps=array_of(STRING, minItems=1), inputs=array_of(STRING), artifacts=array_of(STRING)
    )
)
VERDICT = compact(
    object_of(
        issues=array_of(object_of(artifact=STRING, problem=STRING, fix=STRING)),
        verdict=one_of(["pass", "fail"]),
    )
)


def agent_turn(on_last_step: bool, may_wait: bool, gates: Sequence[str]) -> str:
    """An AgentTurn, narrowed to what is legal now."""
    actions = ["continue", "complete" if on_last_step else "step_done", *(["wait"] if may_wait else []), "fail"]
    fields: dict[str, object] = {"action": one_of(actions), "summary": STRING}
    if may_wait:
        fields["signal"] = one_of(gates) if gates else STRING
    if on_last_step:
        fields["artifacts"] = array_of(STRING)
    fields["memory"] = {"type": "object", "additionalProperties": STRING}
    return compact(object_of("signal", "artifacts", "memory", **fields))
