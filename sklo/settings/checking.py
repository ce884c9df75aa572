"""Checks settings against their model, and says what is wrong in the writer's terms."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from sklo.config import Artifact, Budget, Limits, Role, Roles, RunConfig, Step
from sklo.config.notify import Recipient
from sklo.errors import SkloError
from sklo.text import suggestion

M = TypeVar("M", bound=BaseModel)
_TABLES: dict[str, type[BaseModel]] = {
    "artifacts": Artifact,
    "steps": Step,
    "budget": Budget,
    "limits": Limits,
    "notify": Recipient,
    "roles": Roles,
    "planner": Role,
    "worker": Role,
    "validator": Role,
    "expert": Role,
}


def checked(model: type[M], layer: object, where: str = "The config") -> M:
    try:
        return model.model_validate(layer)
    except ValidationError as error:
        problems = "\n".join(f"  {_explain(detail, model)}" for detail in error.errors()[:20])
        raise SkloError(f"{where} is not valid:\n{problems}") from None


def _explain(error: ErrorDetails, root: type[BaseModel]) -> str:
    key = ".".join(map(str, error["loc"]))
    names = [part for part in error["loc"] if isinstance(part, str)]
    if error["type"] == "extra_forbidden":
        table = _TABLES.get(names[-2], root) if len(names) > 1 else root
        if table is not root and names[-1] in root.model_fields:
            return f"unknown key {key!r}. Move {names[-1]!r} above the first [table] of the file."
        if table is RunConfig and names[-1] in Role.model_fields:
            return f"unknown key {key!r}. Put it under [roles.worker]."
        hint = suggestion(names[-1], table.model_fields) or f" The keys are: {', '.join(table.model_fields)}."
        return f"unknown key {key!r}.{hint}"
    if error["type"] == "missing":
        return f"{key} is missing." + (" Pass --goal, or set goal in the run file." if key == "goal" else "")
    message = error["msg"].removeprefix("Value error, ").replace("a valid tuple", "a list, in [brackets]")
    return f"{key}: {message}" if key else message
