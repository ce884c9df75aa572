"""Finds the credentials that a run is configured with, and masks them in whatever is recorded."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import parse_qsl, quote, urlsplit

from sklo.config import Role, RunConfig
from sklo.config.mcp_config import URL_PASSWORD, McpServer, read_servers
from sklo.config.variables import SECRET_NAME, expand, names_in
from sklo.errors import SkloError
from sklo.proxies import PROXY_VARIABLES, is_loopback

MASK = "[redacted]"
_SHORTEST = 8
"""Shorter values, such as the 'ollama' or 'none' that local servers are given as a key, are ordinary words."""
_PLAIN_NAME = re.compile("(?:file|path|dir|folder|host|model|version|region|agent|type)s?$", re.IGNORECASE)
_PLAIN_URL = re.compile(r"https?://[^\s/@?]+(?:/[\w.-]{0,15})*")
_OPAQUE = re.compile(r"(?=.*\d)[^\s/~.]\S{15,}")


class Credentials:
    def __init__(self, values: Iterable[str]) -> None:
        spellings = {spelling for value in values if len(value) >= _SHORTEST for spelling in _spellings(value)}
        self._spellings = sorted(spellings, key=len, reverse=True)

    @classmethod
    def of(cls, config: RunConfig) -> "Credentials":
        values = [os.environ.get("TEMPORAL_API_KEY", "").strip()]
        for _, role in config.roles:
            values += role_secrets(role)
        for server in _servers(config):
            values += _server_secrets(server)
        return cls(values)

    def mask(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, MASK)
        return text

    def mask_bytes(self, data: bytes) -> bytes:
        for spelling in self._spellings:
            for encoding in ("utf-8", "utf-16-le"):
                data = data.replace(spelling.encode(encoding, "replace"), MASK.encode(encoding))
        return data

    def excerpt(self, text: str, start: int, end: int) -> str:
        """`text[start:end]`, masked. A credential that either cut goes through is masked whole."""
        for spelling in self._spellings:
            reach = len(spelling) - 1
            if (found := text.find(spelling, max(start - reach, 0), start + reach)) >= 0:
                start = min(start, found)
            if (found := text.rfind(spelling, max(end - reach, 0), end + reach)) >= 0:
                end = max(end, found + len(spelling))
        return self.mask(text[start:end])

    def mask_unfinished(self, text: str) -> str:
        """Masks a text that is cut off or still arriving: an end that might begin a credential is dropped."""
        text = self.mask(text)
        begun = (n for secret in self._spellings for n in range(6, len(secret)) if text.endswith(secret[:n]))
        return text[: len(text) - max(begun, default=0)]

    def mask_around_cuts(self, text: str) -> str:
        """Masks a text in which parts were cut short, each before an ellipsis or a bracketed note."""
        *cut, last = re.split(r"(?=…|\n\[)", self.mask(text)) if self._spellings else [text]
        return "".join(map(self.mask_unfinished, cut)) + last


def needed_variables(config: RunConfig) -> set[str]:
    """The environment variables that a worker needs for this run."""
    roles, servers = [config.roles[name] for name in config.active_roles], _servers(config)
    names = {role.api_key_env for role in roles if role.api_key_env}
    names.update(*(names_in(value) for role in roles for value in (role.headers or {}).values()))
    urls = [*(role.endpoint for role in roles), *(server.url for server in servers)]
    if any(url and not is_loopback(url) for url in urls):
        names |= PROXY_VARIABLES & os.environ.keys()
    return names.union(*(server.variables for server in servers))


def role_secrets(role: Role) -> list[str]:
    """A role's key, and what its headers take from variables where that looks like a credential."""
    secrets = [os.environ.get(role.api_key_env or "", "").strip()]
    for header, template in (role.headers or {}).items():
        values = {name: os.environ.get(name, "").strip() for name in names_in(template)}
        secrets += [value for name, value in values.items() if _is_secret(header, value) or _is_secret(name, value)]
    return secrets


def _servers(config: RunConfig) -> list[McpServer]:
    """The MCP servers, and the URLs in `notify`, which take credentials in the same ways."""
    servers = [McpServer(url=recipient.url, headers=recipient.headers) for recipient in config.notify if recipient.url]
    with suppress(SkloError):  # A broken file is reported by whoever starts its servers.
        servers += read_servers(config.mcp_config).values() if config.mcp_config else []
    return servers


def _server_secrets(server: McpServer) -> list[str]:
    url = urlsplit(server.url or "")
    named = [*server.env.items(), *server.headers.items(), *parse_qsl(url.query), ("password", url.password or "")]
    named += [(name, os.environ.get(name, "")) for name in server.variables]
    named += [("secret", value) for value in server.secret_args.values()]
    secrets = []
    for name, template in named:
        with suppress(SkloError):
            value = expand(template)
            secrets += URL_PASSWORD.findall(value)
            if _is_secret(name, value):
                secrets += [value, value.rpartition(" ")[2]]
    return secrets


def _is_secret(name: str, value: str) -> bool:
    """Masking a mere setting, such as a host or a model's name, would hide it wherever else it stands."""
    if _PLAIN_NAME.search(name) or _PLAIN_URL.fullmatch(value):
        return False
    return bool(SECRET_NAME.search(name) or _OPAQUE.fullmatch(value))


def _spellings(value: str) -> set[str]:
    escaped = json.dumps(value)[1:-1]
    return {value, escaped, escaped.replace("/", "\\/"), quote(value, safe="", errors="replace")}
