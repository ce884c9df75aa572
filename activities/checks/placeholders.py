"""Recognises, without a model, a text that only stands in for content or only announces it."""

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import groupby

from pydantic import JsonValue

from activities.checks.headings import BOLD, lines_of
from sklo import jsontext
from sklo.markdown import Blocks

LONGEST = 20_000
"""No longer text is a placeholder."""
_LONGEST_PHRASE = 300

_WRITING = r"(?:report|document|summary|artifact|json|[^\s.]++\.[a-z]{2,4})s?"
_THING = r"(?:file|plan|output|content|analysis)s?"
"""These may as well be what an answer speaks of: "The backup file was created"."""
_DOCUMENT = rf"(?:{_WRITING}|{_THING}|tasks?)"
_ITSELF = rf"(?:(?:\w+ ){{0,3}}{_WRITING}|(?:(?:requested|required|final|full|output|markdown|json) )?{_DOCUMENT})"
_MADE = r"(?:created|written|generated|saved|produced|prepared|completed|finished)"
_PART = rf"(?:{_DOCUMENT}|details?|text|sections?|more|info|information|description|results|findings|this|it)"
_SLOT = r"\[[^\W\d][^\]\n,\"]{0,80}]|<[^\W\d][\w ,.'-]{0,80}>|\{\{[^}\n]{1,80}}}"
_FILLER = (
    r"(?:todo|tbd|tba|tbc|fixme|wip)\b(?:\s*[:(\u2013\u2014-].*| (?:add|write|fill|insert|complete)\b.*)?"
    r"|x{3,}|placeholder(?: (?:text|content|for .{0,80}))?|lorem ipsum.*|coming soon|work in progress"
    rf"|under construction|(?:(?:\w+ ){{0,4}}to be (?:written|added|filled(?: in)?|completed|determined|done)"
    rf"|(?:(?:\w+ ){{0,3}}{_PART} )?to (?:follow|come))(?: later| soon| here)?"
    r"|(?:\w+ ){1,5}(?:go|goes|will go|will be (?:added|written|inserted|filled in)) (?:here|later)"
    r"|(?:insert|add|put|write|your) (?:\w+ ){1,5}here|this (?:\w+ )?is (?:just |only )?a placeholder.{0,100}"
)
_ANNOUNCEMENT = (
    rf"(?:the |this |your )?(?:{_ITSELF}(?: \S+\.\w+)? (?:has been|have been|was|is now|is|are)"
    rf"|(?:\w+ ){{1,3}}{_THING}(?: \S+\.\w+)? (?:has|have) been) "
    rf"(?:successfully )?(?:{_MADE}|ready|complete|done)(?: and {_MADE})?"
    r"(?: successfully| as requested| (?:to|in|as|at) [^\s\d]\S*| with the \w+ \w+){0,4}"
    rf"|i(?: have|'ve| will|'ll)? (?:now |successfully )*(?:{_MADE}|wrote|write|create) (?:the |a |an |your )?"
    rf"(?:\w+ ){{0,3}}{_DOCUMENT}(?: for you| as requested| you asked for| (?:to|in|as) \S+| \S+\.\w+){{0,4}}"
    rf"|(?:here|below|this)(?: is|'s| are) (?:the|your|a|an) (?:\w+ ){{0,3}}{_DOCUMENT}"
    r"(?: you asked for| as requested)?"
    rf"|this {_DOCUMENT} (?:will contain .{{0,80}}|contains the (?:\w+ ){{0,3}}{_DOCUMENT})"
    rf"|{_ITSELF} {_MADE}(?: successfully)?|let me know if .{{0,80}}|sure|certainly"
)
_EMPTY_PHRASE = re.compile(
    rf"(?:[\w ]{{1,40}}:\s*)?(?:{_FILLER}|(?:(?:{_SLOT})[^\w<\[{{]{{0,3}})++"
    rf"|[\s!-/:-@\[-`{{-~\u2013\u2014…]*)|{_ANNOUNCEMENT}",
    re.I,
)
_DECORATION = re.compile(r"^[\s>*+#/-]*(?:\d+[.)]\s+)?(?:\[ ] )?|[*`~]|(?<![^\W_])_+|_+(?![^\W_])")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b-\u200f\u2060\ufeff]+")
_LIST_ITEM = re.compile(r"\s*+(?:[-*+]|\d++[.)])\s")
_TASK = re.compile(r"(?:todo|fixme)\b(?:\(\w+\))?[\s:\u2013\u2014-]+(\S+ .+)", re.I)
_WRITE = r"(?:add|write|fill|insert|complete|finish|describe|summari[sz]e|explain|list|provide|replace)\b"
_ASKS_TO_WRITE = re.compile(_WRITE, re.I)
_ASKS_FOR_ITSELF = re.compile(rf"{_WRITE}(?: (?:in|out|up|the|a|some|real|actual|{_PART}|here|later))+", re.I)


