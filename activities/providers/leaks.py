"""Reasoning and tool calls that arrive as text, because the server didn't recognise the model's markup."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from pydantic import JsonValue

from activities.providers.draft import RawCall
from activities.providers.fields import Fields
from sklo import jsontext

_THINKING = re.compile(
    r"\s*(?:<think>|<thinking>|\[THINK]|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>)"
)
_THOUGHT = re.compile(r"</think>|</thinking>|\[/THINK]")
_HARMONY_END = re.compile(r"<\|end\|>")
_HARMONY_FINAL = re.compile(r"^\s*(?:<\|start\|>assistant)?<\|channel\|>final[^<]*<\|message\|>|<\|return\|>\s*$")
_CLOSING = re.compile(r"(?:\s*(?:</tool_call>|</function>|\[END_TOOL_REQUEST]|<\|(?:call|eom_id|eot_id|end)\|>))*")
_PARAMETER = re.compile(r"\s*<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_FUNCTION_END = re.compile(r"\s*</function>")
_BLANK = re.compile(r"\s*")
_MOST_MARKS = 200


def split_reasoning(text: str) -> tuple[str, str]:
    """The answer, and the reasoning that came before it."""
    thoughts = []
    while opening := _THINKING.match(text):
        closing = (_HARMONY_END if "channel" in opening[0] else _THOUGHT).search(text, opening.end())
        thoughts.append(text[opening.end() : closing.start() if closing else None])
        text = text[closing.end() :] if closing else ""
    if not thoughts and (closing := _THOUGHT.search(text)) and not _merely_mentioned(text, closing):
        before, _, thought = text[: closing.start()].rpartition("<think>")
        thoughts, text = [thought], before + text[closing.end() :]
    text = _HARMONY_FINAL.sub("", text)
    return text.lstrip() if thoughts else text, "\n".join(thought.strip() for thought in thoughts)


def _merely_mentioned(text: str, tag: re.Match[str]) -> bool:
    before = text[: tag.start()]
    in_json = before.lstrip().startswith("{") and before.replace('\\"', "").count('"') % 2 == 1
    return in_json or before.endswith("`")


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
    """{"name": …, "arguments": …}, or a list of those."""
    value, end = _json_at(text, mark.end())
    calls = []
    for item in map(Fields, value if isinstance(value, list) else [value]):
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


_NAME = r"(?P<name>[\w.-]{1,128})"
_HARMONY = r"(?:<\|start\|>assistant ?)?(?:<\|channel\|>\w+ )?to=functions\." + _NAME + r"[^{]{0,80}?<\|message\|>"
_FORMS: list[tuple[str, re.Pattern[str], _Reader]] = [
    ("Qwen XML", re.compile(rf"(?:<tool_call>\s*)?<function={_NAME}>"), _xml_call),
    ("Llama", re.compile(rf"<function={_NAME}>"), _named_call),
    ("Hermes", re.compile("<tool_call>"), _described_calls),
    ("Mistral", re.compile(rf"\[TOOL_CALLS]\s*{_NAME}(?:\[CALL_ID]\w+)?(?:\[ARGS])?"), _named_call),
    ("Mistral", re.compile(r"\[TOOL_CALLS]"), _described_calls),
    ("Llama", re.compile(r"<\|python_tag\|>"), _described_calls),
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
        for _, mark in zip(range(_MOST_MARKS), pattern.finditer(text), strict=False):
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
