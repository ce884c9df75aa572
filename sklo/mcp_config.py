"""The usual `mcpServers` file, frozen without the credentials that it may hold."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field

from sklo import jsontext
from sklo.errors import SkloError
from sklo.record import Record
from sklo.settings import checked, read_text

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_ONLY_VARIABLE = re.compile(r"(?:Bearer |Basic |token )?\$\{(?:env:)?\w+\}")
IN_FILE = "(read from the MCP config on the worker)"


class McpServer(Record):
    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str | int | float | bool] = Field(default_factory=dict)
    url: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    disabled: bool = False

    def frozen(self) -> "McpServer":
        """This server with every value that could be a credential replaced by a reference."""

        def reference(value: object) -> str:
            return str(value) if _ONLY_VARIABLE.fullmatch(str(value)) else IN_FILE

        parts = urlsplit(self.url or "")
        return self.model_copy(
            update={
                "env": {key: reference(value) for key, value in self.env.items()},
                "headers": {key: reference(value) for key, value in self.headers.items()},
                "url": IN_FILE if parts.query or parts.password else self.url,
            }
        )

    def thawed(self, name: str, config: str) -> "McpServer":
        """A frozen server with its references resolved on this machine."""
        current = McpServer()
        if IN_FILE in (self.url, *self.env.values(), *self.headers.values()):
            current = read_servers(config).get(name, current)

        def resolved(key: str, frozen: object, written: object) -> str:
            if frozen == IN_FILE and written is None:
                raise SkloError(f"{config} no longer gives {key} for the server {name!r}. Put it back.")
            return expand(str(written if frozen == IN_FILE else frozen))

        return McpServer(
            command=self.command and expand(self.command),
            args=tuple(map(expand, self.args)),
            env={key: resolved(key, value, current.env.get(key)) for key, value in self.env.items()},
            headers={key: resolved(key, value, current.headers.get(key)) for key, value in self.headers.items()},
            url=self.url and resolved("url", self.url, current.url),
        )

    @property
    def variables(self) -> set[str]:
        return {match[1] for match in _VARIABLE.finditer(self.model_dump_json())}


def expand(template: str) -> str:
    def value(match: re.Match[str]) -> str:
        if (found := os.environ.get(match[1], match[2])) is None:
            raise SkloError(f"The MCP config needs the variable {match[1]}. Set it where the worker runs.")
        return found

    return _VARIABLE.sub(value, template)


def read_servers(path: str) -> dict[str, McpServer]:
    try:
        document = jsontext.parse(read_text(Path(path), "MCP config"))
    except ValueError as error:
        raise SkloError(f"The MCP config {path} is not valid JSON: {error}. Mend that place.") from None
    entries = document.get("mcpServers", document.get("servers")) if isinstance(document, dict) else None
    if not isinstance(entries, dict):
        raise SkloError(f'The MCP config {path} must look like {{"mcpServers": {{"NAME": {{"command": "…"}}}}}}.')
    servers = {name: checked(McpServer, entry, f"The MCP server {name!r}") for name, entry in entries.items()}
    for name, server in servers.items():
        if not server.disabled and bool(server.command) == bool(server.url):
            raise SkloError(f'The MCP server {name!r} in {path} needs either "command" or "url".')
    return {name: server for name, server in servers.items() if not server.disabled}
