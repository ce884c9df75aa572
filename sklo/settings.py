"""From flags, a run file, profiles and the user config to one effective RunConfig."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from sklo.config import Artifact, Budget, Limits, Role, Roles, RunConfig, Step, patterns
from sklo.config.model_names import is_gguf
from sklo.config.notify import Recipient
from sklo.errors import SkloError
from sklo.home import home
from sklo.plugins import ENTRY_POINTS
from sklo.text import decode, suggestion

Layer: TypeAlias = dict[str, Any]
"""Settings as someone wrote them, not yet checked."""
M = TypeVar("M", bound=BaseModel)

MAX_FILE_BYTES = 1_000_000
ENDPOINTS = {
    "ollama": "http://127.0.0.1:11434",
    "openai": "https://api.openai.com/v1",
    "openai-responses": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
}
_KEY_VARIABLES = {ENDPOINTS["openai"]: "OPENAI_API_KEY", ENDPOINTS["anthropic"]: "ANTHROPIC_API_KEY"}
_INHERITED = ("provider", "endpoint", "api_key_env", "headers", "model", "context_size")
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
}


def read_text(path: Path, what: str) -> str:
    """A small file that a person wrote, in whatever encoding they saved it."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SkloError(f"Can't read the {what} {path}: {error.strerror}. Check the path.") from None
    if len(data) > MAX_FILE_BYTES:
        raise SkloError(f"The {what} {path} is larger than 1 MB. Move long texts to files and name them as inputs.")
    if (text := decode(data)) is None:
        raise SkloError(f"The {what} {path} is a binary file. Save it as text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path, what: str) -> Layer:
    try:
        return tomllib.loads(read_text(path, what))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SkloError(
            f"The {what} {path} is not valid TOML: {error}. Text needs straight quotes, "
            "and a path with backslashes needs 'single' ones."
        ) from None


def run_file(path: Path) -> Layer:
    """A run file's settings. The file itself is read-only to the run."""
    path = absolute(path, Path.cwd())
    if path.is_dir():
        path /= "run.toml"
    layer = anchored(read_toml(path, "run file"), path.parent)
    if isinstance(protected := layer.setdefault("read_only", []), list):
        protected.append(str(path))
    return layer


def absolute(path: str | Path, base: Path) -> Path:
    try:
        return (base / Path(str(path).replace("\\", "/")).expanduser()).resolve()
    except (ValueError, RuntimeError, OSError) as error:
        raise SkloError(f"{str(path)!r} is not a usable path: {error}.") from None


def anchored(layer: Layer, base: Path) -> Layer:
    """`layer` with its relative paths started at `base` and its prompt files read."""

    def anchor(value: object) -> object:
        if isinstance(value, list):
            return [anchor(item) for item in value]
        return str(absolute(value, base)) if isinstance(value, str) else value

    layer = dict(layer)
    for key in {"work_dir", "mcp_config", "contracts", "plugins", "sandbox_paths", "sandbox_hidden"} & layer.keys():
        layer[key] = anchor(layer[key])
    if isinstance(entries := layer.get("read_only"), list):
        layer["read_only"] = [patterns.written_in(base, e) if isinstance(e, str) else e for e in entries]
    for key in ("roles", "profiles"):
        if isinstance(layer.get(key), dict):
            layer[key] = {name: _with_weights(_with_prompt(role, base), base) for name, role in layer[key].items()}
    return layer


def _with_prompt(role: object, base: Path) -> object:
    if not isinstance(role, dict) or not isinstance(role.get("prompt_file"), str):
        return role
    if role.get("prompt"):
        raise SkloError("A role has both prompt and prompt_file. Keep one of them.")
    return {**role, "prompt": read_text(absolute(role["prompt_file"], base), "prompt file"), "prompt_file": None}


def _with_weights(role: object, base: Path) -> object:
    """A server's own name for a model may end in .gguf too, so only a file that is there counts as one."""
    if not isinstance(role, dict) or not is_gguf(model := str(role.get("model"))):
        return role
    on_ollama = role.get("provider", "ollama") == "ollama" and "/v1" not in str(role.get("endpoint"))
    path = absolute(Path(model).parent, base) / Path(model).name  # A link's target may lack the ending.
    return {**role, "model": str(path)} if on_ollama and path.is_file() else role


def assignments(pairs: Iterable[str]) -> Layer:
    """The layer that `--set KEY=VALUE` flags make. A value is TOML if it parses as TOML, else text."""
    layer: Layer = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals or not key.strip():
            raise SkloError(f"--set takes KEY=VALUE, such as roles.validator.temperature=0, not {pair!r}.")
        names = key.strip().split(".")
        try:
            value: Any = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        if names[-1] in ("model", "goal", "instruction", "prompt", "work_dir") and not isinstance(value, str):
            value = text
        for name in reversed(names):
            value = {name: value}
        layer = merge(layer, value)
    return layer


def artifacts(written: Iterable[str]) -> list[object]:
    """The `artifacts` that texts of the form PATH or PATH:CONTRACT make."""
    parts = (text.rpartition(":") for text in written)
    return [{"path": path, "contract": last} if colon else last for path, colon, last in parts]


def merge(*layers: Layer) -> Layer:
    """Later layers win. Tables merge key by key; lists are replaced whole."""
    merged: Layer = {}
    for layer in layers:
        for key, value in layer.items():
            both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merge(merged[key], value) if both_tables else value
    return merged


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


def user_config() -> Layer:
    path = home() / "config.toml"
    return anchored(read_toml(path, "user config"), path.parent) if path.exists() else {}


def resolve(*layers: Layer, user: Layer | None = None) -> RunConfig:
    """The effective config. Precedence: later layers, earlier layers, the role's profile, the user config."""
    user = dict(user_config() if user is None else user)
    profiles = user.pop("profiles", {})
    named = merge(user, *layers)
    roles = checked(RunConfig, named).roles
    from_profiles = {name: _profile(profiles, role.profile) for name, role in roles if role.profile}
    merged = merge(user, {"roles": from_profiles}, *layers)
    work_dir = absolute(merged.get("work_dir", "."), Path.cwd())
    if work_dir in (Path.home().resolve(), Path(work_dir.anchor)):
        merged.setdefault("approval", "changes")
    config = checked(RunConfig, {**merged, "work_dir": str(work_dir)})
    config = config.model_copy(update={"read_only": tuple(patterns.settled(e, work_dir) for e in config.read_only)})
    return with_worker(config, config.roles.worker)


_KEYS_OF_A_FULL_CONFIG = {
    *("goal", "work_dir", "inputs", "artifacts", "required_signals", "planning", "steps", "validation", "guidance"),
    *("tools", "approval", "allow_tools", "tool_descriptions", "sandbox", "sandbox_paths", "sandbox_hidden"),
    *("read_only", "contracts", "checks", "ask", "scripted", "budget", "limits", "roles"),
}
"""Those that every version writes. An older run's input lacks the keys that were added since."""


def effective(workflow_input: Layer) -> RunConfig:
    """The config of a workflow's input. One that `sklo` didn't make is completed from the worker's user config."""
    if workflow_input.keys() >= _KEYS_OF_A_FULL_CONFIG:
        return checked(RunConfig, workflow_input)
    if not Path(str(workflow_input.get("work_dir"))).is_absolute():
        raise SkloError("A workflow that isn't started by `sklo` needs work_dir in its input, as an absolute path.")
    config = resolve(anchored(workflow_input, Path(workflow_input["work_dir"])))
    return with_ollama(config, ENDPOINTS["ollama"])


def with_ollama(config: RunConfig, endpoint: str) -> RunConfig:
    """`config` with every role that has no server yet pointed at this Ollama."""
    update = {"provider": "ollama", "endpoint": endpoint}
    roles = {name: role if role.endpoint else role.model_copy(update=update) for name, role in config.roles}
    return config.model_copy(update={"roles": Roles(**roles)})


def _profile(profiles: object, name: str) -> Layer:
    known = profiles if isinstance(profiles, dict) else {}
    if name not in known:
        raise SkloError(
            f"There is no profile {name!r}.{suggestion(name, known)} "
            f"Define it as [profiles.{name}] in {home() / 'config.toml'}."
        )
    return checked(Role, known[name], f"The profile {name!r}").model_dump(exclude_unset=True)


def with_worker(config: RunConfig, worker: Role) -> RunConfig:
    """`config` with this worker, and with what the planner and the validator inherit from it."""
    worker = _connected(worker)
    planner, validator = (_inherit(role, worker) for role in (config.roles.planner, config.roles.validator))
    return config.with_roles({"planner": planner, "worker": worker, "validator": validator})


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
