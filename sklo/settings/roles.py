"""What a role's provider or endpoint implies, and what the planner and the validator inherit from the worker."""

from sklo.config import Role, Roles, RunConfig
from sklo.errors import SkloError
from sklo.plugins import ENTRY_POINTS
from sklo.text import suggestion

ENDPOINTS = {
    "ollama": "http://127.0.0.1:11434",
    "openai": "https://api.openai.com/v1",
    "openai-responses": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
}
_KEY_VARIABLES = {ENDPOINTS["openai"]: "OPENAI_API_KEY", ENDPOINTS["anthropic"]: "ANTHROPIC_API_KEY"}
_INHERITED = ("provider", "endpoint", "api_key_env", "headers", "model", "context_size")


def with_worker(config: RunConfig, worker: Role) -> RunConfig:
    """`config` with this worker, and with what the planner and the validator inherit from it."""
    worker = _connected(worker)
    planner, validator = (_inherit(role, worker) for role in (config.roles.planner, config.roles.validator))
    expert = _inherit(expert, worker) if (expert := config.roles.expert).model else expert
    return config.with_roles({"planner": planner, "worker": worker, "validator": validator, "expert": expert})


def with_ollama(config: RunConfig, endpoint: str) -> RunConfig:
    """`config` with every role that has no server yet pointed at this Ollama."""
    update = {"provider": "ollama", "endpoint": endpoint}
    roles = {name: role if role.endpoint else role.model_copy(update=update) for name, role in config.roles}
    return config.model_copy(update={"roles": Roles(**roles)})


def _inherit(role: Role, worker: Role) -> Role:
    if role.provider not in (None, worker.provider or "ollama"):
        return _connected(role)
    inherited = {key: getattr(worker, key) for key in _INHERITED if getattr(role, key) is None}
    if role.endpoint not in (None, worker.endpoint):
        inherited.pop("api_key_env", None)
        inherited.pop("headers", None)
    return _connected(role.model_copy(update=inherited))


def _connected(role: Role) -> Role:
    """Fills in what a provider or an endpoint implies. A plain Ollama is left for the client to find."""
    provider, endpoint = role.provider, role.endpoint
    if provider and provider not in ENDPOINTS:
        _check_installed(provider, endpoint)
    if endpoint and not provider:
        provider = "anthropic" if endpoint == ENDPOINTS["anthropic"] else "openai" if "/v1" in endpoint else "ollama"
    if provider and provider != "ollama":
        endpoint = endpoint or ENDPOINTS[provider]
    key = role.api_key_env or _KEY_VARIABLES.get(endpoint or "")
    return role.model_copy(update={"provider": provider, "endpoint": endpoint, "api_key_env": key})


def _check_installed(provider: str, endpoint: str | None) -> None:
    from importlib.metadata import entry_points

    installed = [entry.name.lower() for entry in entry_points(group=ENTRY_POINTS) if entry.attr]
    if provider not in installed:
        known = [*ENDPOINTS, *installed]
        hint = suggestion(provider, known)
        raise SkloError(f"There is no provider {provider[:50]!r}.{hint} The providers are: {', '.join(known)}.")
    if not endpoint:
        raise SkloError(f"The provider {provider!r} has no server of its own. Set the role's endpoint.")
