"""The config that a fork or a follow-up takes over from an earlier run."""

from sklo import settings
from sklo.config import RunConfig
from sklo.history.setup import Setup
from sklo.settings import Layer


def config_under(setup: Setup, *changes: Layer) -> RunConfig:
    """The frozen config under `changes`. A key never follows a role to another server."""
    base: Layer = setup.config.model_dump(mode="json") | {"batch": None}
    base["profiles"] = settings.user_config().get("profiles", {})
    for name, role in base["roles"].items():
        role["profile"] = None  # What it said is in the role already, and what it says today must not count.
        if name in setup.learnt_context:
            role["context_size"] = None
    for name, new in settings.resolve(*changes, user=base).roles:
        role = base["roles"][name]
        if new.provider != role["provider"]:
            role.update(endpoint=None, api_key_env=None)
        elif new.endpoint != role["endpoint"]:
            # The address tells Ollama from OpenAI's protocol, but nothing tells a proxy for Anthropic.
            role.update(api_key_env=None, provider="anthropic" if role["provider"] == "anthropic" else None)
    return settings.resolve(*changes, user=base)
