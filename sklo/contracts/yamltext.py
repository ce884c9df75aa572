"""YAML as JSON values. Scalars are typed as YAML 1.2 does, so that `NO`, `12:30` and dates stay text."""

import math
import re
from typing import Any

import yaml  # type: ignore[import-untyped]
from pydantic import JsonValue

from sklo import jsontext
from sklo.record import JsonObject

_PLAIN = "?"
_TYPED = (_PLAIN, *(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")))
_WORDS: JsonObject = {
    spelling: value
    for word, value in {"": None, "~": None, "null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = re.compile(
    r"(?:(0o[0-7]+|0x[0-9a-fA-F]+)|([-+]?\d++)|[-+]?(?:\.\d++|\d++(?:\.\d*+)?)(?:[eE][-+]?\d+)?)\Z", re.A
)
_MOST_REPEATED = 1_000_000
"""How many values aliases may add. A few lines of them can stand for billions."""


class _Loader(yaml.composer.Composer, yaml.CBaseLoader):  # type: ignore[misc]
    """libyaml's parser under Python's composer, where deep nesting is an exception and not a crash."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        yaml.composer.Composer.__init__(self)

    def resolve(self, kind: type, value: str, implicit: Any) -> str:
        return _PLAIN if kind is yaml.ScalarNode and implicit[0] else "!"


class _Dumper(yaml.SafeDumper):  # type: ignore[misc]
    """Quotes what either version of YAML would take for something other than text."""


_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", _NUMBER, list("+-.0123456789"))


def read(text: str) -> JsonValue:
    """Several documents make an array. An application's own tags, such as `!Ref`, are passed over."""
    left = len(text) + _MOST_REPEATED

    def value_of(node: Any, depth: int) -> JsonValue:
        nonlocal left
        if (left := left - 1) < 0:
            raise ValueError(f"its aliases repeat more than {_MOST_REPEATED:,} values")
        if depth > jsontext.MAX_DEPTH:
            raise RecursionError
        if isinstance(node, yaml.ScalarNode):
            return _scalar(node.value) if node.tag in _TYPED else str(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [value_of(item, depth + 1) for item in node.value]
        own: JsonObject = {}
        merged: JsonObject = {}
        for key, item in node.value:
            name = key.value if isinstance(key, yaml.ScalarNode) else jsontext.compact(value_of(key, depth + 1))
            value = value_of(item, depth + 1)
            if name == "<<" and key.tag == _PLAIN:
                for base in value if isinstance(value, list) else [value]:
                    if not isinstance(base, dict):
                        raise ValueError(f"`<<` on line {key.start_mark.line + 1} merges something that is no mapping")
                    merged |= {inherited: base[inherited] for inherited in base if inherited not in merged}
            elif name in own:
                raise ValueError(f"the key {name!r} appears twice in one mapping, on line {key.start_mark.line + 1}")
            else:
                own[name] = value
        return merged | own

    try:
        nodes = [node for node in yaml.compose_all(text, _Loader) if (node.tag, node.value) != (_PLAIN, "")]
    except yaml.MarkedYAMLError as error:
        mark, problem = error.problem_mark, " ".join(filter(None, (error.context, error.problem)))
        raise ValueError(f"{problem}, at line {mark.line + 1} column {mark.column + 1}") from None
    except yaml.YAMLError as error:
        raise ValueError(str(error).partition("\n")[0]) from None
    documents = [value_of(node, 0) for node in nodes]
    return documents if len(documents) > 1 else next(iter(documents), None)


def write(value: JsonValue) -> str:
    return str(yaml.dump(value, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=math.inf))


def _scalar(text: str) -> JsonValue:
    if not (number := _NUMBER.match(text)) or len(text) > 400:
        return _WORDS.get(text, text)
    if number[1] or number[2]:
        return int(text, 0 if number[1] else 10)
    return jsontext.decimal(text) if math.isfinite(float(text)) else text
