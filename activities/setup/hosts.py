"""The other machines that a run's text may go to."""

from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from activities.model.providers.dialect import ModelFacts
from sklo.config.model_names import remote_host
from sklo.config.variables import expand
from sklo.errors import SkloError
from sklo.history.setup import Setup
from sklo.proxies import is_loopback
from sklo.record import RoleName


def other_hosts(setup: Setup, facts: Mapping[RoleName, ModelFacts]) -> dict[str, tuple[str, ...]]:
    urls: dict[str, list[str | None]] = {"notify": [recipient.url for recipient in setup.config.notify]}
    urls |= {tool.name: [setup.servers[tool.server].url] for tool in setup.tools if tool.server}
    for name, known in facts.items():
        role = setup.config.roles[name]
        urls[name] = [role.endpoint, known.remote_host or remote_host(role.model or "")]
    hosts = {user: tuple(filter(None, map(_other_host, filter(None, found)))) for user, found in urls.items()}
    return {user: found for user, found in hosts.items() if found}


def _other_host(url: str) -> str | None:
    """Nothing is sent to a URL that can't be filled in."""
    with suppress(SkloError, ValueError):
        url = expand(url)
        return None if is_loopback(url) else urlsplit(url if "//" in url else f"//{url}").hostname
    return None
