"""Which model a run gets: the one configured, else one on a local server that answers, else Sklo's own Ollama."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from sklo import settings
from sklo.config import Role, RunConfig, model_names
from sklo.errors import SkloError
from sklo.home import home
from sklo.proxies import is_loopback
from sklo.services import importing, ollama
from sklo.services.notices import Notices

DEFAULT_MODEL = "qwen3:8b"
OPENAI_SERVERS = ("http://127.0.0.1:8080/v1", "http://127.0.0.1:1234/v1")
"""llama.cpp and LM Studio."""


def settle(config: RunConfig, notices: Notices, others: Sequence[str] = OPENAI_SERVERS) -> RunConfig:
    """`config` with a server and a model for every role, both ready for use."""
    if not config.active_roles:
        return config
    if not config.roles.worker.endpoint:
        config = settings.with_worker(config, find(config.roles.worker, others) or _on_ollama(config, notices))
        if not config.roles.worker.model:
            raise SkloError("There is no model to use. Name one with --model.")
    if any(not config.roles[name].endpoint for name in config.active_roles):
        config = settings.with_ollama(config, _ollama_endpoint(notices))
    roles = {name: _ready(name, config.roles[name], notices) for name in config.active_roles}
    return config.with_roles(roles)


def find(worker: Role, others: Sequence[str] = OPENAI_SERVERS) -> Role | None:
    """The worker on a local server that answers and has its model, or any model if it names none."""
    servers = [("ollama", endpoint) for endpoint in (_users_ollama(), ollama.own_endpoint())]
    if not worker.provider and not (worker.model or "").startswith(model_names.HUGGING_FACE):
        servers[1:1] = [("openai", endpoint) for endpoint in others]
    for provider, endpoint in servers:
        if not (model := worker.model):
            model = next(_choices(provider, endpoint), None)
        elif provider == "ollama":
            listed = ollama.listed_models(endpoint) or []
            model = model if model_names.listed_as(listed, model) or model_names.is_listed(listed, model) else None
        elif not model_names.is_listed(_openai_models(endpoint), model):
            model = None
        if model:
            return worker.model_copy(update={"provider": provider, "endpoint": endpoint, "model": model})
    return None


def revive(config: RunConfig, notices: Notices) -> None:
    """Starts Sklo's own Ollama again for a run that was given it."""
    if any(config.roles[name].endpoint == ollama.own_endpoint() for name in config.active_roles):
        ollama.start_own(notices)


def wake(config: RunConfig, notices: Notices) -> None:
    """Starts Sklo's own Ollama if a run would look there. Nothing is downloaded for a home that has no models."""
    revive(config, notices)
    if not config.roles.worker.endpoint and (home() / "models").is_dir() and not find(config.roles.worker):
        ollama.start_own(notices)


def _on_ollama(config: RunConfig, notices: Notices) -> Role:
    worker = config.roles.worker
    _check_file(worker.model or "")
    if not worker.model and (home() / "models").is_dir():  # Sklo's own Ollama has models, but isn't running.
        ollama.start_own(notices)
        if found := find(worker, ()):
            return found
    if not worker.model and not notices.confirm(f"No model is configured. Download {DEFAULT_MODEL} (about 5 GB)?"):
        raise SkloError(
            f"No model is configured, and no local server offers one. Pass --model {DEFAULT_MODEL} to have it "
            "downloaded, or --endpoint and --model for a server of your own."
        )
    chosen = {"provider": "ollama", "endpoint": _ollama_endpoint(notices), "model": worker.model or DEFAULT_MODEL}
    return worker.model_copy(update=chosen)


def _check_file(model: str) -> None:
    """Before anything is installed or started for it."""
    if not model_names.is_gguf(model):
        return
    if not (file := model_names.weights_file(model)):
        raise SkloError(f"There is no file {Path(model).expanduser().absolute()}. Check the model's path.")
    try:
        with file.open("rb") as weights:
            magic = weights.read(4)
    except OSError as error:
        raise SkloError(f"Can't read {file}: {error.strerror}. Check its permissions.") from None
    if magic != b"GGUF":
        raise SkloError(f"{file} is not a GGUF file. If it came from Git LFS or a browser, download it again.")


def _users_ollama() -> str:
    if not (named := os.environ.get("OLLAMA_HOST")):
        return settings.ENDPOINTS["ollama"]
    url = (named if "://" in named else f"http://{named}").replace("0.0.0.0", "127.0.0.1").rstrip("/")
    return url if "://" in named or ":" in urlsplit(url).netloc else f"{url}:11434"


def _ollama_endpoint(notices: Notices) -> str:
    return _users_ollama() if ollama.listed_models(_users_ollama()) is not None else ollama.start_own(notices)


def _openai_models(endpoint: str) -> list[str]:
    try:
        return [str(model["id"]) for model in ollama.get_json(f"{endpoint}/models")["data"]]
    except (TypeError, KeyError):
        return []


def _choices(provider: str | None, endpoint: str) -> Iterator[str]:
    """The models that Sklo may take unasked: none that runs elsewhere, and none that only embeds."""
    names = ollama.local_chat_models(endpoint) if provider == "ollama" else _openai_models(endpoint)
    return (name for name in names if "embed" not in name.lower() and not model_names.remote_host(name))


def name_on_server(role: Role) -> str:
    """What an Ollama calls the role's model, or will call it."""
    listed = ollama.listed_models(role.endpoint) if role.endpoint else None
    return model_names.listed_as(listed or [], role.model or "") or model_names.name_in_ollama(role.model or "")


def _ready(name: str, role: Role, notices: Notices) -> Role:
    endpoint = role.endpoint or ""
    if endpoint == ollama.own_endpoint():
        ollama.start_own(notices)
    if not role.model:
        listed = ollama.listed_models(endpoint) if role.provider == "ollama" else _openai_models(endpoint)
        if not listed or len(listed) > 1 or not any(_choices(role.provider, endpoint)):
            offered = f" {endpoint} offers {', '.join(listed[:8])}." if listed else ""
            raise SkloError(f"The {name} has no model.{offered} Name one with --model or roles.{name}.model.")
        return role.model_copy(update={"model": listed[0]})
    from_hub = role.model.startswith(model_names.HUGGING_FACE)
    if from_hub and role.provider != "ollama":
        raise SkloError(f'{role.model} can only be imported into Ollama. Set the {name}\'s provider to "ollama".')
    if role.provider != "ollama" or not (is_loopback(endpoint) or from_hub or model_names.weights_file(role.model)):
        return role
    listed = ollama.listed_models(endpoint)
    if listed is None:
        return role.model_copy(update={"model": model_names.name_in_ollama(role.model)})
    if not (known := model_names.listed_as(listed, role.model)):
        _check_file(role.model)
    return role.model_copy(update={"model": known or importing.fetch(endpoint, role.model, notices)})
