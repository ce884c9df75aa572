"""Tool calls that arrive as text: which are made, which are asked for again, and which are only quoted."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from pydantic import JsonValue

from activities.model.providers.call_forms import MOST_MARKS, PYTHON, Leak, described_call, marked_calls
from activities.model.providers.draft import RawCall
from sklo import jsontext
from sklo.history.protocol import ACTIONS
from sklo.record import JsonObject
from sklo.text import clip, suggestion

_BARE = "bare JSON"
_TOKEN = re.compile(r"<[|｜][^<>]*>|<[^<>]*[|｜]>")
_NAME = re.compile(r"(?:(?:functions|default_api)[.:])?([\w.-]+)")
_MARKUP = (
    r"<[|｜]?[\w:｜]{0,20}?(?:tool[_▁-]?(?:call|use|request|code)|function_?call|action_start|python_tag)[^<>\n]{0,80}>"
    r"|<function=[^<>\n]*>|<[\w:｜]{0,20}invoke name=|\[TOOL_[A-Z]+]|to=functions\.|```tool_(?:code|call)"
)
_SENTENCE_GOES_ON = re.compile(r"[.,;:]| \w+[ .,]")
_FENCE = re.compile(r"```\w*|~~~\w*")
_SPEAKER = re.compile(r"\A\s*\w{1,12}:(?=\s)")
_AGAIN = "Make the call again through the tool interface, with nothing around it"
_MOST_NAMED = 40


@dataclass(frozen=True)
class Recovery:
    text: str
    calls: list[RawCall] = field(default_factory=list)
    problem: str | None = None
    """Set if the text tries to make a call that can't be taken. Such a text is no answer."""


def tool_name(written: str, offered: Collection[str]) -> str:
    """The offered tool that a name means once a template's tokens and prefixes are gone, or else the name."""
    if written in offered:
        return written
    found = _NAME.search(_TOKEN.sub(" ", written))
    return found[1] if found and found[1] in offered else written


def real_names(written: str, offered: Collection[str]) -> str:
    """What to tell a model that called a tool which isn't there."""
    if not offered:
        return " No tool can be called now."
    more = ", and others" if len(offered) > _MOST_NAMED else ""
    return f"{suggestion(written, offered)} The tools are: {', '.join(islice(offered, _MOST_NAMED))}{more}."


def recover_calls(text: str, offered: Collection[str], reads: Collection[str], *, schema_bound: bool) -> Recovery:
    """All the calls in a text, or none. `reads` are the offered tools that change nothing."""
    objects = jsontext.located_objects(text)
    bare = (leak for leak in _bare_calls(objects, offered) if offered)
    marked = (leak for leak in marked_calls(text) if leak.form != PYTHON or not _unknown(leak, offered))
    leaks = _outermost([*marked, *bare, *(Leak(start, end, [], "data") for _, start, end in objects)])
    if schema_bound:  # Its schema may allow moves that only look like calls.
        leaks = [
            Leak(leak.start, leak.end, [], "data") if leak.form == _BARE and _unknown(leak, offered) else leak
            for leak in leaks
        ]
    turns = {(start, end): value["action"] for value, start, end in objects if value.get("action") in ACTIONS}
    goes_on = "continue" in turns.values()
    # With calls and protocol objects blanked, what is left around a call is prose, at the same positions.
    prose = _blanked(text, [leak for leak in leaks if leak.calls or turns.get((leak.start, leak.end)) == "continue"])

    taken = []
    for leak in (leak for leak in leaks if leak.calls):
        place = _Place(prose[: leak.start], prose[leak.end :])
        unknown = _unknown(leak, offered)
        if place.is_cited or (place.is_quoted and (leak.form != _BARE or unknown)):
            continue
        if unknown:
            return Recovery(text, problem=f"{clip(unknown, 80)!r} is not a tool.{real_names(unknown, offered)}")
        only_reads = all(tool_name(call.name, offered) in reads for call in leak.calls)
        stands_out = leak.form != _BARE and not place.is_fenced
        if not (stands_out or place.is_alone or (place.is_at_an_edge and (only_reads or goes_on))):
            return Recovery(text, problem=f"its call to {leak.calls[0].name} is amid prose and was not made. {_AGAIN}")
        taken.append(leak)
    if markup := _stray_markup(_blanked(text, leaks), offered):
        cure = _AGAIN if offered else "No tool can be called now"
        return Recovery(text, problem=f"it holds a call that can't be read, at {clip(markup, 60)!r}. {cure}")
    if not taken:
        return Recovery(text)
    for leak in taken:
        for call in leak.calls:
            call.notes.append(f"recovered from the reply's text ({leak.form} form)")
    # This text goes back to the model, so nothing of the form that it should not repeat stays in it.
    before = _blanked(text, leaks)[: taken[0].start]
    introduction = _SPEAKER.sub("", _FENCE.sub("", before)).strip(" \n[") if _is_prose(before) else ""
    return Recovery(introduction, [call for leak in taken for call in leak.calls])


