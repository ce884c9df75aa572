"""From flags, a run file, profiles and the user config to one effective RunConfig."""

from pathlib import Path

from sklo.config import Role, RunConfig, patterns
from sklo.errors import SkloError
from sklo.home import home
from sklo.settings.checking import checked
from sklo.settings.files import absolute, anchored, read_text, read_toml, run_file, user_config
from sklo.settings.layers import Layer, artifacts, assignments, merge
from sklo.settings.roles import ENDPOINTS, with_ollama, with_worker
from sklo.text import suggestion

__all__ = [
    "ENDPOINTS",
    "Layer",
    "absolute",
    "anchored",
    "artifacts",
    "assignments",
    "checked",
    "effective",
    "merge",
    "read_text",
    "read_toml",
    "resolve",
    "run_file",
    "user_config",
    "with_ollama",
    "with_worker",
]

_KEYS_OF_A_FULL_CONFIG = {
    *("goal", "work_dir", "inputs", "artifacts", "required_signals", "planning", "steps", "validation", "guidance"),
    *("tools", "approval", "allow_tools", "tool_descriptions", "sandbox", "sandbox_paths", "sandbox_hidden"),
    *("read_only", "contracts", "checks", "ask", "scripted", "budget", "limits", "roles"),
}
"""Those that every version writes. An older run's input lacks the keys that were added since."""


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
    read_only = (name for entry in config.read_only for name in patterns.settled_read_only(entry, work_dir))
    hidden = (pattern for entry in config.hidden for pattern in patterns.settled_hidden(entry, work_dir))
    config = config.model_copy(
        update={"read_only": tuple(dict.fromkeys(read_only)), "hidden": tuple(dict.fromkeys(hidden))}
    )
    return with_worker(config, config.roles.worker)


def effective(workflow_input: Layer) -> RunConfig:
    """The config of a workflow's input. One that `sklo` didn't make is completed from the worker's user config."""
    if workflow_input.keys() >= _KEYS_OF_A_FULL_CONFIG:
        return checked(RunConfig, workflow_input)
    if not Path(str(workflow_input.get("work_dir"))).is_absolute():
        raise SkloError("A workflow that isn't started by `sklo` needs work_dir in its input, as an absolute path.")
    config = resolve(anchored(workflow_input, Path(workflow_input["work_dir"])))
    return with_ollama(config, ENDPOINTS["ollama"])


def _profile(profiles: object, name: str) -> Layer:
    known = profiles if isinstance(profiles, dict) else {}
    if name not in known:
        raise SkloError(
            f"There is no profile {name!r}.{suggestion(name, known)} "
            f"Define it as [profiles.{name}] in {home() / 'config.toml'}."
        )
    return checked(Role, known[name], f"The profile {name!r}").model_dump(exclude_unset=True)
