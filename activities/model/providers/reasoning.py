"""Reasoning that arrives as text, because the server didn't recognise the model's markup."""

import re
from itertools import islice

_THINKING = re.compile(
    r"\s*(?:<think>|<thinking>|\[THINK]|<\|channel>thought|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>)"
)
_THOUGHT = re.compile(r"</think>|</thinking>|\[/THINK]|<channel\|>")
_HARMONY_END = re.compile(r"<\|end\|>")
_HARMONY_FINAL = re.compile(
    r"^\s*(?:<\|start\|>assistant)?<\|channel\|>final.{0,40}?<\|message\|>|<\|(?:return|end)\|>\s*$"
)
_LATER_THOUGHT = re.compile(r"^[ \t]*<think>(.*?)(?:</think>|\Z)", re.MULTILINE | re.DOTALL)
_JSON_START = re.compile(r'\A\s*(?:<tool_call>|<\|python_tag\|>|\[TOOL_[A-Z]+]\w*(?:\[ARGS])?)?[\s\[]*\{(?=\s*")')
_MOST_MARKS = 200


def split_reasoning(text: str) -> tuple[str, str]:
    """The answer, and the reasoning that came before it."""
    thoughts = []
    while opening := _THINKING.match(text):
        closing = (_HARMONY_END if "analysis" in opening[0] else _THOUGHT).search(text, opening.end())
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