@dataclass(frozen=True)
class _Place:
    """Where something stands, by the prose before and after it."""

    before: str
    after: str

    @property
    def is_alone(self) -> bool:
        return not _is_prose(self.before) and not _is_prose(self.after)

    @property
    def is_at_an_edge(self) -> bool:
        return not _is_prose(self.before) or not _is_prose(self.after)

    @property
    def is_fenced(self) -> bool:
        return self.before.count("```") % 2 == 1 or self.before.count("~~~") % 2 == 1

    @property
    def is_cited(self) -> bool:
        """In a sentence's backticks or quotation marks, or in a block quote."""
        line = self.before.rpartition("\n")[2].replace("```", "")
        enclosed = line.count("`") % 2 == 1 or line.count('"') % 2 == 1
        return not self.is_alone and (enclosed or line.lstrip().startswith(">"))

    @property
    def is_quoted(self) -> bool:
        """Amid prose: in a fence, or in the middle of a sentence."""
        begun, rest = self.before.rpartition("\n")[2].rstrip(), self.after.partition("\n")[0]
        mid_sentence = _is_prose(begun) and not begun.endswith((".", "!", "?")) and _is_prose(rest)
        return mid_sentence or (self.is_fenced and not self.is_at_an_edge)


def _is_prose(text: str) -> bool:
    return any(map(str.isalnum, _FENCE.sub("", _TOKEN.sub("", text))))


def _unknown(leak: Leak, offered: Collection[str]) -> str | None:
    return next((call.name for call in leak.calls if tool_name(call.name, offered) not in offered), None)


def _bare_calls(objects: list[tuple[JsonObject, int, int]], offered: Collection[str]) -> Iterator[Leak]:
    for value, start, end in objects:
        candidates: list[JsonValue] = [value]
        if value.get("action") == "continue":  # The call may share the object, or be one of its values.
            rest = {key: item for key, item in value.items() if key not in ("action", "summary", "memory")}
            candidates = [
                rest,
                *(one for item in rest.values() for one in (item if isinstance(item, list) else [item])),
            ]
        calls = []
        for candidate in candidates:
            with suppress(ValueError):
                call = described_call(candidate)
                if call.name in offered or re.search('"(?:arguments|parameters)":', jsontext.compact(candidate)):
                    calls.append(call)
        if calls:
            yield Leak(start, end, calls, _BARE)


def _outermost(leaks: list[Leak]) -> list[Leak]:
    kept: list[Leak] = []
    for leak in sorted(leaks, key=lambda leak: leak.start):
        if not kept or leak.start >= kept[-1].end:
            kept.append(leak)
    return kept


def _blanked(text: str, parts: list[Leak]) -> str:
    for part in parts:
        text = text[: part.start] + " " * (part.end - part.start) + text[part.end :]
    return text


def _stray_markup(text: str, offered: Collection[str]) -> str | None:
    """The start of a call that is broken or in an unknown form, in a text with no whole call left in it."""
    pattern = _MARKUP
    if names := "|".join(map(re.escape, offered)):
        pattern += (
            rf'|\{{\s*"name"\s*:\s*"(?:{names})"|(?m:^)<(?:{names})>|<[|｜][^<>\s]{{1,40}}>\W{{0,9}}(?:{names})\b'
        )
        pattern += rf"|\A\s*\[(?:{names})\("
    for mark in islice(re.finditer(pattern, text, re.IGNORECASE), MOST_MARKS):
        before, after = text[: mark.start()], text[mark.end() :]
        place = _Place(before, after.partition("```")[2])
        mentioned = (
            mark[0].endswith((">", "]")) and _is_prose(before.rpartition("\n")[2]) and _SENTENCE_GOES_ON.match(after)
        )
        if not (mentioned or _Place(before, after).is_cited or (place.is_fenced and not place.is_at_an_edge)):
            return mark[0].strip()
    return None
