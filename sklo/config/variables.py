"""References to environment variables, which stand in a config for what must not be recorded."""

import os
import re

from sklo.errors import SkloError

VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
SECRET_NAME = re.compile("key|token|secret|pass|cred|auth(?!or(?!iz))|cookie|dsn", re.IGNORECASE)


def names_in(template: str) -> set[str]:
    return {match[1] for match in VARIABLE.finditer(template)}


def expand(template: str, user: str = "The MCP config") -> str:
    def value(match: re.Match[str]) -> str:
        if (found := os.environ.get(match[1], match[2])) is None:
            raise SkloError(f"{user} needs the variable {match[1]}. Set it where the worker runs.")
        return found

    return VARIABLE.sub(value, template)
