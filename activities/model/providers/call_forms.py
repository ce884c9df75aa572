"""The markup in which each family of models writes a tool call."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from pydantic import JsonValue

from activities.model.providers.draft import RawCall
from activities.model.providers.fields import Fields
from sklo import jsontext

MOST_MARKS = 200
PYTHON = "Python"
_CLOSING = re.compile(
    r"(?:\s*(?:</(?:｜DSML｜|minimax:)?(?:tool_calls?|function|function_calls?|invoke)>|\[END_TOOL_REQUEST]"
    r"|<\|(?:call|eom_id|eot_id|end|im_end|python_end|tool_call_end|tool_calls_section_end)\|>"
    r"|<tool_call\|>|<end_function_call>|(?:```\s*)?<｜tool▁calls?▁end｜>))*"
)
_BLANK = re.compile(r"\s*")
_ANOTHER_OBJECT = re.compile(r'\s*[;,]?\s*(?=\{\s*"(?:name|type)")')
_PYTHON_END = re.compile(r"<\|\w+\|>|\n```|\Z")
_GEMMA_TOKEN = re.compile(r'(<\|"\|>|<escape>)(.*?)\1|("(?:[^"\\]|\\.)*")|([\w-]+)(?=\s*:)|([{}])', re.DOTALL)


@dataclass(frozen=True)
class Leak:
    """Whole calls, and where they stand in a text."""

    start: int
    end: int
    calls: list[RawCall]
    form: str


_Read = tuple[list[RawCall], int]


def described_call(value: JsonValue) -> RawCall:
    """{"name": …, "arguments": …}, or ValueError."""
    call = Fields(value)["function"] or Fields(value)
    if not call.text("name") or call.raw.keys() - {"name", "arguments", "parameters", "id", "type"}:
        raise ValueError("not a call")
    return _call(call.text("name"), call.raw.get("arguments", call.raw.get("parameters", {})))


def _call(name: str, arguments: object) -> RawCall:
    return RawCall(name, pieces=[jsontext.compact(arguments)])


def _json_at(text: str, position: int) -> tuple[JsonValue, int]:
    blank = _BLANK.match(text, position)
    return jsontext.parse_prefix(text, blank.end() if blank else position)


def _described(text: str, mark: re.Match[str]) -> _Read:
    """One described call, or a list or a row of them."""
    value, end = _json_at(text, mark.end())
    items: list[JsonValue] = value if isinstance(value, list) else [value]
    while another := _ANOTHER_OBJECT.match(text, end):
        value, end = _json_at(text, another.end())
        items.append(value)
    return [described_call(item) for item in items], end


def _named(text: str, mark: re.Match[str]) -> _Read:
    """The name in the markup, then the arguments as JSON."""
    value, end = _json_at(text, mark.end())
    return [_call(mark["name"], value)], end


def _tagged(argument: str, closing: str, text: str, mark: re.Match[str]) -> _Read:
    """The name in the markup, then each argument in tags of its own."""
    arguments, position = {}, mark.end()
    while found := re.compile(rf"\s*{argument}", re.DOTALL).match(text, position):
        arguments[found[1].strip()], position = found[2], found.end()
    if not re.compile(rf"\s*{closing}").match(text, position):
        raise ValueError("cut off")
    return [_call(mark["name"], arguments)], position


def _gemma(text: str, mark: re.Match[str]) -> _Read:
    """JSON, but for its bare keys and the token that it has for a quotation mark."""
    pieces, position, depth = [], mark.end(), 0
    for token in _GEMMA_TOKEN.finditer(text, position):
        as_json = token[3] or token[5] or jsontext.compact(token[4] or token[2])
        pieces += [text[position : token.start()], as_json]
        position, depth = token.end(), depth + {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            break
    return [_call(mark["name"], jsontext.parse("".join(pieces), lenient=True))], position


def _python(text: str, mark: re.Match[str]) -> _Read:
    """name(key=literal, …), or a list of those. What looks like its end may stand in one of its strings."""
    for end in islice(_PYTHON_END.finditer(text, mark.end()), 10):
        try:
            listed = ast.parse(text[mark.end() : end.start()].strip(), mode="eval").body
            items = listed.elts if isinstance(listed, ast.List) else [listed]
            return [_python_call(item) for item in items], end.end() if "```" in mark[0] else end.start()
        except (SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    raise ValueError("not a call")


def _python_call(call: ast.expr) -> RawCall:
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)) or call.args:
        raise ValueError("not a call")
    return _call(call.func.id, {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords})


_qwen = partial(_tagged, r"<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>", "</function>")
_glm = partial(_tagged, r"<arg_key>([^<]+)</arg_key>\s*<arg_value>(.*?)</arg_value>", "</tool_call>")
_invoke = partial(
    _tagged, r'<(?:｜DSML｜)?parameter name="([^"]+)"[^>]*>(.*?)</(?:｜DSML｜)?parameter>', "</(?:｜DSML｜)?invoke>"
)
_NAME = r"(?P<name>[\w.-]{1,128})"
_HARMONY = r"(?:<\|start\|>assistant ?)?(?:<\|channel\|>\w+ )?to=functions\." + _NAME + r"[^{]{0,80}?<\|message\|>"
_DEEPSEEK = r"(?:<｜tool▁calls▁begin｜>\s*)?<｜tool▁call▁begin｜>"
_INVOKE = rf'(?:<(?:｜DSML｜|minimax:)?(?:function|tool)_calls?>\s*)?<(?:｜DSML｜)?invoke name="{_NAME}">'
_KIMI = r"(?:<\|tool_calls_section_begin\|>\s*)?<\|tool_call_begin\|>\s*"
_FORMS: list[tuple[str, str, Callable[[str, re.Match[str]], _Read]]] = [
    ("Qwen XML", rf"(?:<tool_call>\s*)?<function={_NAME}>", _qwen),
    ("Llama", rf"<function={_NAME}>", _named),
    ("Hermes", "<tool_call>", _described),
    ("GLM", rf"<tool_call>\s*{_NAME}", _glm),
    ("Mistral", rf"\[TOOL_CALLS]\s*{_NAME}(?:\[CALL_ID]\w+)?(?:\[ARGS])?", _named),
    ("Mistral", r"\[TOOL_CALLS]", _described),
    ("Llama", r"<\|python_tag\|>", _described),
    ("Llama", r"<\|python_(?:tag|start)\|>", _python),
    ("harmony", _HARMONY, _named),
    ("LM Studio", r"\[TOOL_REQUEST]", _described),
    ("Gemma", rf"(?:<\|tool_call>|<start_function_call>)\s*call:{_NAME}(?=\{{)", _gemma),
    ("Gemma", r"```tool_code\n", _python),
    ("DeepSeek", rf"{_DEEPSEEK}function<｜tool▁sep｜>{_NAME}\s*```(?:json)?", _named),
    ("DeepSeek", rf"{_DEEPSEEK}{_NAME}<｜tool▁sep｜>", _named),
    ("DeepSeek", _INVOKE, _invoke),
    ("Kimi", rf"{_KIMI}{_NAME}(?::\d+)?\s*<\|tool_call_argument_begin\|>", _named),
    ("Granite", r"<\|tool_call\|>|<function_call>", _described),
    ("LFM", r"<\|tool_call_start\|>", _python),
    ("LFM", r"<\|tool_call_start\|>", _described),
    (PYTHON, r"\A\s*(?=\[?\w+\()", _python),
]
_COMPILED = [(form, re.compile(opening), read) for form, opening, read in _FORMS]


def marked_calls(text: str) -> Iterator[Leak]:
    """Every whole call in a known form, also one that stands inside another."""
    for form, opening, read in _COMPILED:
        for mark in islice(opening.finditer(text), MOST_MARKS):
            try:
                calls, end = read(text, mark)
            except ValueError:
                continue
            closing = _CLOSING.match(text, end)
            if calls:
                yield Leak(mark.start(), closing.end() if closing else end, calls, form)
