"""Reasoning and tool calls that arrive as text, because the server didn't recognise the model's markup."""

import ast
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from pydantic import JsonValue

from activities.providers.draft import RawCall
from activities.providers.fields import Fields
from sklo import jsontext

_THINKING = re.compile(
    r"\s*(?:<think>|<thinking>|\[THINK]|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>)"
)
_THOUGHT = re.compile(r"</think>|</thinking>|\[/THINK]")
_HARMONY_END = re.compile(r"<\|end\|>")
_HARMONY_FINAL = re.compile(
    r"^\s*(?:<\|start\|>assistant)?<\|channel\|>final.{0,40}?<\|message\|>|<\|(?:return|end)\|>\s*$"
)
_LATER_THOUGHT = re.compile(r"^[ \t]*<think>(.*?)(?:</think>|\Z)", re.MULTILINE | re.DOTALL)
_CLOSING = re.compile(r"(?:\s*(?:</tool_call>|</function>|\[END_TOOL_REQUEST]|<\|(?:call|eom_id|eot_id|end)\|>))*")
_PARAMETER = re.compile(r"\s*<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_PYTHON_END = re.compile(r"(?:<\|\w+\|>\s*){1,3}\Z")
_FUNCTION_END = re.compile(r"\s*</function>")
_BLANK = re.compile(r"\s*")
_JSON_START = re.compile(r'\A\s*(?:<tool_call>|<\|python_tag\|>|\[TOOL_[A-Z]+]\w*(?:\[ARGS])?)?[\s\[]*\{(?=\s*")')
_ANOTHER_OBJECT = re.compile(r'\s*[;,]?\s*(?=\{\s*"(?:name|type)")')
_MOST_MARKS = 200


def split_reasoning(text: str) -> tuple[str, str]:
    """The answer, and the reasoning that came before it."""
    thoughts = []
    while opening := _THINKING.match(text):
        closing = (_HARMONY_END if "channel" in opening[0] else _THOUGHT).search(text, opening.end())
        thoughts.append(text[opening.end() : closing.start() if closing else None])
        text = text[closing.end() :] if closing else ""
    if not thoughts and (closing := _THOUGHT.search(text)) and not _merely_mentioned(text, closing):
        before, _, first = text[: closing.start()].rpartition("<think>")
        thoughts, text = [first], before + text[closing.end() :]
    found = islice(_LATER_THOUGHT.finditer(text), _MOST_MARKS)
    later = [thought for thought in found if not _merely_mentioned(text, thought)]
    thoughts += [thought[1] for thought in later]
    for thought in reversed(later):
        text = text[: thought.start()] + text[thought.end() :]
    text = _HARMONY_FINAL.sub("", text)
    return text.lstrip() if thoughts else text, "\n".join(thought.strip() for thought in thoughts)


def _merely_mentioned(text: str, tag: re.Match[str]) -> bool:
    """Whether a tag stands in code or in an argument of a call, where it is somebody's text."""
    before = text[: tag.start()]
    begun = _JSON_START.search(before)
    in_json = begun and re.sub(r"\\.", "", before[begun.end() :]).count('"') % 2 == 1
    in_parameter = before.rfind("<parameter=") > before.rfind("</parameter>") and "</parameter>" in text[tag.start() :]
    in_fence = before.count("```") % 2 == 1 and text.count("```", tag.start()) % 2 == 1
    return bool(in_json or in_parameter or in_fence or before.endswith("`"))


@dataclass(frozen=True)
class _Leak:
    start: int
    end: int
    calls: list[RawCall]


_Reader = Callable[[str, re.Match[str]], tuple[list[RawCall], int]]


def _json_at(text: str, position: int) -> tuple[JsonValue, int]:
    blank = _BLANK.match(text, position)
    return jsontext.parse_prefix(text, blank.end() if blank else position)


def _described_calls(text: str, mark: re.Match[str]) -> tuple[list[RawCall], int]:
    """{"name": …, "arguments": …}, or a list or a row of those."""
    value, end = _json_at(text, mark.end())
    items: list[JsonValue] = value if isinstance(value, list) else [value]
    calls = []
    while another := _ANOTHER_OBJECT.match(text, end):
        value, end = _json_at(text, another.end())
        items.append(value)
    for item in map(Fields, items):
        call = item["function"] or item
        if call.raw.keys() - {"name", "arguments", "parameters", "id", "type"}:
            raise ValueError("not a call")
        arguments = call.raw.get("arguments", call.raw.get("parameters", {}))
        calls.append(RawCall(call.text("name"), pieces=[jsontext.compact(arguments)]))
    return calls, end


def _named_call(text: str, mark: re.Match[str]) -> tuple[list[RawCall], int]:
    """The name in the markup, then the arguments as JSON."""
    value, end = _json_at(text, mark.end())
    return [RawCall(mark["name"], pieces=[jsontext.compact(value)])], end


def _xml_call(text: str, mark: re.Match[str]) -> tuple[list[RawCall], int]:
    arguments, position = {}, mark.end()
    while parameter := _PARAMETER.match(text, position):
        arguments[parameter[1].strip()], position = parameter[2], parameter.end()
    if not _FUNCTION_END.match(text, position):
        raise ValueError("cut off")
    return [RawCall(mark["name"], pieces=[jsontext.compact(arguments)])], position


def _python_calls(text: str, mark: re.Match[str]) -> tuple[list[RawCall], int]:
    """[name(key=literal, …), …], up to the end of the text."""
    calls = []
    try:
        listed = ast.parse(_PYTHON_END.sub("", text[mark.end() :]), mode="eval").body
        for call in listed.elts if isinstance(listed, ast.List) else [listed]:
            if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)) or call.args:
                raise ValueError("not a call")
            arguments = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
            calls.append(RawCall(call.func.id, pieces=[jsontext.compact(arguments)]))
    except (SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError("not a call") from error
    return calls, len(text)


_NAME = r"(?P<name>[\w.-]{1,128})"
_HARMONY = r"(?:<\|start\|>assistant ?)?(?:<\|channel\|>\w+ )?to=functions\." + _NAME + r"[^{]{0,80}?<\|message\|>"
_FORMS: list[tuple[str, re.Pattern[str], _Reader]] = [
    ("Qwen XML", re.compile(rf"(?:<tool_call>\s*)?<function={_NAME}>"), _xml_call),
    ("Llama", re.compile(rf"<function={_NAME}>"), _named_call),
    ("Hermes", re.compile("<tool_call>"), _described_calls),
    ("Mistral", re.compile(rf"\[TOOL_CALLS]\s*{_NAME}(?:\[CALL_ID]\w+)?(?:\[ARGS])?"), _named_call),
    ("Mistral", re.compile(r"\[TOOL_CALLS]"), _described_calls),
    ("Llama", re.compile(r"<\|python_tag\|>"), _described_calls),
    ("Llama", re.compile(r"\A\s*(?:<\|python_(?:tag|start)\|>\s*)?(?=\[\w+\()"), _python_calls),
    ("harmony", re.compile(_HARMONY), _named_call),
    ("LM Studio", re.compile(r"\[TOOL_REQUEST]"), _described_calls),
    ("bare JSON", re.compile(r"\A\s*(?:```(?:json)?\s*)?(?=[\[{])"), _described_calls),
]


def recover_calls(text: str, offered: Collection[str]) -> tuple[str, list[RawCall]]:
    """The text without its calls, and those calls. Only whole calls to offered tools count, and no quoted ones."""
    leaks: list[_Leak] = []
    for leak in sorted(_leaks(text), key=lambda leak: leak.start):
        if not leaks or leak.start >= leaks[-1].end:
            leaks.append(leak)
    leaks = [leak for leak in leaks if all(call.name in offered for call in leak.calls)]
    edges = [0, *(edge for leak in leaks for edge in (leak.start, leak.end)), len(text)]
    prose = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    if not re.sub(r"```\w*|[\s;]", "", "".join(prose)):
        return "" if leaks else text, [call for leak in leaks for call in leak.calls]
    kept, calls = [prose[0]], []
    for number, leak in enumerate(leaks):
        if _is_quoted("".join(prose[: number + 1]), prose[number + 1]) or "bare JSON" in leak.calls[0].notes[0]:
            kept.append(text[leak.start : leak.end])
        else:
            calls += leak.calls
        kept.append(prose[number + 1])
    return ("".join(kept).strip(), calls) if calls else (text, [])


def _leaks(text: str) -> Iterator[_Leak]:
    for form, pattern, read in _FORMS:
        for mark in islice(pattern.finditer(text), _MOST_MARKS):
            try:
                calls, end = read(text, mark)
            except ValueError:
                continue
            for call in calls:
                call.notes.append(f"recovered from the reply's text ({form} form)")
            closing = _CLOSING.match(text, end)
            if calls:
                yield _Leak(mark.start(), closing.end() if closing else end, calls)


def _is_quoted(before: str, after: str) -> bool:
    line_before, line_after = before.rpartition("\n")[2], after.partition("\n")[0]
    fenced = before.count("```") % 2 == 1 or before.count("~~~") % 2 == 1
    in_string = line_before.count("`") % 2 == 1 or line_before.count('"') % 2 == 1
    mid_sentence = bool(line_before.strip() and line_after.strip())
    return fenced or in_string or mid_sentence or line_before.lstrip().startswith(">")
