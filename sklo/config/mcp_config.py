"""The usual `mcpServers` file, frozen without the credentials that it may hold."""

import re
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from sklo import jsontext
from sklo.config.variables import expand, names_in
from sklo.errors import SkloError
from sklo.record import Record
from sklo.settings import checked, read_text

_INPUT = re.compile(r"\$\{input:([\w. -]+)\}")
_ONLY_VARIABLE = re.compile(r"(?:Bearer |Basic |token )?\$\{(?:env:)?\w+\}")
_URL = re.compile(r"(?:https?://(?:[^\s/\[\]]+|\[[\da-f:]+](?::\d+)?)(?:/|$)|\$\{)", re.IGNORECASE)
URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/]+)@")
_SECRET_FLAG = re.compile(r"--?[\w-]*(?:key|token|secret|password)|\w*_(?:KEY|TOKEN|SECRET|PASSWORD)")
_SECRET_HEADER = re.compile(r"(?:authorization|[\w-]*(?:key|token)):\s*(?:\w+ )?(\S+)", re.IGNORECASE)
IN_FILE = "(read from the MCP config on the worker)"

Word = Annotated[str, BeforeValidator(lambda v: jsontext.compact(v) if isinstance(v, int | float) else v)]
"""People write a port or a switch without quotes."""


class McpServer(Record):
    command: str | None = None
    args: tuple[Word, ...] = ()
    env: dict[str, Word] = Field(default_factory=dict)
    cwd: str | None = None
    url: Annotated[str | None, Field(validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))] = None
    headers: dict[str, Word] = Field(default_factory=dict)
    type: str | None = None
    disabled: bool = False
    only_tools: Annotated[
        tuple[str, ...] | None, Field(validation_alias=AliasChoices("only_tools", "includeTools", "enabledTools"))
    ] = None
    without_tools: tuple[str, ...] | None = None

    @model_validator(mode="before")
    @classmethod
    def _as_others_write_it(cls, entry: object) -> object:
        if not isinstance(entry, dict):
            return entry
        given = {key: value for key, value in entry.items() if value is not None}
        for key in given.keys() & {"disabledTools", "excludeTools"}:
            names, earlier = given[key], given.get("without_tools", [])
            given["without_tools"] = [*earlier, *(names if isinstance(names, list) else [names])]
        return given | {"disabled": True} if given.get("enabled") is False else given

    def offers(self, tool: str) -> bool:
        return tool not in (self.without_tools or ()) and (self.only_tools is None or tool in self.only_tools)

    @property
    def secret_args(self) -> dict[int, str]:
        """The credentials that are written into arguments, by position."""
        found = {}
        for position, (before, word) in enumerate(zip(("", *self.args), self.args, strict=False)):
            flag, equals, value = word.partition("=")
            if inside := URL_PASSWORD.search(word) or _SECRET_HEADER.fullmatch(word):
                found[position] = inside[1]
            elif equals and _SECRET_FLAG.fullmatch(flag):
                found[position] = value
            elif before.startswith("-") and _SECRET_FLAG.fullmatch(before) and not word.startswith("-"):
                found[position] = word
        return found

    def frozen(self) -> "McpServer":
        """This server with every value that could be a credential replaced by a reference."""

        def reference(value: str) -> str:
            return value if _ONLY_VARIABLE.fullmatch(value) else IN_FILE

        parts, secret = urlsplit(self.url or ""), self.secret_args
        return self.model_copy(
            update={
                "args": tuple(reference(word) if n in secret else word for n, word in enumerate(self.args)),
                "env": {key: reference(value) for key, value in self.env.items()},
                "headers": {key: reference(value) for key, value in self.headers.items()},
                "url": IN_FILE if parts.query or parts.password else self.url,
            }
        )

    def thawed(self, name: str, config: str, work_dir: str = ".") -> "McpServer":
        """A frozen server with its references resolved on this machine."""
        current = McpServer()
        if IN_FILE in (self.url, *self.args, *self.env.values(), *self.headers.values()):
            current = read_servers(config).get(name, current)

        def filled(template: str) -> str:
            for variable, folder in _folders(work_dir).items():
                template = template.replace(f"${{{variable}}}", folder)
            return expand(template)

        def resolved(key: str, frozen: str, written: str | None) -> str:
            if (template := written if frozen == IN_FILE else frozen) is None:
                raise SkloError(f"{config} no longer gives {key} for the server {name!r}. Put it back.")
            return filled(template)

        words = dict(enumerate(current.args))
        return McpServer(
            command=self.command and _at_home(filled(self.command)),
            args=tuple(_at_home(resolved(f"argument {n + 1}", word, words.get(n))) for n, word in enumerate(self.args)),
            cwd=self.cwd and _at_home(filled(self.cwd)),
            type=self.type,
            env={key: resolved(key, value, current.env.get(key)) for key, value in self.env.items()},
            headers={key: resolved(key, value, current.headers.get(key)) for key, value in self.headers.items()},
            url=self.url and resolved("url", self.url, current.url),
        )

    @property
    def variables(self) -> set[str]:
        return names_in(self.model_dump_json()) - _folders("").keys()


def _folders(work_dir: str) -> dict[str, str]:
    """The variables that editors fill in themselves."""
    own = {"workspaceFolderBasename": Path(work_dir).name, "userHome": str(Path.home()), "pathSeparator": "/", "/": "/"}
    return dict.fromkeys(("workspaceFolder", "workspaceRoot"), work_dir) | own


def _as_variable(prompt: re.Match[str]) -> str:
    """What VS Code would ask a person for comes from the environment: ${input:api-key} is ${API_KEY}."""
    return "${" + re.sub(r"\W", "_", prompt[1]).upper() + "}"


def _at_home(word: str) -> str:
    return str(Path.home()) + word[1:] if word.startswith("~/") else word


def read_servers(path: str) -> dict[str, McpServer]:
    try:
        text = jsontext.without_comments(read_text(Path(path), "MCP config"))
        document = jsontext.parse(_INPUT.sub(_as_variable, text))
    except ValueError as error:
        raise SkloError(f"The MCP config {path} is not valid JSON: {error}. Mend that place.") from None
    entries = document.get("mcpServers", document.get("servers")) if isinstance(document, dict) else None
    if not isinstance(entries, dict):
        raise SkloError(f'The MCP config {path} must look like {{"mcpServers": {{"NAME": {{"command": "…"}}}}}}.')
    servers = {name: checked(McpServer, entry, f"The MCP server {name!r}") for name, entry in entries.items()}
    for name, server in servers.items():
        if not server.disabled and bool(server.command) == bool(server.url):
            raise SkloError(f'The MCP server {name!r} in {path} needs either "command" or "url".')
        if not server.disabled and server.url and not _URL.match(server.url):
            raise SkloError(f'The "url" of the MCP server {name!r} in {path} must be like "https://host/mcp".')
    return {name: server for name, server in servers.items() if not server.disabled}
