"""What the worker may do now, as a reply schema that allows nothing else."""

import json
from collections.abc import Sequence

from sklo.history.schemas import STRING, any_of, array_of, object_of, one_of
from sklo.jsontext import compact
from workflows.runtime import Runtime

_SHORT_SUMMARY = {**STRING, "maxLength": 500}


def replies(run: Runtime) -> str:
    """Each way to end a turn, with just the fields that go with it."""
    summary = _SHORT_SUMMARY if "worker" in run.prepared.small else STRING
    memory = {"memory": {"type": "object", "additionalProperties": STRING}}
    optional = {} if "worker" in run.prepared.small else memory
    forms = [object_of("memory", action=one_of(["continue", "fail"]), summary=summary, **optional)]
    if run.on_last_step:
        done = {"action": one_of(["complete"]), "summary": summary, "artifacts": array_of(STRING)}
        forms.append(object_of("memory", "artifacts", **done, **optional))
    else:
        forms.append(object_of("memory", action=one_of(["step_done"]), summary=summary, **optional))
    if run.blocking_gates or not run.gates:
        signal = one_of(run.blocking_gates) if run.blocking_gates else {**STRING, "minLength": 1}
        forms.append(object_of("memory", action=one_of(["wait"]), summary=summary, signal=signal, **optional))
    return compact(any_of(forms))


def legal_now(run: Runtime, readable: Sequence[str], unwritten: Sequence[str]) -> str:
    """Reading a file that is there, writing one that is owed, and ending the step once none is."""
    forms = [_call("read_file", path=one_of(readable))] if readable else []
    for path in unwritten:
        contract = run.prepared.schemas.get(run.artifact(path).contract or "")
        content = json.loads(contract) if contract else STRING
        forms.append(_call("write_file", path=one_of([path]), content=content))
    if not unwritten:
        actions = ["complete" if run.on_last_step else "step_done"]
        forms.append(object_of(action=one_of(actions), summary=_SHORT_SUMMARY))
    return compact(any_of(forms))


def _call(name: str, **arguments: object) -> dict[str, object]:
    return object_of(name=one_of([name]), arguments=object_of(**arguments))
