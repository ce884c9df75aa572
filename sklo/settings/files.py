"""Settings that people keep in files, with their relative paths anchored."""

import tomllib
from pathlib import Path

from sklo.config import patterns
from sklo.config.model_names import is_gguf
from sklo.errors import SkloError
from sklo.home import home
from sklo.settings.layers import Layer
from sklo.text import decode

MAX_FILE_BYTES = 1_000_000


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


def user_config() -> Layer:
    path = home() / "config.toml"
    return anchored(read_toml(path, "user config"), path.parent) if path.exists() else {}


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
    for key in ("read_only", "hidden"):
        if isinstance(entries := layer.get(key), list):
            layer[key] = [patterns.written_in(base, e.strip()) if isinstance(e, str) and e else e for e in entries]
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
