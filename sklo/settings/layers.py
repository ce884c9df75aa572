"""Settings as someone wrote them, and how one layer of them lies over another."""

import tomllib
from collections.abc import Iterable
from typing import Any, TypeAlias

from sklo.errors import SkloError

Layer: TypeAlias = dict[str, Any]
"""Settings as someone wrote them, not yet checked."""
_PROTECTIVE = ("read_only", "hidden", "sandbox_hidden")


def merge(*layers: Layer) -> Layer:
    """Later layers win. Tables merge key by key; lists are replaced whole, but for those that protect files."""
    merged: Layer = {}
    for layer in layers:
        for key, value in layer.items():
            match merged.get(key), value:
                case dict() as earlier, dict():
                    merged[key] = merge(earlier, value)
                case list() as earlier, list() if key in _PROTECTIVE:
                    merged[key] = [*(entry for entry in earlier if entry not in value), *value]
                case _:
                    merged[key] = value
    return merged


def assignments(pairs: Iterable[str]) -> Layer:
    """The layer that `--set KEY=VALUE` flags make. A value is TOML if it parses as TOML, else text."""
    layer: Layer = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals or not key.strip():
            raise SkloError(f"--set takes KEY=VALUE, such as roles.validator.temperature=0, not {pair!r}.")
        names = key.strip().split(".")
        try:
            value: Any = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        if names[-1] in ("model", "goal", "instruction", "prompt", "work_dir") and not isinstance(value, str):
            value = text
        for name in reversed(names):
            value = {name: value}
        layer = merge(layer, value)
    return layer


def artifacts(written: Iterable[str]) -> list[object]:
    """The `artifacts` that texts of the form PATH or PATH:CONTRACT make."""
    parts = (text.rpartition(":") for text in written)
    return [{"path": path, "contract": last} if colon else last for path, colon, last in parts]
