"""Whom a run tells when it waits or ends."""

import re
from typing import Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field, model_validator

from sklo.config.values import Section, Text
from sklo.config.variables import SECRET_NAME


class Recipient(Section):
    command: Text | None = None
    url: Text | None = None
    headers: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _is_a_table(cls, value: object) -> object:
        if isinstance(value, str):
            raise ValueError('must be a table, such as { command = "…" } or { url = "https://…" }')
        return value

    @model_validator(mode="after")
    def _one_way_and_no_credential(self) -> Self:
        if bool(self.command) == bool(self.url) or (self.command and self.headers):
            raise ValueError("needs either a command, or a url and perhaps headers")
        parts = urlsplit(self.url or "")
        if self.url and not (self.url.startswith("${") or (parts.scheme in ("http", "https") and parts.netloc)):
            raise ValueError("url must be like 'https://example.com/hook', or a variable such as '${HOOK_URL}'")
        named = [*parse_qsl(parts.query), *self.headers.items(), ("password", parts.password or "")]
        for name, value in named:
            if value and "${" not in value and SECRET_NAME.search(name):
                raise ValueError(f"its {name} would be recorded; put it in a variable, and write '${{NAME}}' here")
        return self

    @property
    def variables(self) -> set[str]:
        """Those that it names, and that the worker so needs."""
        return set(re.findall(r"\$\{?(?:env:)?([A-Za-z_]\w*)", self.model_dump_json()))