def is_placeholder(text: str) -> bool:
    """True if every line is a bare heading, a slot, filler or an announcement of the file itself."""
    if len(text := _INVISIBLE.sub("", text).strip()) > LONGEST:
        return False
    with suppress(ValueError):
        if isinstance(value := jsontext.parse(text), dict | list):
            return holds_only_placeholders(value)
    lines = lines_of(Blocks.of(text))
    body = [line.text for line in lines if line.level != BOLD]
    if not any(map(str.strip, body)):
        # Alone, a bold line or a long heading is the answer itself.
        titles = [line for line in lines if line.level]
        return all(_is_empty(line.title) or (line.level < BOLD and len(line.title.split()) <= 6) for line in titles)
    if any(line.level == BOLD and len(line.title.split()) > 6 and not _is_empty(line.title) for line in lines):
        return False
    if all(not _bare(row) for row in body) and any(line.level == BOLD and not _is_empty(line.title) for line in lines):
        return False
    blocks = [list(rows) for filled, rows in groupby(body, lambda row: bool(row.strip())) if filled]
    return all(_stands_in(row, in_list=len(block) > 1) for block in blocks for row in block)


def holds_only_placeholders(value: JsonValue, listed: Collection[str] = ()) -> bool:
    """True if every value inside is a text that stands in, and none is `listed` as a real choice."""
    leaves = _leaves(value)
    in_list = isinstance(value, list) and len(value) > 1
    return any(leaves) and all(
        isinstance(leaf, str) and leaf not in listed and _stands_in(leaf, in_list=in_list) for leaf in leaves
    )


def is_protocol_reply(text: str) -> bool:
    """True for a worker's closing reply that was saved in place of the content."""
    found = jsontext.objects_in(text) if len(text) < LONGEST and text.lstrip().startswith("{") else []
    return len(found) == 1 and "summary" in found[0] and found[0].get("action") in ("complete", "step_done", "continue")


def _stands_in(row: str, *, in_list: bool) -> bool:
    if _bare(row).lower().startswith("lorem ipsum"):
        return True
    if task := _TASK.fullmatch(_bare(row)):
        # A task is content, unless it is the task of writing what should stand here.
        if _ASKS_FOR_ITSELF.fullmatch(task[1]) or _is_empty(task[1]):
            return True
        return not (in_list or _LIST_ITEM.match(row)) and bool(_ASKS_TO_WRITE.match(task[1]))
    return all(map(_is_empty, re.split(r"(?<=[^\d\s][.!])\s+(?=\S+\s)|(?<=!)\s+", " ".join(row.split()))))


def _is_empty(phrase: str) -> bool:
    return len(phrase := _bare(phrase)) < _LONGEST_PHRASE and bool(_EMPTY_PHRASE.fullmatch(phrase))


def _bare(phrase: str) -> str:
    return _DECORATION.sub("", phrase[: _LONGEST_PHRASE * 2]).rstrip(" \t\n.!:…")


def _leaves(value: JsonValue) -> list[JsonValue]:
    if isinstance(value, dict | list):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(item)]
    return [value]
