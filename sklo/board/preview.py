"""What a run would work on, found before it starts and without starting, downloading or writing anything."""

from pathlib import Path

from sklo import settings
from sklo.board.view import Json
from sklo.client import launch
from sklo.config import Role, RunConfig, model_names
from sklo.config.inputs import find_inputs
from sklo.errors import SkloError
from sklo.services import models, ollama

_LISTED = 8


def preview(config: RunConfig) -> Json:
    contracts = {artifact.path: artifact.contract for artifact in config.artifacts}
    paths = dict.fromkeys([*contracts, *(path for step in config.steps for path in step.artifacts)])
    shown: Json = {
        "work_dir": config.work_dir,
        "artifacts": [
            {"path": path, "contract": contracts.get(path), "exists": Path(config.work_dir, path).exists()}
            for path in paths
        ],
        "model": config.roles.worker.model,
    }
    try:
        shown["inputs"] = find_inputs(config)
        launch.check(config)
        launch.check_contracts(config)
    except SkloError as error:
        shown["problem"] = str(error)
    return shown


def model_check(config: RunConfig) -> Json:
    """The worker's model, and what is in doubt about any role's, by its server's own list."""
    if not config.roles.worker.endpoint and (found := models.find(config.roles.worker)):
        config = settings.with_worker(config, found)
    roles = {(role.endpoint, role.model): role for role in map(config.roles.__getitem__, config.active_roles)}
    return {"model": config.roles.worker.model, "doubts": list(filter(None, map(_doubt, roles.values())))}


def _doubt(role: Role) -> str | None:
    if not role.endpoint:
        if not role.model:
            return "No model is configured, and no local server offers one. Name one under Model."
        return f"No running server has {role.model}. Sklo's own Ollama will serve it, after a download if need be."
    if role.api_key_env:
        return f"{role.model or 'The model'} isn't checked beforehand, since {role.endpoint} needs a key."
    if (listed := _listed(role.endpoint, role.provider)) is None:
        return f"{role.endpoint} gives no list of its models. Check that it is running."
    if role.model and not model_names.listed_as(listed, role.model):
        return f"{role.endpoint} doesn't list the model {role.model}. It has: {', '.join(listed[:_LISTED]) or 'none'}."
    return None


def _listed(endpoint: str, provider: str | None) -> list[str] | None:
    if provider == "ollama":
        return ollama.listed_models(endpoint)
    try:
        return [str(model["id"]) for model in ollama.get_json(f"{endpoint}/models")["data"]]
    except (TypeError, KeyError):
        return None
