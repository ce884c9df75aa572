"""Where Sklo keeps its state, which ports it uses, and where its bundled files are."""

import os
from pathlib import Path

from sklo.errors import SkloError


def home() -> Path:
    if named := os.environ.get("SKLO_HOME"):
        return Path(named).expanduser().resolve()
    from platformdirs import user_data_path

    return user_data_path("sklo")


def converted(digest: str) -> Path:
    """Where the lines are kept that were read from the document with this SHA-256."""
    return home() / "converted" / digest[:2] / digest[2:]


def temporal_port() -> int:
    value = os.environ.get("SKLO_PORT") or "7233"
    if not value.isdecimal() or not 0 < int(value) <= 64533:
        raise SkloError(f"SKLO_PORT is {value!r}. Set it to a port from 1 to 64533, or unset it to use 7233.")
    return int(value)


def web_port() -> int:
    return temporal_port() + 1000


def board_port() -> int:
    return temporal_port() + 1001


def ollama_port() -> int:
    return temporal_port() + 1002


def bundled(name: str) -> Path:
    """A folder that lies inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    return packed if (packed := package / "bundled" / name).exists() else package.parent / name
